/* Cuts an image into stretches of pixels that threads can take one at a time. The cut depends on
 * the format alone, and is part of the packet formats in proto/simple-codecs.md. */
#pragma once

#include "common/base/workers.h"

typedef struct dw_slices {
    unsigned count;
    size_t step;  /* the bytes in each slice but the last: a multiple of 64 pixels */
    size_t total; /* the bytes in the image */
} dw_slices;

dw_slices dw_slices_of(const dw_format *format);

/* Every slice but the last is whole vectors, so a loop can overrun only the image's end. */
typedef struct dw_slice {
    unsigned index;
    size_t start, size; /* in bytes */
} dw_slice;

dw_slice dw_slice_at(const dw_slices *slices, unsigned index);

/* `thread` is as in dw_task. */
typedef void dw_slice_task(void *context, dw_slice slice, unsigned thread);

/* Runs the task for each slice, in any order. A thread gets the same part of the image from call to
 * call, unless another is late, so that the part stays in its core's cache. */
void dw_slices_run(const dw_slices *slices, dw_workers *workers, dw_slice_task *task,
                   void *context);

/* For work that runs at the speed of memory: NULL for an image so small that the work would be over
 * before a thread woke. */
dw_workers *dw_slices_light_workers(const dw_slices *slices, dw_workers *workers);
