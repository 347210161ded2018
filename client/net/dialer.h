/* Makes a TCP connection a step at a time, on a private loop that runs only inside these calls. */
#pragma once

#include "client/net/channel.h"
#include "client/net/link.h"
#include "client/net/watcher.h"

typedef struct dw_dialer {
    dw_channel channel;
    bool loopback; /* once connected: the peer is this machine */

    uv_loop_t loop;
    uv_timer_t timer;
    dw_watcher watcher;
    uv_getaddrinfo_t lookup;
    bool looking_up;
    struct addrinfo *addresses, *address; /* all that the host has, and the one being tried */
    int64_t give_up_ns;                   /* on that one */
    int failure;                          /* the last libuv error code */
} dw_dialer;

/* The dialer must not move afterwards. */
dw_status dw_dialer_init(dw_dialer *dialer, dw_error *error);
void dw_dialer_destroy(dw_dialer *dialer);

void dw_dialer_begin(dw_dialer *dialer, const dw_link *server);

/* DW_OK once connected. After DW_TIMEOUT, wait until the channel is writable and call again. */
dw_status dw_dialer_advance(dw_dialer *dialer, dw_error *error);

void dw_dialer_hang_up(dw_dialer *dialer);

/* Sleeps until the channel has one of the libuv `events`, a name is found, or the monotonic clock
 * reaches `deadline_ns`. */
void dw_dialer_wait(dw_dialer *dialer, int events, int64_t deadline_ns);
