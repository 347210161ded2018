/* The dead band of the discrete median filter. Each kernel may overrun to a whole vector. */
#pragma once

#include "common/filter/constants.h"
#include "common/simd/cpu.h"

typedef struct dw_dead_band {
    uint16_t radius;
    uint16_t hole; /* in metric depth 0 and 65535 are holes too, since some data sets use both */
    /* Metric depth: at value v the band is the lesser of floor(growth v^2) + 1 and floor(cap v),
     * and at least `radius`. */
    float growth, cap;
} dw_dead_band;

/* Writes each of the `size` bytes' held sample where the input is within the band of it, and
 * otherwise the input. */
typedef void dw_hold_kernel(const dw_dead_band *band, const void *input, const void *held,
                            void *output, size_t size);

typedef struct dw_median_kernels {
    dw_hold_kernel *hold_bytes, *hold_disparity, *hold_metric;
    /* Copies the input to the output where the mask is 0xff; the rest of the mask is 0. */
    void (*let_through)(const uint8_t *mask, const uint8_t *input, uint8_t *output, size_t size);
} dw_median_kernels;

DW_DECLARE_KERNELS(dw_median);
