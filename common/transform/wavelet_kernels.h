/* Operations on rows of floats, which need DW_WAVELET_MARGIN floats to spare at both ends. */
#pragma once

#include "common/simd/cpu.h"
#include "common/transform/lifting_schemes.h"

#define DW_WAVELET_MARGIN 32

typedef struct dw_lifting {
    /* Take steps + 2 rows, and put row `steps` through the first step, the row above it through the
     * second, and so on. Undoing starts with an even row. */
    void (*lift_down)(float *const *rows, size_t count);
    void (*undo_down)(float *const *rows, size_t count);

    /* Both need DW_WAVELET_REACH samples beyond each end. Undoing spoils the halves. */
    void (*lift_along)(const float *row, size_t pairs, float *even, float *odd);
    void (*undo_along)(float *even, float *odd, size_t pairs, float *row);
} dw_lifting;

typedef struct dw_wavelet_kernels {
    dw_lifting families[DW_WAVELET_FAMILY_COUNT];
} dw_wavelet_kernels;

DW_DECLARE_KERNELS(dw_wavelet);
