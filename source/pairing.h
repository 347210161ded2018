/* Putting a camera's two streams on one clock, and their images together into frames. */
#pragma once

#include "depthwire.h"

#define DW_NO_TIME INT64_MAX

/* Whether the earliest image that waits, at `time_ns`, makes a frame with the other stream's first
 * one, at `other_ns`. If not, it is a frame by itself. `next_ns` is the image after it in its own
 * stream. Either may be DW_NO_TIME. `period_ns` is the usual interval of the faster stream. */
bool dw_images_pair(int64_t time_ns, int64_t next_ns, int64_t other_ns, int64_t period_ns);

/* Unwraps a Kinect's 32-bit time stamps. Starts out zeroed. */
typedef struct dw_tick_clock {
    bool running[DW_STREAM_COUNT];
    int64_t stream_ticks[DW_STREAM_COUNT];
    /* Of the last image of either stream. */
    int64_t ticks, host_ns;
    uint32_t stamp;
} dw_tick_clock;

/* The device time of an image that arrived at `host_ns`. Within a stream it never falls: the host's
 * clock bridges a long pause, and a device that started counting afresh. */
int64_t dw_tick_clock_time_ns(dw_tick_clock *clock, dw_stream stream, uint32_t stamp,
                              int64_t host_ns);
