#include "server/http/visitor.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"

/* Older Safari does not count a WebSocket to the same host as 'self'. */
static const char *const fixed_headers[][2] = {
    {"content-security-policy:",
     "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; connect-src 'self' ws: wss:; "
     "img-src 'self' blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"cross-origin-resource-policy:", "same-origin"},
    /* Only a page that is isolated by these two may share memory between its threads. */
    {"cross-origin-opener-policy:", "same-origin"},
    {"cross-origin-embedder-policy:", "require-corp"},
    {"x-content-type-options:", "nosniff"},
    {"referrer-policy:", "no-referrer"},
    {"cache-control:", "no-store"},
};

static void drop_queued(dw_visitor *visitor) {
    free(visitor->text);
    visitor->text = NULL;
    dw_outgoing_release(&visitor->outgoing);
    visitor->queued_size = 0;
}

void dw_visitor_reset(dw_visitor *visitor) {
    drop_queued(visitor);
    if (visitor->session)
        dw_session_close(visitor->session);
    visitor->session = NULL;
    visitor->refill = NULL;
    visitor->responded = false;
    visitor->framing = LWS_WRITE_HTTP;
}

static void wake(void *visitor) {
    lws_callback_on_writable(((dw_visitor *)visitor)->socket);
}

dw_session_setup dw_visitor_session_setup(dw_visitor *visitor) {
    return (dw_session_setup){.connection = visitor->connection, .on_ready = wake, .user = visitor};
}

void dw_visitor_queue(dw_visitor *visitor, const void *bytes, size_t size) {
    visitor->queued = bytes;
    visitor->queued_size = size;
    wake(visitor);
}

int dw_visitor_write(dw_visitor *visitor, const void *bytes, size_t size) {
    /* libwebsockets frames a message in place, in the bytes before it. */
    uint8_t staging[LWS_PRE + DW_WEB_CHUNK_SIZE];
    memcpy(staging + LWS_PRE, bytes, size);
    int written = lws_write(visitor->socket, staging + LWS_PRE, size, visitor->framing);
    return written < (int)size ? DW_WEB_HANG_UP : DW_WEB_GO_ON;
}

int dw_visitor_on_writable(dw_visitor *visitor) {
    if (visitor->queued_size == 0) {
        drop_queued(visitor);
        return visitor->refill ? visitor->refill(visitor) : DW_WEB_GO_ON;
    }
    const uint8_t *chunk = visitor->queued;
    size_t size = DW_MIN(visitor->queued_size, DW_WEB_CHUNK_SIZE);
    dw_visitor_queue(visitor, chunk + size, visitor->queued_size - size);
    return dw_visitor_write(visitor, chunk, size);
}

static bool add_header(dw_visitor *visitor, const char *name, const char *value, uint8_t **next,
                       uint8_t *end) {
    return lws_add_http_header_by_name(visitor->socket, (const uint8_t *)name,
                                       (const uint8_t *)value, (int)strlen(value), next, end) == 0;
}

int dw_visitor_begin(dw_visitor *visitor, unsigned status, const char *type, lws_filepos_t size) {
    uint8_t headers[LWS_PRE + 1024];
    uint8_t *start = headers + LWS_PRE, *next = start, *end = headers + sizeof headers;
    bool fits = lws_add_http_common_headers(visitor->socket, status, type, size, &next, end) == 0;
    for (size_t i = 0; fits && i < DW_COUNT(fixed_headers); i++)
        fits = add_header(visitor, fixed_headers[i][0], fixed_headers[i][1], &next, end);
    if (fits && status == HTTP_STATUS_UNAUTHORIZED)
        fits = add_header(visitor, "www-authenticate:", "Basic realm=\"depthwire\"", &next, end);
    if (fits && status != HTTP_STATUS_OK)
        fits = add_header(visitor, "connection:", "close", &next, end);
    visitor->responded = true;
    return fits && lws_finalize_write_http_header(visitor->socket, start, &next, end) == 0
               ? DW_WEB_GO_ON
               : DW_WEB_HANG_UP;
}

bool dw_visitor_wants_body(dw_visitor *visitor) {
    return lws_hdr_total_length(visitor->socket, WSI_TOKEN_HEAD_URI) == 0;
}

static int finish_request(dw_visitor *visitor) {
    dw_visitor_reset(visitor);
    return lws_http_transaction_completed(visitor->socket) ? DW_WEB_HANG_UP : DW_WEB_GO_ON;
}

int dw_visitor_respond(dw_visitor *visitor, const char *type, const void *body, size_t size) {
    visitor->refill = finish_request;
    dw_visitor_queue(visitor, body, dw_visitor_wants_body(visitor) ? size : 0);
    return dw_visitor_begin(visitor, HTTP_STATUS_OK, type, size);
}

int dw_visitor_refuse(dw_visitor *visitor, unsigned status, const char *reason) {
    char line[sizeof(dw_error) + 1];
    snprintf(line, sizeof line, "%s\n", reason);
    if (!visitor->responded && dw_visitor_begin(visitor, status, "text/plain; charset=utf-8",
                                                strlen(line)) == DW_WEB_GO_ON)
        dw_visitor_write(visitor, line, strlen(line));
    return DW_WEB_HANG_UP;
}
