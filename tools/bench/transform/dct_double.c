#include "tools/bench/transform/dct_double.h"

#include <string.h>

#include "common/transform/rows.h"

#define CHUNK DW_DCT_DOUBLE_CHUNK
#define CACHE_BYTES ((size_t)8 << 20)

typedef struct extent {
    size_t width, height;
} extent;

typedef struct job {
    void (*kernel)(const dw_dct_strip *strip);
    const double *from;
    double *to;
    extent from_size, to_size;
} job;

/* A chunk that crosses an edge goes through copies that have the full size. */
static void transform_edge(const job *work, size_t left, size_t top) {
    double from[DW_DCT_SIDE][CHUNK], to[DW_DCT_SIDE][CHUNK];
    for (size_t y = 0; y < DW_DCT_SIDE; y++) {
        size_t row = DW_MIN(top + y, work->from_size.height - 1) * work->from_size.width;
        for (size_t x = 0; x < CHUNK; x++)
            from[y][x] = work->from[row + DW_MIN(left + x, work->from_size.width - 1)];
    }
    work->kernel(
        &(dw_dct_strip){(double *)from, (double *)to, CHUNK, CHUNK, CHUNK, (double *)from});
    size_t columns = DW_MIN(CHUNK, work->to_size.width - left);
    for (size_t y = 0; y < DW_DCT_SIDE && top + y < work->to_size.height; y++)
        memcpy(work->to + (top + y) * work->to_size.width + left, to[y], columns * sizeof(double));
}

static void transform_strip(void *context, dw_slice slice, unsigned thread) {
    (void)thread;
    const job *work = context;
    extent from = work->from_size, to = work->to_size;
    size_t top = (size_t)slice.index * DW_DCT_SIDE, width = DW_MIN(from.width, to.width);
    size_t rows_left = DW_MIN(from.height, to.height) - top;

    dw_dct_strip strip = {work->from + top * from.width, work->to + top * to.width, from.width,
                          to.width, rows_left >= DW_DCT_SIDE ? width / CHUNK * CHUNK : 0};
    strip.next = strip.from + (rows_left / DW_DCT_SIDE > 1 ? DW_DCT_SIDE * from.width : 0);
    strip.past_cache = to.width * to.height * sizeof(double) > CACHE_BYTES &&
                       ((uintptr_t)work->to | to.width * sizeof(double)) % 64 == 0;
    work->kernel(&strip);
    for (size_t left = strip.width; left < width; left += CHUNK)
        transform_edge(work, left, top);
}

static extent in_blocks(uint32_t width, uint32_t height) {
    return (extent){DW_ROUND_UP(width, DW_DCT_SIDE), DW_ROUND_UP(height, DW_DCT_SIDE)};
}

void dw_dct_forward(const double *samples, uint32_t width, uint32_t height, double *coefficients,
                    dw_workers *workers) {
    job work = {DW_KERNELS(dw_dct_double)->forward,
                samples,
                coefficients,
                {width, height},
                in_blocks(width, height)};
    dw_strips_run(workers, DW_DIVIDE_UP(height, DW_DCT_SIDE), transform_strip, &work);
}

void dw_dct_inverse(const double *coefficients, uint32_t width, uint32_t height, double *samples,
                    dw_workers *workers) {
    job work = {DW_KERNELS(dw_dct_double)->inverse,
                coefficients,
                samples,
                in_blocks(width, height),
                {width, height}};
    dw_strips_run(workers, DW_DIVIDE_UP(height, DW_DCT_SIDE), transform_strip, &work);
}
