/* YUYV, the RGB that libraries make of it, and the way back from that RGB.
 *
 * Two pixels, a pair, are four bytes: the first's luma, U, the second's luma, and V. Libraries
 * round in different ways, and each such way is a conversion. proto/native-color.md lists them.
 *
 * Every count of pixels is even. Nothing here touches a byte outside its rows. */
#pragma once

#include "common/simd/cpu.h"

/* These numbers are part of the native codec's format. The first is dw_image_to_rgb's. */
typedef enum dw_yuv_rule {
    DW_YUV_REALSENSE,     /* librealsense in plain C, and many others */
    DW_YUV_REALSENSE_X86, /* its SSSE3 and AVX2 code */
    DW_YUV_OPENCV,
    DW_YUV_LIBYUV,
    DW_YUV_FFMPEG_PACKED,
    DW_YUV_FFMPEG_PLANAR, /* on x86 */
    DW_YUV_LIBJPEG,       /* the only one of full range */
    DW_YUV_RULE_COUNT
} dw_yuv_rule;

typedef struct dw_yuv_conversion {
    dw_yuv_rule rule;
    bool swapped; /* red and blue changed places afterwards, as when OpenCV saves RGB */
} dw_yuv_conversion;

/* One chroma sample's share of one channel is ((gain × (sample - 128) + bias) >> shift) × step. */
typedef struct dw_chroma_term {
    int32_t gain, bias;
} dw_chroma_term;

enum { DW_YUV_FRACTION_BITS = 20 };

/* A channel is max(luma, least_luma) × luma_gain + luma_bias + its terms, in fixed point. */
typedef struct dw_yuv_formula {
    int32_t least_luma, luma_gain, luma_bias;
    int32_t shift, step;
    dw_chroma_term red_v, green_u, green_v, blue_u;
} dw_yuv_formula;

extern const dw_yuv_formula dw_yuv_formulas[DW_YUV_RULE_COUNT];

typedef struct dw_yuyv_kernels {
    void (*to_rgb)(dw_yuv_conversion conversion, const uint8_t *yuyv, size_t count, uint8_t *rgb);

    /* Looks for the YUYV that gives exactly this row of RGB, and returns the number of pairs for
     * which it found only a near one. With `above`, the YUYV of a row nearby, it searches longer,
     * which pairs with a channel at 0 or 255 need. */
    size_t (*from_rgb)(dw_yuv_conversion conversion, const uint8_t *rgb, size_t count,
                       const uint8_t *above, uint8_t *yuyv);
} dw_yuyv_kernels;

DW_DECLARE_KERNELS(dw_yuyv);
