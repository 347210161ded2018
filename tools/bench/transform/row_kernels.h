/* Operations on rows of floats, which need DW_WAVELET_MARGIN floats to spare at both ends. */
#pragma once

#include "common/transform/wavelet_kernels.h"

typedef struct dw_row_kernels {
    void (*unzip)(const float *row, size_t pairs, float *even, float *odd);
    void (*zip)(const float *even, const float *odd, size_t pairs, float *row);

    /* These two write exactly `count` floats. */
    void (*scale)(const float *from, float *to, size_t count, float factor);
    void (*weighted_sum)(const float *const *rows, const float *weights, unsigned row_count,
                         float *to, size_t count);
} dw_row_kernels;

DW_DECLARE_KERNELS(dw_row);
