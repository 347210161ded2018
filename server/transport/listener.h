/* The server's listening socket. */
#pragma once

#include <uv.h>

#include "io/net/address.h"
#include "server/service.h"

typedef struct dw_listener {
    uv_tcp_t tcp; /* the caller initialises and closes it */
    bool loopback;
    dw_link link; /* the host and port that clients should use */
} dw_listener;

/* `address` and `lan` are as in dw_server_options. */
dw_status dw_listener_open(dw_listener *listener, const char *address, bool lan,
                           uv_connection_cb on_connection, dw_error *error);

/* The host of an address, in numbers. */
void dw_peer_format(const dw_socket_address *address, char text[DW_PEER_CAPACITY]);
