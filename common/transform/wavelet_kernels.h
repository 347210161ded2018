/* Operations on rows of floats. Each may read and write up to 15 floats past a row's end. */
#pragma once

#include "common/simd/cpu.h"

typedef struct dw_wavelet_kernels {
    /* `pairs` samples go to each of `even` and `odd`, or come from them. */
    void (*unzip)(const float *row, float *even, float *odd, size_t pairs);
    void (*zip)(const float *even, const float *odd, float *row, size_t pairs);

    /* target += weight * (a + b) */
    void (*lift)(float *target, const float *a, const float *b, size_t count, float weight);
    /* The same, but what is added is rounded to the nearest integer after adding `bias`. */
    void (*lift_rounded)(float *target, const float *a, const float *b, size_t count, float weight,
                         float bias);

    /* These two write exactly `count` floats. */
    void (*scale)(const float *from, float *to, size_t count, float factor);
    void (*weighted_sum)(const float *const *rows, const float *weights, unsigned row_count,
                         float *to, size_t count);
} dw_wavelet_kernels;

DW_DECLARE_KERNELS(dw_wavelet);
