/* One client's place in a fan-out. Its session alone creates and destroys it, and every call here
 * belongs to the server's loop thread. */
#pragma once

#include "proto/control.h"
#include "server/fanout/fanout.h"
#include "server/fanout/outgoing.h"

typedef struct dw_subscriber dw_subscriber;

typedef struct dw_subscriber_setup {
    int64_t round_trip_ns; /* of the handshake */
    bool passive;          /* it sends nothing: it starts at once, and taking a frame is its ACK */

    /* Called by dw_fanout_poll. It may destroy this subscriber, but no other. */
    void (*on_ready)(void *user);
    void *user;
} dw_subscriber_setup;

/* NULL when out of memory. A request that cannot be met shows in dw_subscriber_next. */
dw_subscriber *dw_subscriber_create(dw_fanout *fanout, const dw_request *request,
                                    const dw_subscriber_setup *setup);
/* Accepts NULL. */
void dw_subscriber_destroy(dw_subscriber *subscriber);

/* Whether frames are queued for it, and not skipped. */
bool dw_subscriber_is_complete(const dw_subscriber *subscriber);

/* Takes a message that the client sent after its handshake. */
dw_status dw_subscriber_take(dw_subscriber *subscriber, const dw_message *message, dw_error *error);

/* DW_OK with the next message, which the caller releases; DW_TIMEOUT if there is none for now;
 * DW_END once all has been sent, or the failure that shuts the client out. The last two fill in
 * `closing`. Take a message only when the transport has room. */
dw_status dw_subscriber_next(dw_subscriber *subscriber, dw_outgoing *message, dw_closing *closing);

/* Whether some frame that was sent is not yet acknowledged. */
bool dw_subscriber_has_frames_in_flight(dw_subscriber *subscriber);
