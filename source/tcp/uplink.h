/* A client's connection to its server: dialling, TLS, the handshake, pings and notices. */
#pragma once

#include "proto/parser.h"
#include "proto/reconnect.h"
#include "source/tcp/credentials.h"
#include "source/tcp/dialer.h"
#include "source/waiter.h"

typedef enum dw_uplink_state {
    DW_UPLINK_DOWN,
    DW_UPLINK_DIALING,
    DW_UPLINK_SECURING,
    DW_UPLINK_TALKING
} dw_uplink_state;

typedef struct dw_uplink {
    dw_conversation conversation;
    dw_reconnect reconnect;
    dw_parser parser; /* the caller raises its limit to suit each description */
    char address[DW_ADDRESS_CAPACITY];
    dw_waiter *waiter; /* the caller sets it before the first wait */
    bool has_waited;   /* for bytes, since the caller last cleared this */

    /* Where the caller wants a rig's list: room for DW_MAX_CAMERAS. Otherwise NULL. */
    dw_listed_camera *listed;
    unsigned listed_count;

    dw_dialer dialer;
    const dw_source_options *options;
    dw_credentials credentials;
    dw_uplink_state state;
    dw_pool *pool;
    SSL_CTX *tls;
    bool overflowed; /* `unsent` has */
    size_t unsent_size;
    uint8_t unsent[2 * sizeof(dw_small_message)];
} dw_uplink;

/* Does not connect yet. The uplink must not move afterwards, and `options` must outlive it. On
 * failure there is nothing to destroy. */
dw_status dw_uplink_init(dw_uplink *uplink, const char *name, const dw_source_options *options,
                         dw_error *error);
void dw_uplink_destroy(dw_uplink *uplink);

/* Connects if need be, and gives the next description or image message, which the caller releases,
 * or DW_TIMEOUT once the monotonic clock reaches `deadline_ns`. After any other status, hang up. */
dw_status dw_uplink_next(dw_uplink *uplink, int64_t deadline_ns, dw_message *message,
                         dw_error *error);

void dw_uplink_hang_up(dw_uplink *uplink);
