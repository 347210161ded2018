#include "server/http/client.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"
#include "server/http/picture_feed.h"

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

static void drop_queued(dw_web_client *client) {
    free(client->text);
    client->text = NULL;
    dw_outgoing_release(&client->outgoing);
    client->queued_size = 0;
}

void dw_web_client_reset(dw_web_client *client) {
    drop_queued(client);
    dw_picture_feed_close(client->feed);
    client->feed = NULL;
    dw_session_close(client->session);
    client->session = NULL;
    client->refill = NULL;
    client->site[0] = '\0';
    client->gzipped = client->chunked = client->responded = false;
    client->framing = LWS_WRITE_HTTP;
}

static void wake(void *client) {
    lws_callback_on_writable(((dw_web_client *)client)->socket);
}

dw_session_setup dw_web_client_session_setup(dw_web_client *client) {
    return (dw_session_setup){.peer = client->peer, .on_ready = wake, .user = client};
}

void dw_web_client_queue(dw_web_client *client, const void *bytes, size_t size) {
    client->queued = bytes;
    client->queued_size = size;
    wake(client);
}

int dw_web_client_write(dw_web_client *client, const void *bytes, size_t size) {
    /* libwebsockets frames a message in place, in the bytes before it. */
    uint8_t staging[LWS_PRE + DW_WEB_CHUNK_SIZE];
    memcpy(staging + LWS_PRE, bytes, size);
    int written = lws_write(client->socket, staging + LWS_PRE, size, client->framing);
    return written < (int)size ? DW_WEB_HANG_UP : DW_WEB_GO_ON;
}

int dw_web_client_on_writable(dw_web_client *client) {
    if (client->queued_size == 0) {
        drop_queued(client);
        return client->refill ? client->refill(client) : DW_WEB_GO_ON;
    }
    const uint8_t *chunk = client->queued;
    size_t size = DW_MIN(client->queued_size, DW_WEB_CHUNK_SIZE);
    dw_web_client_queue(client, chunk + size, client->queued_size - size);
    return dw_web_client_write(client, chunk, size);
}

static bool add_header(dw_web_client *client, const char *name, const char *value, uint8_t **next,
                       uint8_t *end) {
    return lws_add_http_header_by_name(client->socket, (const uint8_t *)name,
                                       (const uint8_t *)value, (int)strlen(value), next, end) == 0;
}

int dw_web_client_begin(dw_web_client *client, unsigned status, const char *type,
                        lws_filepos_t size) {
    uint8_t headers[LWS_PRE + 1536];
    uint8_t *start = headers + LWS_PRE, *next = start, *end = headers + sizeof headers;
    bool fits = lws_add_http_common_headers(client->socket, status, type, size, &next, end) == 0;
    for (size_t i = 0; fits && i < DW_COUNT(fixed_headers); i++)
        fits = add_header(client, fixed_headers[i][0], fixed_headers[i][1], &next, end);
    if (fits && client->gzipped)
        fits = add_header(client, "content-encoding:", "gzip", &next, end);
    if (fits && client->chunked)
        fits = add_header(client, "transfer-encoding:", "chunked", &next, end);
    if (fits && *client->site)
        fits = add_header(client, "access-control-allow-origin:", client->site, &next, end) &&
               add_header(client, "access-control-allow-headers:", "authorization", &next, end);
    if (fits && status == HTTP_STATUS_UNAUTHORIZED)
        fits = add_header(client, "www-authenticate:", "Basic realm=\"depthwire\"", &next, end);
    if (fits && status != HTTP_STATUS_OK)
        fits = add_header(client, "connection:", "close", &next, end);
    client->responded = true;
    return fits && lws_finalize_write_http_header(client->socket, start, &next, end) == 0
               ? DW_WEB_GO_ON
               : DW_WEB_HANG_UP;
}

bool dw_web_client_wants_body(dw_web_client *client) {
    return lws_hdr_total_length(client->socket, WSI_TOKEN_HEAD_URI) == 0;
}

static int finish_request(dw_web_client *client) {
    dw_web_client_reset(client);
    return lws_http_transaction_completed(client->socket) ? DW_WEB_HANG_UP : DW_WEB_GO_ON;
}

int dw_web_client_respond(dw_web_client *client, const char *type, const void *body, size_t size) {
    client->refill = finish_request;
    dw_web_client_queue(client, body, dw_web_client_wants_body(client) ? size : 0);
    return dw_web_client_begin(client, HTTP_STATUS_OK, type, size);
}

int dw_web_client_refuse(dw_web_client *client, unsigned status, const char *reason) {
    char line[sizeof(dw_error) + 1];
    snprintf(line, sizeof line, "%s\n", reason);
    if (!client->responded && dw_web_client_begin(client, status, "text/plain; charset=utf-8",
                                                  strlen(line)) == DW_WEB_GO_ON)
        dw_web_client_write(client, line, strlen(line));
    return DW_WEB_HANG_UP;
}
