/* The option `seconds`: which frames lie within it, and which of those never came. */
#pragma once

#include "source/loss.h"

/* Starts out zeroed. */
typedef struct dw_time_span {
    bool over;

    /* A live source's ends by the clock. */
    int64_t deadline_ns;   /* monotonic; 0 until that is known */
    int64_t end_issued_ns; /* the same moment, as frames are dated; 0 until the first frame */
    int64_t waited_ns;     /* in reads past the deadline, since the last frame */

    /* Any other's ends by device time. */
    int64_t last_device_time_ns;
    double device_seconds;
} dw_time_span;

/* Each reads a frame and numbers it (dw_loss_number), or gives DW_END once the span is over. */
dw_status dw_span_read_live(dw_source *source, dw_frame *frame, int timeout_ms, dw_error *error);
dw_status dw_span_read_played(dw_source *source, dw_frame *frame, int timeout_ms, dw_error *error);
