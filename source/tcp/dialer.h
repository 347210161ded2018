/* Makes a TCP connection a step at a time, so that a read can keep its time-out. */
#pragma once

#include "io/net/address.h"
#include "io/net/channel.h"

/* At rest, it is all zero but for a closed channel. */
typedef struct dw_dialer {
    dw_channel channel; /* while `looking_up`, the one that brings the addresses */
    bool loopback;      /* once connected: the peer is this machine */

    bool looking_up;
    dw_addresses addresses;
    unsigned tried;     /* of the addresses; the next is under way */
    int64_t give_up_ns; /* on that one */
    int failure;        /* the last errno value */
} dw_dialer;

void dw_dialer_begin(dw_dialer *dialer, const dw_link *server);

/* DW_OK once connected. After DW_TIMEOUT, await dw_dialer_events on the channel and call again. */
dw_status dw_dialer_advance(dw_dialer *dialer, dw_error *error);
/* For poll. */
short dw_dialer_events(const dw_dialer *dialer);

/* Never waits, and leaves the dialer at rest. */
void dw_dialer_hang_up(dw_dialer *dialer);
