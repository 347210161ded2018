/* One HTTP or WebSocket connection, and the writing of bytes to it. */
#pragma once

#include <libwebsockets.h>
#include <uv.h>

#include "server/http/origins.h"
#include "server/session.h"

/* The most that is written at once, and so the most that libwebsockets holds for a slow reader. */
#define DW_WEB_CHUNK_SIZE ((size_t)64 << 10)

/* What a libwebsockets callback returns. */
enum { DW_WEB_GO_ON = 0, DW_WEB_HANG_UP = -1 };

typedef struct dw_web_client dw_web_client;

struct dw_web_client {
    struct lws *socket;
    dw_peer *peer; /* a reference */
    bool secure;
    uv_loop_t *loop;
    const dw_origins *origins;

    /* Called when all that was queued has been written; it queues more, waits or ends. */
    int (*refill)(dw_web_client *client);
    enum lws_write_protocol framing;

    /* The bytes still to write, and whichever of these owns them. */
    const uint8_t *queued;
    size_t queued_size;
    char *text;
    dw_outgoing outgoing;

    dw_session *session;
    struct dw_picture_feed *feed;
    char site[DW_ORIGIN_CAPACITY]; /* the allowed origin that this request is from, if any */
    bool gzipped, chunked;         /* the body of this response */
    bool responded;                /* this request's headers have gone out */
};

/* Drops all that belongs to the current request. */
void dw_web_client_reset(dw_web_client *client);

/* Wakes the client when its session has something. */
dw_session_setup dw_web_client_session_setup(dw_web_client *client);

void dw_web_client_queue(dw_web_client *client, const void *bytes, size_t size);
int dw_web_client_on_writable(dw_web_client *client);

/* Writes a few bytes at once. */
int dw_web_client_write(dw_web_client *client, const void *bytes, size_t size);

/* Writes a response's headers. `size` may be LWS_ILLEGAL_HTTP_CONTENT_LEN for an endless body. */
int dw_web_client_begin(dw_web_client *client, unsigned status, const char *type,
                        lws_filepos_t size);

/* False for a HEAD request. */
bool dw_web_client_wants_body(dw_web_client *client);

/* A whole response; the body must last until the request is reset. */
int dw_web_client_respond(dw_web_client *client, const char *type, const void *body, size_t size);

/* Answers with one line of plain text, and closes the connection. */
int dw_web_client_refuse(dw_web_client *client, unsigned status, const char *reason);
