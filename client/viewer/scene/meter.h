/* Bandwidth over the last half minute, and the frame rate, latency and skips of what is shown. */
#pragma once

#include "client/viewer/scene/picture.h"

#define DW_METER_BARS 60

/* What has been counted since a bar was begun. */
typedef struct dw_meter_tally {
    int64_t began_ns;
    uint64_t bytes[DW_STREAM_COUNT];
    unsigned frames;
    int64_t latency_ns; /* their sum */
} dw_meter_tally;

/* All zero is a new meter. */
typedef struct dw_meter {
    float bars[DW_METER_BARS][DW_STREAM_COUNT]; /* Mbit/s; the newest is last */
    float frame_rate, latency_ms;
    uint64_t skipped;

    dw_meter_tally tally;
    dw_progress last;
} dw_meter;

/* Counts a picture that goes on screen, `latency_ns` after it entered the pipeline. */
void dw_meter_count(dw_meter *meter, const dw_progress *progress, int64_t latency_ns,
                    int64_t now_ns);

/* Lets the graph move on while no pictures come. */
void dw_meter_tick(dw_meter *meter, int64_t now_ns);

/* Both streams of one bar. */
float dw_meter_rate(const dw_meter *meter, unsigned bar);
float dw_meter_peak(const dw_meter *meter);
