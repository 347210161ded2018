/* Decides from a client's acknowledgements whether it gets the next frame. It reads no clock: every
 * `now_ns` is monotonic time from the caller. proto/protocol.md explains the rule. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The most that a complete client may have unacknowledged. */
#define DW_QUEUE_FRAMES 512
#define DW_QUEUE_BYTES ((size_t)128 << 20)

typedef struct dw_flow {
    int64_t round_trip_ns; /* the shortest seen */
    int64_t service_ns[3]; /* what the last frames took at the slowest point: link or decoder */
    int64_t last_ack_ns;   /* 0 before the first */

    /* The frames that are sent and not acknowledged, in a ring. */
    unsigned first, count;
    size_t bytes;
    struct dw_flow_frame {
        uint64_t sequence;
        int64_t sent_ns;
        size_t bytes;
    } frames[DW_QUEUE_FRAMES];
} dw_flow;

/* For a viewer: whether a frame sent now would be taken up without waiting behind others. */
bool dw_flow_is_fresh(const dw_flow *flow, int64_t now_ns);
/* For a source that can wait: whether there is room in a queue that just keeps the client busy. */
bool dw_flow_is_shallow(const dw_flow *flow);
/* For a complete client: whether the deep queue has room. */
bool dw_flow_has_room(const dw_flow *flow);

/* Adds to the newest frame if that has the same number; a new frame needs room. */
void dw_flow_send(dw_flow *flow, uint64_t sequence, size_t bytes, int64_t now_ns);

/* Acknowledges the frame and all before it. A number that is not on its way is ignored. */
void dw_flow_acknowledge(dw_flow *flow, uint64_t sequence, int64_t now_ns);
