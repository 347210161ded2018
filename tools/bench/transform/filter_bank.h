/* The wavelet transforms of wavelet.h by convolution: the check on lifting, and its rival in the
 * benchmark. Results are those of dw_wavelet_forward with `scaled`, but 5/3 is not rounded. */
#pragma once

#include "common/transform/lifting_schemes.h"

#define DW_FILTER_TAPS (2 * DW_WAVELET_REACH + 1)

/* The taps around an even output, and those around an odd one. */
typedef struct dw_filters {
    float taps[2][DW_FILTER_TAPS];
} dw_filters;

dw_filters dw_filters_of(dw_wavelet_family family, bool for_synthesis);

typedef struct dw_filter_bank dw_filter_bank;

/* NULL when out of memory. */
dw_filter_bank *dw_filter_bank_create(dw_wavelet_family family, unsigned levels, uint32_t width,
                                      uint32_t height, dw_workers *workers);
void dw_filter_bank_destroy(dw_filter_bank *bank);

/* Inputs need 16 floats of slack. */
void dw_filter_bank_forward(dw_filter_bank *bank, const float *samples, float *coefficients);
void dw_filter_bank_inverse(dw_filter_bank *bank, const float *coefficients, float *samples);
