/* The wavelet transforms of wavelet.h by convolution: the check on lifting, and its rival in the
 * benchmark. Results are those of dw_wavelet_forward with `scaled`, but 5/3 is not rounded. */
#pragma once

#include "common/transform/wavelet.h"

typedef struct dw_filter_bank dw_filter_bank;

/* NULL when out of memory. */
dw_filter_bank *dw_filter_bank_create(dw_wavelet_family family, unsigned levels, uint32_t width,
                                      uint32_t height, dw_workers *workers);
void dw_filter_bank_destroy(dw_filter_bank *bank);

/* Inputs need 16 floats of slack. */
void dw_filter_bank_forward(dw_filter_bank *bank, const float *samples, float *coefficients);
void dw_filter_bank_inverse(dw_filter_bank *bank, const float *coefficients, float *samples);
