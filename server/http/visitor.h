/* One HTTP or WebSocket connection, and the writing of bytes to it. */
#pragma once

#include <libwebsockets.h>

#include "server/endpoint.h"

/* The most that is written at once, and so the most that libwebsockets holds for a slow reader. */
#define DW_WEB_CHUNK_SIZE ((size_t)64 << 10)

/* What a libwebsockets callback returns. */
enum { DW_WEB_GO_ON = 0, DW_WEB_HANG_UP = -1 };

typedef struct dw_visitor dw_visitor;

struct dw_visitor {
    struct lws *socket;
    dw_server *server;
    uint64_t connection;
    bool secure;

    /* Called when all that was queued has been written; it queues more, waits or ends. */
    int (*refill)(dw_visitor *visitor);
    enum lws_write_protocol framing;

    /* The bytes still to write, and whichever of these owns them. */
    const uint8_t *queued;
    size_t queued_size;
    char *text;
    dw_outgoing outgoing;

    dw_session *session;
    bool responded; /* this request's headers have gone out */
};

/* Drops all that belongs to the current request. */
void dw_visitor_reset(dw_visitor *visitor);

/* Wakes the visitor when its session has something. */
dw_session_setup dw_visitor_session_setup(dw_visitor *visitor);

void dw_visitor_queue(dw_visitor *visitor, const void *bytes, size_t size);
int dw_visitor_on_writable(dw_visitor *visitor);

/* Writes a few bytes at once. */
int dw_visitor_write(dw_visitor *visitor, const void *bytes, size_t size);

/* Writes a response's headers. `size` may be LWS_ILLEGAL_HTTP_CONTENT_LEN for an endless body. */
int dw_visitor_begin(dw_visitor *visitor, unsigned status, const char *type, lws_filepos_t size);

/* False for a HEAD request. */
bool dw_visitor_wants_body(dw_visitor *visitor);

/* A whole response; the body must last until the request is reset. */
int dw_visitor_respond(dw_visitor *visitor, const char *type, const void *body, size_t size);

/* Answers with one line of plain text, and closes the connection. */
int dw_visitor_refuse(dw_visitor *visitor, unsigned status, const char *reason);
