/* How an HTTP endpoint shares the server's port and loop. Everything here belongs to the loop's
 * thread, but for `start`, `stop` and `destroy`, which are called while there is no such thread. */
#pragma once

#include <uv.h>

#include "server/session.h"

typedef struct dw_http_endpoint {
    /* If it sets `*state`, `stop` and `destroy` follow, even after a failure. */
    dw_status (*start)(dw_server *server, uv_loop_t *loop, void **state, dw_error *error);

    /* Takes over `socket`, which does not block and carries a connection's HTTP from its first
     * byte, with TLS taken off if it was `secure`. The server hangs up after
     * DW_HTTP_STRANGER_SECONDS, or sooner to make room, unless the connection is admitted: by
     * dw_server_admit, or by the proof in a session. */
    void (*adopt)(void *state, int socket, uint64_t connection, bool secure);

    /* Closes the endpoint's handles, so that the loop can run out. */
    void (*stop)(void *state);
    /* Called after it has. Every session must be closed by the time that this returns. */
    void (*destroy)(void *state);
} dw_http_endpoint;

#define DW_HTTP_STRANGER_SECONDS 30

/* Compares `token` with the server's in constant time, and admits the connection if they match. */
bool dw_server_admit(dw_server *server, uint64_t connection, const char *token);

typedef struct dw_server_status {
    dw_description description; /* of the source */
    bool streaming;             /* false while the camera or the server upstream is away */
    double uptime_seconds;
    unsigned clients;
    unsigned strangers; /* connections that have not shown the token yet */
    unsigned pipelines; /* encoders at work */

    /* Totals since the start. A frame that goes to two clients counts as two sent. */
    uint64_t frames_read, frames_sent, frames_skipped, bytes_sent;
    uint64_t images_encoded, keys_made;
    uint64_t refusals;
} dw_server_status;

void dw_server_get_status(dw_server *server, dw_server_status *status);
