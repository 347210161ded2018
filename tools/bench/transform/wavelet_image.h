#pragma once

#include "common/transform/wavelet.h"

/* Lifting on one plane in memory, with coefficients of the same size and 16 floats of slack. They
 * are multiplied by their gains if `scaled`. */
void dw_wavelet_forward(dw_wavelet *wavelet, size_t width, const float *samples,
                        float *coefficients, bool scaled);
void dw_wavelet_inverse(dw_wavelet *wavelet, size_t width, const float *coefficients,
                        float *samples, bool scaled);
