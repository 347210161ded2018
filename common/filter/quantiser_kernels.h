/* Coefficients to and from the words that are carried: 0, -1, 1, -2 ... steps are 0, 1, 2, 3 ... */
#pragma once

#include "common/simd/cpu.h"

/* Details below this many steps cost more than they are worth. */
#define DW_QUANTISER_DEAD_ZONE 0.66F

typedef struct dw_quantiser {
    float steps_per_unit;
    float threshold; /* in steps: less is 0. It is halved for a word that was not 0. */
} dw_quantiser;

/* Bands are too many for the processor to follow, so both fetch the row `stride` words on. */
typedef struct dw_quantiser_kernels {
    /* Writes exactly `count` words. `previous` may be NULL. */
    void (*quantise)(dw_quantiser quantiser, const float *values, const uint16_t *previous,
                     uint16_t *words, size_t count, size_t stride);
    /* May write up to 31 values more. */
    void (*restore)(float step, const uint16_t *words, float *values, size_t count, size_t stride);
} dw_quantiser_kernels;

DW_DECLARE_KERNELS(dw_quantiser);
