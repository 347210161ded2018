/* Counts the frames that one client gets. Its size is fixed, however long it counts. */
#pragma once

#include "depthwire.h"

/* Each is 1% wider than the one before, from a microsecond to over an hour. */
#define TALLY_LATENCY_BUCKETS 2304

typedef struct frame_tally {
    uint64_t frames, skipped;
    int64_t first_ns, last_ns; /* when they came */
    uint64_t wire_bytes[DW_STREAM_COUNT], raw_bytes[DW_STREAM_COUNT];
    double worst_latency_ms;
    uint64_t latencies[TALLY_LATENCY_BUCKETS];
} frame_tally;

/* Counts a frame that has come just now. It reads no pixels. */
void tally_add(frame_tally *tally, const dw_frame *frame);

/* From the first frame to the last, and one period more; 0 with fewer than two frames. */
double tally_seconds(const frame_tally *tally);
double tally_frame_rate(const frame_tally *tally);

/* For a set of DW_STREAM_BIT. */
uint64_t tally_wire_bytes(const frame_tally *tally, unsigned streams);
double tally_megabits_per_second(const frame_tally *tally, unsigned streams);
double tally_ratio(const frame_tally *tally, unsigned streams);

/* The latency that this share of the frames did not exceed, rounded up by at most 1%. */
double tally_latency_ms(const frame_tally *tally, double share);
