/* Cuts an image into stretches of pixels that threads can take one at a time. The cut depends on
 * the format alone, and is part of the packet formats in proto/simple-codecs.md. */
#pragma once

#include "common/image.h"
#include "common/util.h"
#include "common/workers.h"

/* Small enough for a core's cache; half of it is still over 64 KiB, below which LZ4 does worse. */
#define DW_SLICE_TARGET_BYTES ((size_t)160 << 10)
/* Every slice but the last is whole vectors, so a loop can overrun only the image's end. */
#define DW_SLICE_UNIT_PIXELS 64

typedef struct dw_slices {
    unsigned count;
    size_t step;  /* the bytes in each slice but the last */
    size_t total; /* the bytes in the image */
} dw_slices;

static inline dw_slices dw_slices_of(const dw_format *format) {
    size_t pixels = (size_t)format->width * format->height;
    size_t total = pixels * dw_pixel_size(format->pixel);
    size_t share = DW_DIVIDE_UP(pixels, DW_DIVIDE_UP(total, DW_SLICE_TARGET_BYTES));
    size_t step = DW_ROUND_UP(share, DW_SLICE_UNIT_PIXELS) * dw_pixel_size(format->pixel);
    return (dw_slices){.count = DW_DIVIDE_UP(total, step), .step = step, .total = total};
}

static inline size_t dw_slice_size(const dw_slices *slices, unsigned index) {
    return DW_MIN(slices->step, slices->total - index * slices->step);
}

/* For work that runs at the speed of memory: on a small image it is over before a thread wakes. */
static inline dw_workers *dw_slices_light_workers(const dw_slices *slices, dw_workers *workers) {
    return slices->total >= ((size_t)1 << 20) ? workers : NULL;
}
