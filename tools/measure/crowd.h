/* Clients that load a server. They receive, verify checksums and acknowledge like any other, but do
 * not decode, so that one small machine can run hundreds. */
#pragma once

#include "depthwire.h"

typedef struct crowd crowd;

typedef struct crowd_summary {
    unsigned clients;
    uint64_t frames, skipped;
    double megabits_per_second; /* of all together */
    double slowest_frame_rate;  /* of any one */
    double worst_latency_ms;    /* the highest 99th percentile, up to the last byte */
} crowd_summary;

/* Returns when all are connected. They take no frames before crowd_start. */
dw_status crowd_gather(const char *name, const dw_source_options *options, unsigned size,
                       crowd **gathered, dw_error *error);
dw_status crowd_start(crowd *gathered, dw_error *error);

/* Frees the crowd. Fails if any of it lost its connection. */
dw_status crowd_disperse(crowd *gathered, crowd_summary *summary, dw_error *error);
