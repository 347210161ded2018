/* The DCT of common/transform/dct.h in double precision, to set beside FFTW. */
#pragma once

#include "common/base/workers.h"
#include "common/transform/dct.h"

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
