/* The server's listening socket. */
#pragma once

#include "io/net/address.h"
#include "server/transport/watcher.h"

#define DW_PEER_CAPACITY 64

typedef struct dw_listener {
    int socket; /* -1 when closed */
    bool loopback;
    dw_link link; /* the host and port that clients should use */

    dw_watcher watcher;
    void (*on_accept)(void *user, int socket, const dw_socket_address *peer);
    void *user;
} dw_listener;

/* `address` and `lan` are as in dw_server_options. Set `on_accept` and `user` first. */
dw_status dw_listener_open(dw_listener *listener, uv_loop_t *loop, const char *address, bool lan,
                           dw_error *error);

/* Starts to accept. A listener that runs out of file descriptors stops until it is called again. */
void dw_listener_resume(dw_listener *listener);

void dw_listener_close(dw_listener *listener);

/* The host of an address, in numbers. */
void dw_peer_format(const dw_socket_address *address, char text[DW_PEER_CAPACITY]);
