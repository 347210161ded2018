/* Clients that load a server. They receive, verify checksums and acknowledge like any other, but do
 * not decode, so that one small machine can run hundreds. */
#pragma once

#include "depthwire.h"

typedef struct load_clients load_clients;

typedef struct load_clients_summary {
    unsigned clients;
    uint64_t frames, skipped;
    double megabits_per_second; /* of all together */
    double slowest_frame_rate;  /* of any one */
    double worst_latency_ms;    /* the highest 99th percentile, up to the last byte */
} load_summary;

/* Returns when all are connected. They take no frames before load_start. */
dw_status load_connect(const char *name, const dw_source_options *options, unsigned size,
                       load_clients **clients, dw_error *error);
dw_status load_start(load_clients *clients, dw_error *error);

/* Frees the clients. Fails if any of them lost its connection. */
dw_status load_stop(load_clients *clients, load_summary *summary, dw_error *error);
