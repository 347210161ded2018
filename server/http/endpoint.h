/* HTTP and WebSocket on the server's own port and loop, through libwebsockets. */
#pragma once

#include <uv.h>

#include "server/http/origins.h"
#include "server/service.h"

/* How long a connection has to show the token, in a header or by the proof in a session. */
#define DW_HTTP_TOKEN_SECONDS 30

typedef struct dw_http_endpoint dw_http_endpoint;

/* A build without libwebsockets gives NULL. Stop and destroy the endpoint even if this fails. */
dw_status dw_http_endpoint_start(uv_loop_t *loop, const dw_origins *origins,
                                 dw_http_endpoint **started, dw_error *error);

/* Takes over `socket`, which does not block and carries a connection's HTTP from its first byte,
 * with TLS taken off if it was `secure`. */
void dw_http_endpoint_adopt(dw_http_endpoint *endpoint, int socket, dw_peer *peer, bool secure);

/* Lets the MJPEG streams end as their readers expect, which takes the loop a few turns. False if
 * there are none. Accepts NULL. */
bool dw_http_endpoint_end_streams(dw_http_endpoint *endpoint);

/* The first closes the endpoint's handles, and the second follows once the loop has run out. Every
 * session is closed by then. Both accept NULL. */
void dw_http_endpoint_stop(dw_http_endpoint *endpoint);
void dw_http_endpoint_destroy(dw_http_endpoint *endpoint);
