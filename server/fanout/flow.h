/* Decides from a client's acknowledgements whether it gets the next frame. It reads no clock: every
 * `now_ns` is monotonic time from the caller. proto/protocol.md explains the rule. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The most that a complete client may have unacknowledged. */
#define DW_QUEUE_FRAMES 512
#define DW_QUEUE_BYTES ((size_t)128 << 20)

/* What just keeps a client busy: enough for 30 fps over half a second of round trip. */
#define DW_SHALLOW_FRAMES 16
#define DW_SHALLOW_BYTES ((size_t)8 << 20)

/* A round trip must stay longer for this many probes before that is believed. */
#define DW_FLOW_ECHOES 4

typedef struct dw_flow {
    int64_t round_trip_ns;               /* the least of ... */
    int64_t shortest_ns[DW_FLOW_ECHOES]; /* ... the shortest since each of the last echoes */
    bool probing;
    unsigned quick_probes; /* still to be sent */
    int64_t probed_ns;

    int64_t last_ack_ns; /* 0 before the first */

    /* What the last frames took at the slowest point, be that the link or the decoder. */
    double ns_per_frame[3], ns_per_byte[3];
    unsigned slow_deltas; /* in a row */
    int64_t slow_until_ns;

    double delta_bytes; /* a frame's usual size for one who does not skip */
    size_t heavy_bytes; /* of the last frame that was well over that */
    int64_t heavy_sent_ns;

    /* The frames that are sent and not acknowledged, in a ring. */
    unsigned first, count;
    size_t bytes;
    struct dw_flow_frame {
        uint64_t sequence;
        int64_t sent_ns;
        size_t bytes;
    } frames[DW_QUEUE_FRAMES];
} dw_flow;

/* Starts from the handshake's round trip, which a viewer's probes keep up to date. */
void dw_flow_begin(dw_flow *flow, int64_t round_trip_ns, bool viewer, int64_t now_ns);

/* Whether to send a probe ahead of the frame that is about to go; if so, it is counted as sent. */
bool dw_flow_probe(dw_flow *flow, int64_t now_ns);
void dw_flow_take_echo(dw_flow *flow, int64_t probed_ns, int64_t now_ns);

/* For a viewer: whether a frame sent now would be taken up without waiting behind others.
 * `follows` says that the frame before it was sent too. */
bool dw_flow_is_fresh(const dw_flow *flow, bool follows, int64_t now_ns);
/* Whether, going by their size, deltas take the client longer than a frame's period. */
bool dw_flow_is_slow(const dw_flow *flow);
/* The same, or nothing is known yet. */
bool dw_flow_may_be_slow(const dw_flow *flow);

/* Counts an image, of a new frame (which needs room) or of the newest. */
void dw_flow_send(dw_flow *flow, uint64_t sequence, size_t bytes, int64_t now_ns);
/* Follows a frame's last image. `delta_bytes` is the frame's size for one who has not skipped. */
void dw_flow_end_frame(dw_flow *flow, size_t delta_bytes);

/* Acknowledges the frame and all before it. A number that is not on its way is ignored. */
void dw_flow_acknowledge(dw_flow *flow, uint64_t sequence, int64_t now_ns);
