/* Rows between RGB and 4:2:0 YCbCr as VP8 defines it: the BT.601 matrix, luma from 16 to 235, and
 * each chroma sample in the middle of its four pixels. Nothing is touched beyond the rows. */
#pragma once

#include "common/simd/cpu.h"

/* Takes two rows of pixels; the last of an odd height is given twice. */
typedef void dw_yuv_rows(const uint8_t *const rows[2], size_t width, uint8_t *const y[2],
                         uint8_t *u, uint8_t *v);

typedef struct dw_yuv_kernels {
    dw_yuv_rows *from_rgb, *from_yuyv;
    dw_yuv_rows *full_from_yuyv; /* stretches the samples to JPEG's range, 0 to 255 */
    /* One row of pixels, from the nearest row of chroma and the next nearest. */
    void (*to_rgb)(const uint8_t *y, const uint8_t *const u[2], const uint8_t *const v[2],
                   size_t width, uint8_t *rgb);

    void (*from_gray)(const uint8_t *gray, size_t width, uint8_t *y);
    void (*to_gray)(const uint8_t *y, size_t width, uint8_t *gray);
} dw_yuv_kernels;

DW_DECLARE_KERNELS(dw_yuv);
