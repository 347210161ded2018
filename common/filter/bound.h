/* Error bounds: what a step is, how bounds add up, and how they are put into words.
 *
 * In raw disparity, colour and infrared a step is 1. In metric depth it is DW_KINECT_STEP times the
 * square of the distance, but at most DW_STEP_CAP of the distance, and at least one unit. A bound
 * that has steps is rounded up to a whole unit, as the sensor's own readings were rounded. */
#pragma once

#include "depthwire.h"

#define DW_KINECT_STEP 0.0029 /* metres, at one metre */
#define DW_STEP_CAP 0.01

static inline bool dw_bound_is_zero(dw_error_bound bound) {
    return bound.steps == 0 && bound.mm == 0 && bound.percent == 0;
}

/* The stream's bound, also where only its max_error was filled in. */
dw_error_bound dw_bound_of(const dw_stream_info *info);

/* The whole units by which a stage with this bound may move `value`. Not for mm or percent of raw
 * disparity, which depend on the calibration. */
unsigned dw_bound_allowance(const dw_format *format, dw_error_bound bound, unsigned value);

/* A number of steps that covers the bound at every distance. */
double dw_bound_in_steps(const dw_format *format, dw_error_bound bound);

/* Sets the stream's bound and its max_error. */
void dw_bound_set(dw_stream_info *info, dw_error_bound bound);

/* The bound of one filter after another. It can exceed the plain sum, since the second measures
 * from a value that the first has moved. */
dw_error_bound dw_bound_sum(const dw_format *format, dw_error_bound first, dw_error_bound second);

/* Makes `info` state a bound that holds for the images of `other` too. */
void dw_bound_include(dw_stream_info *info, const dw_stream_info *other);

/* For a max_error that was stored without a bound: its steps had no cap. */
void dw_bound_from_uncapped_steps(dw_stream_info *info);

/* "1 step", "5 mm" or "3 steps + 0.5%", for a stream that is neither exact nor lossy. */
typedef struct dw_bound_text {
    char text[80];
} dw_bound_text;
dw_bound_text dw_bound_to_text(const dw_stream_info *info);
