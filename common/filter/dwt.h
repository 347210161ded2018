/* The state of the dwt stage, from which its form on the GPU takes its settings. */
#pragma once

#include "common/filter/transform_stage.h"
#include "common/transform/wavelet.h"

typedef struct dw_dwt_stage {
    dw_transform_stage base;
    dw_wavelet *wavelet;
    dw_wavelet_family family;
    unsigned levels, drop;
    float threshold;
} dw_dwt_stage;

/* How a band's coefficients become words, and what a step of those is worth. */
dw_quantiser dw_dwt_quantiser(const dw_dwt_stage *stage, const dw_band_row *band);
float dw_dwt_units_per_step(const dw_dwt_stage *stage, const dw_band_row *band);
