/* The orthonormal 8x8 block DCT (type II) and its inverse. */
#pragma once

#include "common/simd/cpu.h"

#define DW_DCT_SIDE 8

/* Each takes a strip of 8 rows, and strides count floats.
 * They sort the coefficients into bands: that of vertical frequency u and horizontal frequency v
 * in block b is bands[(8 * u + v) * band_stride + b]. They round the width up to as much as 128. */
typedef struct dw_dct_float_kernels {
    void (*forward)(const float *rows, size_t stride, float *bands, size_t band_stride,
                    size_t width);
    void (*inverse)(const float *bands, size_t band_stride, float *rows, size_t stride,
                    size_t width);
} dw_dct_float_kernels;

DW_DECLARE_KERNELS(dw_dct_float);
