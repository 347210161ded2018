#pragma once

#include "common/simd/cpu.h"
#include "common/transform/diffusion.h"

#define DW_WAVE_STEP 16

/* One strip on its way from left to right. */
typedef struct dw_wave {
    dw_diffusion_shape shape;

    /* Samples, which become levels in place. Row r is shifted right by 2r pixels, so that the
     * wavefront is a column. */
    uint8_t *strip;
    size_t stride;

    /* For each channel and pixel, the weighted errors of the row above the strip. Those of its own
     * last row replace them, 2 * rows - 1 pixels behind the front. */
    int16_t *from_above[DW_DIFFUSION_MAX_CHANNELS];

    /* The kernel's own, and zero at the start. */
    _Alignas(64) int16_t errors[DW_DIFFUSION_MAX_CHANNELS][3 * DW_DIFFUSION_MAX_ROWS];
} dw_wave;

typedef struct dw_diffusion_kernels {
    unsigned rows;
    /* Moves the front from column `from` to column `to`, both multiples of DW_WAVE_STEP. */
    void (*advance)(dw_wave *wave, uint32_t from, uint32_t to);
} dw_diffusion_kernels;

DW_DECLARE_KERNELS(dw_diffusion);

/* (level * factor + bias) >> 8 is the nearest sample to level * 255 / top, for up to 7 bits. */
typedef struct dw_level_scale {
    uint16_t top, factor, bias;
} dw_level_scale;

static inline dw_level_scale dw_level_scale_for(unsigned bits) {
    int top = (1 << bits) - 1, factor = (255 * 256 + top / 2) / top;
    return (dw_level_scale){top, factor, 128 + (255 * 256 - factor * top) / 2};
}
