/* The accepted sockets of a server. A connection finds out what its peer speaks, and then owns
 * either a session or a tunnel to HTTP:
 *
 *     detecting -> in a session, or tunnelling -> lingering -> closed
 *
 * It may close from any state. Every call belongs to the loop's thread. */
#pragma once

#include <sys/queue.h>

#include "server/http/endpoint.h"
#include "server/transport/socket.h"

typedef struct dw_connections {
    dw_service *service;
    dw_socket_context sockets;
    const uint8_t *fingerprint; /* of the certificate in `sockets.tls` */
    dw_http_endpoint *http;     /* NULL refuses HTTP */
    uv_async_t *closed;         /* is sent whenever a connection closes */

    TAILQ_HEAD(, dw_connection) list; /* oldest first */
    unsigned count;
} dw_connections;

void dw_connections_accept(dw_connections *all, uv_stream_t *listener);
/* Once a second: drops the overdue, the dead, and those whose token has been replaced. */
void dw_connections_sweep(dw_connections *all);
void dw_connections_close(dw_connections *all);
