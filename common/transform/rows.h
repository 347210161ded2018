/* The transforms take and give their images a row at a time, so that converting pixels and
 * quantising happen while the row is in the cache. */
#pragma once

#include "common/base/util.h"
#include "common/image/slices.h"

typedef struct dw_planes {
    uint32_t width, height, count;
} dw_planes;

/* The floats from one plane's row to the next plane's. It leaves room for vectors to overrun. */
static inline size_t dw_planes_stride(const dw_planes *planes) {
    return DW_ROUND_UP((size_t)planes->width, 128) + 48;
}

/* A thread's share of scratch memory, with a page between it and the next: a core that prefetches
 * its neighbour's lines keeps taking them away. */
static inline size_t dw_thread_floats(size_t floats) {
    return DW_ROUND_UP(floats, 1024) + 1024;
}

/* Both get row `y` of every plane, dw_planes_stride apart. They are called on several threads at
 * once, numbered as for a dw_task. A row may be read more than once, but is written once. */
typedef void dw_row_reader(void *context, uint32_t y, float *row, unsigned thread);
typedef void dw_row_writer(void *context, uint32_t y, const float *row, unsigned thread);

/* As dw_workers_run, but a thread gets neighbouring strips, and the same ones each time. */
static inline void dw_strips_run(dw_workers *workers, unsigned count, dw_slice_task *task,
                                 void *context) {
    dw_slices_run(&(dw_slices){count, 1, count}, workers, task, context);
}
