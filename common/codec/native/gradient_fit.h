/* How the encoder fits the gradient model's weights. Coding an image yields samples for nothing, so
 * an image is coded with the weights that suited those before it. */
#pragma once

#include "common/codec/native/gradient.h"
#include "common/codec/native/learn.h"

/* All zero to begin with. */
typedef struct dw_gradient_fit {
    unsigned age;                   /* in images */
    bool with_past;                 /* the taps in the previous image are worth their time */
    float counts[DW_GRADIENT_SETS]; /* of the samples in the moments, as they have faded */
    dw_moments moments[DW_GRADIENT_SETS];
} dw_gradient_fit;

/* Sorts samples by their sets, on their way into a fit. */
typedef struct dw_gradient_sampler {
    dw_gradient_fit *fit;
    const dw_learn_kernels *kernels;
    dw_samples *samples;
    unsigned waiting[DW_GRADIENT_SETS];
} dw_gradient_sampler;

/* For dw_gradient_run; the context is a sampler. The fit has all only once that is flushed. */
void dw_gradient_observe(void *context, const dw_gradient_samples *samples);
void dw_gradient_flush(dw_gradient_sampler *sampler);

/* Keeps this share of what the fit remembers. */
void dw_gradient_fade(dw_gradient_fit *fit, float share);

/* Whether the taps in the previous image save enough to be worth their time. */
bool dw_gradient_past_pays(const dw_gradient_fit *fit);

/* Refits the sets in the mask, and changes those for which that should save more than it costs to
 * send, over so many pixels. Returns the mask of the changed sets. */
uint8_t dw_gradient_refit(const dw_gradient_fit *fit, uint8_t sets, float pixels,
                          dw_gradient_weights *weights);
