/* A lane is one stream through one pipeline. It is encoded once, however many clients are in it.
 * Lanes belong to the producer thread. */
#pragma once

#include "common/pipeline/encoder.h"
#include "server/fanout/outgoing.h"

/* For each stream: distinct pipelines, and lanes given to single clients on top of those. */
#define DW_MAX_PIPELINES 8
#define DW_MAX_OWN_LANES 4

typedef struct dw_lane {
    dw_encoder *encoder; /* NULL in a free slot */
    dw_pool *pool;
    dw_stream stream;
    bool own;               /* nobody else may join */
    struct dw_lane *leader; /* whose pictures an own lane codes, as a member of it; or NULL */
    unsigned members;
    uint64_t serial;       /* of the last packet, from 1; no two of a set's packets share one */
    int64_t last_key_ns;   /* when a key was last forced on all the members */
    int64_t last_asked_ns; /* when the source was last asked for a key */

    /* For the frame at hand. */
    bool wanted, force_key, key_wanted;
    uint64_t follows;         /* the serial that `message` needs; 0 if it is a key */
    dw_outgoing message, key; /* the second is for those who do not hold that serial */
} dw_lane;

/* One slot is spare, for a client that changes from one pipeline to another at the limit. */
#define DW_LANES_PER_STREAM (DW_MAX_PIPELINES + DW_MAX_OWN_LANES + 1)

typedef struct dw_lanes {
    dw_source *source;
    uint64_t serial;
    dw_lane slots[DW_STREAM_COUNT][DW_LANES_PER_STREAM];
} dw_lanes;

/* Joins the lane with this pipeline, making it if need be. `leaving` is a lane that the caller will
 * leave next, or NULL. */
dw_status dw_lanes_join(dw_lanes *lanes, dw_stream stream, const dw_pipeline *pipeline,
                        const dw_lane *leaving, dw_lane **lane, dw_error *error);
/* Makes a lane like `shared` for one client; NULL if there is none to be had. */
dw_lane *dw_lanes_branch(dw_lanes *lanes, dw_lane *shared);
/* Accepts NULL. */
void dw_lane_leave(dw_lane *lane);

unsigned dw_lanes_count(const dw_lanes *lanes);
/* DW_STREAM_BIT of each stream that has no lane. */
unsigned dw_lanes_idle_streams(const dw_lanes *lanes);

/* These make `message` and `key` from the frame that was read last. A leader goes first. */
dw_status dw_lane_encode(dw_lanes *lanes, dw_lane *lane, const dw_frame *frame, dw_error *error);
dw_status dw_lane_rekey(dw_lanes *lanes, dw_lane *lane, const dw_frame *frame, dw_error *error);

void dw_lane_end_frame(dw_lane *lane);
