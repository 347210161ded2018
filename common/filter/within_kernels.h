/* The choice that `within` makes for each reading, between the two levels on either side of it. */
#pragma once

#include "common/simd/cpu.h"

/* The kernel works on whole chunks of this many pixels, and may overrun the image's end. */
#define DW_WITHIN_CHUNK 64

/* Two levels further apart than this would overflow the kernel's sums. */
#define DW_WITHIN_WIDEST_CHOICE 1800

/* What a value may become. The two are equal if there is no choice, and the first wins a tie. */
static inline uint32_t dw_within_choice(uint16_t first, uint16_t second) {
    return first | (uint32_t)second << 16;
}

/* Evenly spaced levels of raw disparity, which the kernel finds by arithmetic. Values within a
 * spacing of 0, or of the hole or above, stay as they are. */
#define DW_WITHIN_WIDEST_SPACING 31
typedef struct dw_within_grid {
    uint16_t spacing; /* from 2 to twice the allowance plus 1; 0 if there is no grid */
    uint16_t first;   /* the least level: below the spacing */
    uint16_t allowance;
} dw_within_grid;

typedef struct dw_within_image {
    dw_within_grid grid;
    const uint32_t *choices; /* without a grid: a dw_within_choice for each 16-bit value */
    const uint16_t *input;
    const uint16_t *previous; /* the last output; read, but ignored, where no chunk is still */
    const bool *still;        /* for each chunk */
    uint16_t *output;
    size_t width, pixels;
} dw_within_image;

typedef struct dw_within_kernels {
    /* Takes the level that is nearer to the mean of the pixel's neighbours. In a still chunk the
     * previous output stays, unless the neighbours are strongly against it. */
    void (*choose)(const dw_within_image *image, size_t first_chunk, size_t end_chunk);
} dw_within_kernels;

DW_DECLARE_KERNELS(dw_within);
