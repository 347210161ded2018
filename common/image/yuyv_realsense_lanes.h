/* librealsense's two rules have only 8 bits after the point. So a pair takes a 16-bit lane, and one
 * vector of them is a whole block. */
#pragma once

#include "common/image/yuyv_search_lanes.h"

DW_INLINE bool is_realsense(dw_yuv_rule rule) {
    return rule == DW_YUV_REALSENSE || rule == DW_YUV_REALSENSE_X86;
}

/* What chroma adds to each channel: whole levels, and 256ths. */
typedef struct word_offsets {
    vi16 wholes[CHANNELS], fractions[CHANNELS];
} word_offsets;

/* `u` and `v` are less 128. Their gains are 409, -100, -208 and 516, and luma's is 298. */
DW_INLINE word_offsets word_offsets_of(dw_yuv_rule rule, vi16 u, vi16 v) {
    if (rule == DW_YUV_REALSENSE)
        return (word_offsets){{v + v, -v, u + u},
                              {128 - 103 * v, 128 - 100 * u + 48 * v, 128 + 4 * u}};
    return (word_offsets){{v + v + (-103 * v >> 8),
                           ((255 - 100 * u) >> 8) + ((255 + 48 * v) >> 8) - v, u + u + (u >> 6)}};
}

/* Not yet clamped. */
DW_INLINE vi16 word_channel(const word_offsets *offsets, unsigned channel, vu16 luma) {
    const vi16 above = (vi16)luma - 16;
    return above + offsets->wholes[channel] + ((42 * above + offsets->fractions[channel]) >> 8);
}

/* In each piece, the pairs' first pixels and then their second ones. */
DW_INLINE vu8 word_channels(const word_offsets *offsets, unsigned channel, const vu16 lumas[2]) {
    return clamped_bytes((vi16[]){word_channel(offsets, channel, lumas[0]),
                                  word_channel(offsets, channel, lumas[1])});
}

/* The luma that gives this green: the least whose 64ths, at 74.5 for each, reach it. */
DW_INLINE vu16 word_luma(const word_offsets *offsets, vi16 green) {
    enum { BIAS = 16 * 149 / 2 + 74, RECIPROCAL = 56300 /* 2^22 / 74.5 */ };
    vu16 scaled = (vu16)(green - offsets->wholes[GREEN]) << 6;
    vi16 biased = (vi16)scaled + (BIAS - (offsets->fractions[GREEN] >> 2));
    vu16 luma = vu16_multiply_high((vu16)vi16_max(biased, (vi16){0}), vu16_splat(RECIPROCAL)) >> 6;
    return vu16_min(luma, vu16_splat(255));
}

DW_INLINE vi16 low_words(vu8 bytes) {
    return (vi16)((vu16)bytes & 255);
}

DW_INLINE vi16 high_words(vu8 bytes) {
    return (vi16)((vu16)bytes >> 8);
}

DW_INLINE vrgb realsense_block_to_rgb(dw_yuv_rule rule, const uint8_t *yuyv) {
    const vu8 first = (vu8)load_pairs(yuyv, 0), second = (vu8)load_pairs(yuyv, 1);
    const vu8 luma = clamped_bytes((vi16[]){low_words(first), low_words(second)});
    const vu8 color = clamped_bytes((vi16[]){high_words(first), high_words(second)});
    const word_offsets offsets =
        word_offsets_of(rule, low_words(color) - 128, high_words(color) - 128);
    const vu16 lumas[] = {(vu16)low_words(luma), (vu16)high_words(luma)};
    vu8 made[CHANNELS];
#pragma GCC unroll 3
    for (unsigned channel = 0; channel < CHANNELS; channel++) {
        const vi16 firsts = word_channel(&offsets, channel, lumas[0]);
        const vi16 seconds = word_channel(&offsets, channel, lumas[1]);
        made[channel] = interleave(clamped_bytes((vi16[]){firsts, firsts}),
                                   clamped_bytes((vi16[]){seconds, seconds}), false);
    }
    return (vrgb){made[RED], made[GREEN], made[BLUE]};
}

/* A row of the inverse matrix, whose two factors have opposite signs. The sums are in 64ths, and
 * are raised by 512 to make them positive. */
DW_INLINE vi16 word_estimate(matrix_row row, bool red_is_positive, vu16 red, vu16 blue) {
    const vu16 of_red = vu16_multiply_high(red, vu16_splat(__builtin_abs(row.red)));
    const vu16 of_blue = vu16_multiply_high(blue, vu16_splat(__builtin_abs(row.blue)));
    const uint16_t bias = (row.bias - 512 * (row.red + row.blue)) >> (MATRIX_BITS - 6);
    return (vi16)((red_is_positive ? of_red - of_blue : of_blue - of_red) + bias) >> 6;
}

DW_INLINE vi16 word_change(matrix_row row, vu16 red, vu16 blue) {
    return (vi16)(red * (uint16_t)(row.red >> 8) + blue * (uint16_t)(row.blue >> 8) + 128) >> 8;
}

DW_INLINE vi16 word_within_range(vi16 color) {
    return vi16_min(vi16_max(color, vi16_splat(-128)), vi16_splat(127));
}

typedef struct word_chroma {
    vi16 u, v;
} word_chroma;

DW_INLINE word_chroma realsense_estimate(const inverse *prepared, dw_yuv_rule rule, vrgb pixels) {
    const vi16 green = low_words(pixels.green) + high_words(pixels.green);
    vu16 red = (vu16)(low_words(pixels.red) + high_words(pixels.red) - green);
    vu16 blue = (vu16)(low_words(pixels.blue) + high_words(pixels.blue) - green);
    vi16 u = word_estimate(prepared->u, false, (red + 512) << 6, (blue + 512) << 6);
    vi16 v = word_estimate(prepared->v, true, (red + 512) << 6, (blue + 512) << 6);
    if (rule == DW_YUV_REALSENSE_X86) {
        const word_offsets offsets = word_offsets_of(rule, u, v);
        red -= 2 * (vu16)(offsets.wholes[RED] - offsets.wholes[GREEN]);
        blue -= 2 * (vu16)(offsets.wholes[BLUE] - offsets.wholes[GREEN]);
        u += word_change(prepared->u_change, red, blue);
        v += word_change(prepared->v_change, red, blue);
    }
    return (word_chroma){word_within_range(u), word_within_range(v)};
}

/* Tries the estimated chroma. Of each 16 bits that it returns, the low byte is not 0 if one of the
 * first 8 pixels is wrong, and the high byte likewise. */
DW_INLINE uint64_t realsense_try_block(dw_yuv_rule rule, vrgb pixels, word_chroma color,
                                       uint8_t *yuyv) {
    const word_offsets offsets = word_offsets_of(rule, color.u, color.v);
    const vu16 lumas[] = {word_luma(&offsets, low_words(pixels.green)),
                          word_luma(&offsets, high_words(pixels.green))};
    const vu8 luma = (vu8)(lumas[0] | lumas[1] << 8);
    const vu8 both = (vu8)(((vu16)color.u & 255) | (vu16)color.v << 8) ^ 128;
    store_pairs(yuyv, 0, (vu32)interleave(luma, both, false));
    store_pairs(yuyv, 1, (vu32)interleave(luma, both, true));

    const vu8 wanted[] = {pixels.red, pixels.green, pixels.blue};
    vu8 errors = {0};
#pragma GCC unroll 3
    for (unsigned channel = 0; channel < CHANNELS; channel++)
        errors |= word_channels(&offsets, channel, lumas) ^
                  clamped_bytes((vi16[]){low_words(wanted[channel]), high_words(wanted[channel])});
    uint64_t pairs = vu8_top_bits((vu8)(errors != 0));
    pairs |= pairs >> 8;
    return (pairs & 0x000f000f000f000f) | (pairs & 0x00f000f000f000f0) << 4;
}
