/* Operations on rows of floats, which need DW_WAVELET_MARGIN floats to spare at both ends. */
#pragma once

#include "common/simd/cpu.h"
#include "common/transform/wavelet.h"

#define DW_WAVELET_MARGIN 32

/* The furthest that a result depends on a sample. */
#define DW_WAVELET_REACH 4

/* The place whose value stands at `at`, outside a signal of this length; or -1 for a zero, which
 * is what a signal of coefficients has where that would mix the two bands. */
static inline int dw_wavelet_extend(dw_wavelet_family family, bool coefficients, int at,
                                    int length) {
    int twin = family == DW_WAVELET_HAAR || length == 1 ? DW_CLAMP(at, 0, length - 1) : at;
    while (twin < 0 || twin >= length)
        twin = twin < 0 ? -twin : 2 * (length - 1) - twin;
    return coefficients && (twin - at) % 2 ? -1 : twin;
}

typedef struct dw_lifting {
    unsigned steps; /* they alternate between odd and even samples, and start with the odd */
    float low_gain, high_gain;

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

    void (*unzip)(const float *row, size_t pairs, float *even, float *odd);
    void (*zip)(const float *even, const float *odd, size_t pairs, float *row);

    /* These two write exactly `count` floats. */
    void (*scale)(const float *from, float *to, size_t count, float factor);
    void (*weighted_sum)(const float *const *rows, const float *weights, unsigned row_count,
                         float *to, size_t count);
} dw_wavelet_kernels;

DW_DECLARE_KERNELS(dw_wavelet);
