/* Floyd-Steinberg error diffusion of 8-bit samples, as a wavefront.
 *
 * A sample needs the errors of its left neighbour and of the three above, so a row may run two
 * pixels behind the row above it. Each vector lane takes one row of a strip, and each thread takes
 * a strip and follows the thread that has the strip above.
 *
 * The result is that of this loop over the rows, left to right, with errors in eighths that are 0
 * outside the image, and with top = 2^bits - 1:
 *     wanted = 8 * sample + ((7 * left + 3 * above_right + 5 * above + above_left + 8) >> 4)
 *     level = (clamp((wanted + 4) >> 3, 0, 255) * top + 127) / 255
 *     error = wanted - 8 * ((level * 255 + top / 2) / top) */
#pragma once

#include "common/base/workers.h"

#define DW_DIFFUSION_MAX_CHANNELS 3
#define DW_DIFFUSION_MAX_ROWS 64 /* in a strip, whose height is a power of two from 16 */

typedef struct dw_diffusion_shape {
    uint32_t width, height; /* the width is at most 65000 */
    unsigned channels;      /* interleaved, each with errors of its own */
    unsigned bits;          /* 1 to 7 */
} dw_diffusion_shape;

/* A thread reads all the rows of its strip in order, and later writes them. A reader may go 128
 * bytes past the row's end. */
typedef void dw_sample_reader(void *context, uint32_t y, uint8_t *samples, unsigned thread);
typedef void dw_level_writer(void *context, uint32_t y, const uint8_t *levels, unsigned thread);

typedef struct dw_diffusion dw_diffusion;

/* NULL when out of memory. `workers` may be NULL, and must outlive it. */
dw_diffusion *dw_diffusion_create(const dw_diffusion_shape *shape, dw_workers *workers);
void dw_diffusion_destroy(dw_diffusion *diffusion);

void dw_diffusion_run(dw_diffusion *diffusion, dw_sample_reader *read, dw_level_writer *write,
                      void *context);
