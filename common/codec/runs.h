/* Run-length coding of 8, 16 or 32-bit elements.
 *
 * One bit for each element marks where a run starts, and the runs' values follow the marks. The
 * marks, as bytes, are coded in the same way. So a run costs its value and about a byte at most,
 * and neither direction has a branch that depends on the data. */
#pragma once

#include "depthwire.h"

#define DW_RUNS_MAX_STRIDE 4

/* A pixel is `stride` elements. Its first `channels` are coded, each as a plane of its own, and the
 * rest are skipped: BGRA without its alpha is {1, 3, 4}. */
typedef struct dw_runs_layout {
    unsigned element_size; /* 1, 2 or 4 bytes */
    unsigned channels;     /* from 1 to `stride` */
    unsigned stride;       /* from 1 to DW_RUNS_MAX_STRIDE */
} dw_runs_layout;

typedef struct dw_runs dw_runs;

/* The most bytes that `count` pixels take: the coded elements, and a seventh of a byte for each. */
size_t dw_runs_bound(const dw_runs_layout *layout, size_t count);

/* One thread's working memory for up to `count` pixels at a time; NULL when out of memory. */
dw_runs *dw_runs_create(const dw_runs_layout *layout, size_t count);
void dw_runs_destroy(dw_runs *runs);

/* Both may read DW_BUFFER_SLACK around their input, and write nothing beyond their output. Pixels
 * are aligned for their elements. */

/* Returns the bytes written, or 0 if they would be more than `capacity`. `count` is not 0. */
size_t dw_runs_encode(dw_runs *runs, const void *pixels, size_t count, uint8_t *packed,
                      size_t capacity);
/* False unless all the untrusted bytes make exactly `count` pixels. Skipped elements are left as
 * they were. */
bool dw_runs_decode(dw_runs *runs, const uint8_t *packed, size_t size, void *pixels, size_t count);
