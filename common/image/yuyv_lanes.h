/* YUYV to RGB for a vector of pairs. A pair takes a 32-bit lane, so its two pixels are the two
 * words of that lane. A block is two such vectors, and is one vector of bytes for each channel. */
#pragma once

#include "common/image/yuyv.h"
#include "common/simd/pieces.h"
#include "common/simd/rgb.h"

enum { RED, GREEN, BLUE, CHANNELS };
enum { BLOCK = DW_VECTOR_BYTES /* pixels */ };

/* Each is the sample less 128. */
typedef struct chroma {
    vi32 u, v;
} chroma;

/* What is added to the scaled luma, in fixed point. */
typedef struct channel_offsets {
    vi32 each[CHANNELS];
} channel_offsets;

/* A word for each pixel. */
typedef struct channels {
    vi16 each[CHANNELS];
} channels;

enum { WHOLE = 1 << DW_YUV_FRACTION_BITS };

DW_INLINE void scale_term(dw_chroma_term *term, int32_t factor) {
    *term = (dw_chroma_term){term->gain * factor, term->bias * factor};
}

/* Moves the step into the terms where it can: if they are not rounded, or rounded to whole levels.
 * The shift is then 0, or DW_YUV_FRACTION_BITS. */
DW_INLINE dw_yuv_formula simplified(dw_yuv_rule rule) {
    dw_yuv_formula formula = dw_yuv_formulas[rule];
    if (formula.shift > 0 && formula.step != WHOLE)
        return formula;
    int32_t factor = formula.step >> formula.shift;
    scale_term(&formula.red_v, factor);
    scale_term(&formula.green_u, factor);
    scale_term(&formula.green_v, factor);
    scale_term(&formula.blue_u, factor);
    formula.step = formula.shift > 0 ? WHOLE : 1;
    formula.shift = formula.shift > 0 ? DW_YUV_FRACTION_BITS : 0;
    return formula;
}

DW_INLINE channel_offsets offsets_of(const dw_yuv_formula *formula, chroma color) {
    const dw_chroma_term *each[] = {&formula->red_v, &formula->green_u, &formula->green_v,
                                    &formula->blue_u};
    vi32 terms[] = {color.v * each[0]->gain, color.u * each[1]->gain, color.v * each[2]->gain,
                    color.u * each[3]->gain};
    if (formula->shift == DW_YUV_FRACTION_BITS) {
#pragma GCC unroll 4
        for (size_t i = 0; i < DW_COUNT(terms); i++)
            terms[i] = (terms[i] + each[i]->bias) & -WHOLE;
    } else if (formula->shift > 0) {
#pragma GCC unroll 4
        for (size_t i = 0; i < DW_COUNT(terms); i++)
            terms[i] = ((terms[i] + each[i]->bias) >> formula->shift) * formula->step;
    }
    int32_t bias = formula->luma_bias;
    return (channel_offsets){{terms[0] + bias, terms[1] + terms[2] + bias, terms[3] + bias}};
}

DW_INLINE vi16 whole_parts(vi32 first, vi32 second) {
    return (vi16)((vu32)first >> 16 | ((vu32)second & 0xffff0000)) >> (DW_YUV_FRACTION_BITS - 16);
}

/* Not yet clamped. */
DW_INLINE channels channels_of(const dw_yuv_formula *formula, vi16 luma, channel_offsets offsets) {
    vu32 both = (vu32)vi16_max(luma, vi16_splat(formula->least_luma));
    vi32 first = (vi32)(both & 0xffff) * formula->luma_gain;
    vi32 second = (vi32)(both >> 16) * formula->luma_gain;
    return (channels){{
        whole_parts(first + offsets.each[RED], second + offsets.each[RED]),
        whole_parts(first + offsets.each[GREEN], second + offsets.each[GREEN]),
        whole_parts(first + offsets.each[BLUE], second + offsets.each[BLUE]),
    }};
}

DW_INLINE chroma chroma_in(vu32 pairs) {
    return (chroma){(vi32)(pairs >> 8 & 255) - 128, (vi32)(pairs >> 24) - 128};
}

/* One vector of a block: the pairs of the pixels that `interleave` takes for that half. */
DW_INLINE vu32 load_pairs(const uint8_t *block, unsigned half) {
    return (vu32)load_pieces(block + half * DW_PIECE, 2 * DW_PIECE);
}

DW_INLINE void store_pairs(uint8_t *block, unsigned half, vu32 pairs) {
    store_pieces(block + half * DW_PIECE, 2 * DW_PIECE, (vu8)pairs);
}

/* Where one byte of such a vector lies in the block. */
DW_INLINE size_t place_of_byte(unsigned half, size_t byte) {
    return (byte / DW_PIECE * 2 + half) * DW_PIECE + byte % DW_PIECE;
}

DW_INLINE vrgb swapped_if(bool swapped, vrgb pixels) {
    return swapped ? (vrgb){pixels.blue, pixels.green, pixels.red} : pixels;
}
