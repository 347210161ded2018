/* The Kinect's colour mosaic, and the RGB that libfreenect makes of it.
 *
 *     G R G R    even rows
 *     B G B G    odd rows
 *
 * A pixel keeps its own sample. With every average rounded down, its other channels come from
 *     across   = (left + right) / 2
 *     upright  = (above + below) / 2
 *     cross    = (across + upright) / 2                            green, at red and blue sites
 *     diagonal = (the left upright + the right upright) / 2        blue at red, red at blue
 * Past an edge, row or column -1 is number 1, and likewise at the far side; in an image one pixel
 * wide or high it is number 0.
 *
 * Nothing here touches a byte outside its rows, and any size from 1x1 will do. */
#pragma once

#include "common/simd/cpu.h"

typedef struct dw_demosaic_kernels {
    /* One row of RGB from three of the mosaic. */
    void (*expand_row)(const uint8_t *above, const uint8_t *row, const uint8_t *below,
                       uint32_t width, bool odd, uint8_t *rgb);
    /* One row of the mosaic from one of RGB: each pixel's own sample. */
    void (*sample_row)(const uint8_t *rgb, uint32_t width, bool odd, uint8_t *row);
    /* Writes each byte three times. */
    void (*triple)(const uint8_t *gray, size_t count, uint8_t *rgb);
} dw_demosaic_kernels;

DW_DECLARE_KERNELS(dw_demosaic);

/* In both calls the input is the whole image, and the output starts at row `first`. */

/* Makes `count` rows of RGB. It also reads the mosaic's row above them and the one below. */
void dw_demosaic_rows(const uint8_t *bayer, uint32_t width, uint32_t height, uint32_t first,
                      uint32_t count, uint8_t *rgb);

/* The inverse: makes `count` rows of the mosaic. */
void dw_mosaic_rows(const uint8_t *rgb, uint32_t width, uint32_t first, uint32_t count,
                    uint8_t *bayer);

/* The neighbours of row or column `at`, out of `size`. */
static inline uint32_t dw_mirrored_before(uint32_t at, uint32_t size) {
    return at > 0 ? at - 1 : size > 1;
}

static inline uint32_t dw_mirrored_after(uint32_t at, uint32_t size) {
    return at + 1 < size ? at + 1 : at - (size > 1);
}
