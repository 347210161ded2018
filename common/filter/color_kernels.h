/* Rows of 8-bit pixels to and from the floats that a transform takes, and to and from bit planes.
 * Pixels and planes are written exactly; floats and levels may overrun by a vector of pixels. */
#pragma once

#include "common/base/util.h"
#include "common/filter/constants.h"
#include "common/simd/cpu.h"

/* A Bayer image with an odd side, which no Kinect gives, is filtered as grey. */
static inline bool dw_format_is_mosaic(const dw_format *format) {
    return format->pixel == DW_PIXEL_BAYER && format->width % 2 == 0 && format->height % 2 == 0;
}

/* The bytes in a row of one bit for each sample. */
static inline size_t dw_bit_row_size(size_t samples) {
    return DW_DIVIDE_UP(samples, 64) * 8;
}

typedef struct dw_color_kernels {
    void (*from_gray)(const uint8_t *pixels, size_t width, float *row);
    void (*to_gray)(const float *row, size_t width, uint8_t *pixels);

    /* Two planes, `stride` apart: the even and the odd samples of a row of a mosaic. */
    void (*from_pairs)(const uint8_t *pixels, size_t pairs, float *row, size_t stride);
    void (*to_pairs)(const float *row, size_t stride, size_t pairs, uint8_t *pixels);

    /* Three planes: Y, Co and Cg. */
    void (*from_rgb)(const uint8_t *pixels, size_t width, float *row, size_t stride);
    void (*to_rgb)(const float *row, size_t stride, size_t width, uint8_t *pixels);

    /* The low `bits` bits of each level as that many rows of bits, the lowest first. */
    void (*pack)(const uint8_t *levels, size_t count, unsigned bits, uint8_t *planes);
    void (*unpack)(const uint8_t *planes, size_t count, unsigned bits, uint8_t *levels);
    /* Unpacks up to 7 bits, and spreads the levels over 0 to 255. */
    void (*unpack_samples)(const uint8_t *planes, size_t count, unsigned bits, uint8_t *samples);
} dw_color_kernels;

DW_DECLARE_KERNELS(dw_color);
