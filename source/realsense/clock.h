/* From the times and numbers on a camera's images to times that rise, and counts of loss. */
#pragma once

#include "depthwire.h"

typedef struct dw_rs2_stamp {
    int64_t time_ns;
    uint64_t number;
    bool is_hardware_time; /* microseconds in 32 bits; otherwise it is Unix time */
    int64_t arrival_ns;    /* on the monotonic clock; 0 in a bag */
} dw_rs2_stamp;

/* Of one stream. Starts out zeroed. */
typedef struct dw_rs2_clock {
    int64_t period_ns;
    bool has_run;
    bool is_continuous; /* clear it when the camera is opened again */
    dw_rs2_stamp last;
    int64_t last_time_ns, offset_ns;
} dw_rs2_clock;

/* The image's device time. `lost` gets the number of images before it that never came. */
int64_t dw_rs2_clock_advance(dw_rs2_clock clocks[DW_STREAM_COUNT], dw_stream stream,
                             const dw_rs2_stamp *stamp, uint64_t *lost);
