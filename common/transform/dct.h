/* The orthonormal 8x8 block DCT (type II) and its inverse. */
#pragma once

#include "common/base/workers.h"
#include "common/simd/cpu.h"

#define DW_DCT_SIDE 8

/* Whole images in doubles. `coefficients` has both sides rounded up to a multiple of 8, and each
 * block's coefficients lie where its samples do. The last row and column are repeated to fill
 * blocks at the edges. */
void dw_dct_forward(const double *samples, uint32_t width, uint32_t height, double *coefficients,
                    dw_workers *workers);
void dw_dct_inverse(const double *coefficients, uint32_t width, uint32_t height, double *samples,
                    dw_workers *workers);

/* ---- Kernels: each takes a strip of 8 rows. Strides count elements. ---- */

/* The width of a strip of doubles is a multiple of this. */
#define DW_DCT_DOUBLE_CHUNK 64

typedef struct dw_dct_strip {
    const double *from;
    double *to;
    size_t from_stride, to_stride, width;
    const double *next; /* as many samples, which will be wanted next */
    bool past_cache;    /* `to` is too large to keep, and its rows start on cache lines */
} dw_dct_strip;

typedef struct dw_dct_double_kernels {
    void (*forward)(const dw_dct_strip *strip);
    void (*inverse)(const dw_dct_strip *strip);
} dw_dct_double_kernels;

DW_DECLARE_KERNELS(dw_dct_double);

/* These sort the coefficients into bands: that of vertical frequency u and horizontal frequency v
 * in block b is bands[(8 * u + v) * band_stride + b]. They round the width up to as much as 128. */
typedef struct dw_dct_float_kernels {
    void (*forward)(const float *rows, size_t stride, float *bands, size_t band_stride,
                    size_t width);
    void (*inverse)(const float *bands, size_t band_stride, float *rows, size_t stride,
                    size_t width);
} dw_dct_float_kernels;

DW_DECLARE_KERNELS(dw_dct_float);
