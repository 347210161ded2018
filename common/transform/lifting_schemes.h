/* The weights and the order of operations are part of the format (proto/carried-forms.md). */
#pragma once

#include "common/transform/wavelet.h"
#include "common/transform/wavelet_edges.h"

/* Each step adds its weight times the sum of the two neighbours to every other sample. Steps
 * alternate between odd and even samples, and start with the odd. */
typedef struct dw_lifting_scheme {
    int steps;
    float weights[DW_WAVELET_REACH];
    float low_gain, high_gain;
    bool paired;  /* both neighbours are the other sample of the pair */
    bool rounded; /* with these biases, rounding to nearest gives the floors of JPEG 2000 */
    float biases[DW_WAVELET_REACH];
} dw_lifting_scheme;

static const dw_lifting_scheme dw_lifting_schemes[DW_WAVELET_FAMILY_COUNT] = {
    [DW_WAVELET_HAAR] = {2, {-0.5F, 0.25F}, 1.41421356F, -0.70710678F, .paired = true},
    [DW_WAVELET_CDF53] =
        {2, {-0.5F, 0.25F}, 1.41421356F, -0.70710678F, .rounded = true, .biases = {0.25F, 0.125F}},
    [DW_WAVELET_CDF97] = {4,
                          {-1.586134342F, -0.052980119F, 0.882911076F, 0.443506852F},
                          1.149604399F,
                          -0.869864452F},
};
