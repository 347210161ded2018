/* The entropy encoder's arithmetic. A state is 32 bits, to be divided as a float. */
#pragma once

#include "common/codec/native/rans_lanes.h"

/* A part's states take two vectors: the even ones, and the odd ones. */
typedef struct encoder_states {
    vu32 each[2][PARTS];
    uint8_t *at; /* the last word written */
} encoder_states;

/* Where only signed numbers become floats in one instruction, a state is halved first. */
#if defined(DW_ISA_AVX512) || defined(DW_ISA_NEON)
enum { HALVED = 0 };
#else
enum { HALVED = 1 };
#endif

/* Too small by one part in 2^19, which outweighs however a processor rounds. */
#define SCALE_OF(frequency) ((1 - 0x1p-19F) * (1 + HALVED) / (frequency))

/* The symbols for one vector of states. */
typedef struct intervals {
    vu32 starts; /* in the low words */
    vu32 frequencies;
    vf32 scales;
} intervals;

/* All ones where a < b, for numbers below 2^31; and a choice by that. With AVX-512, a comparison
 * would go through a mask register, which takes longer. */
DW_INLINE vu32 is_less(vu32 a, vu32 b) {
    return OPAQUE((vu32)(LANES == 64 ? (vi32)(a - b) >> 31 : (vi32)a < (vi32)b));
}

DW_INLINE vu32 choose(vu32 which, vu32 yes, vu32 no) {
#if defined(DW_ISA_AVX512)
    return DW_SELECT(which, yes, no);
#else
    return (vu32)pick((flags)which, (vu8)yes, (vu8)no);
#endif
}

/* The low words of `low` and the high words of `high`. */
DW_INLINE vu32 alternate_words(vu32 low, vu32 high) {
#if defined(DW_ISA_AVX2)
    return (vu32)_mm256_blend_epi16((__m256i)low, (__m256i)high, 0xaa);
#else
    return choose(vu32_splat(0xffff), low, high);
#endif
}

/* The low words of `low`, below those of `high`. */
DW_INLINE vu32 joined(vu32 low, vu32 high) {
#if defined(DW_ISA_NEON)
    return (vu32)vtrn1q_u16((uint16x8_t)low, (uint16x8_t)high);
#else
    return alternate_words(low, high << 16);
#endif
}

/* Right or one too small. */
DW_INLINE vu32 estimate_quotient(vu32 state, vf32 scale) {
    vf32 dividend = HALVED ? __builtin_convertvector((vi32)(state >> 1), vf32)
                           : __builtin_convertvector(state, vf32);
    return (vu32) __builtin_convertvector(dividend * scale, vi32);
}

/* Puts a symbol into each state, which must be below 65536 times its frequency. */
DW_INLINE vu32 push(vu32 state, intervals symbol) {
    vu32 quotient = estimate_quotient(state, symbol.scales);
    vu32 rest = state - quotient * symbol.frequencies;
    vu32 carry = ~is_less(rest, symbol.frequencies) & OPAQUE(65536 - symbol.frequencies);
    return OPAQUE(joined(symbol.starts, quotient) + rest) + carry;
}

/* The low word of each state before a push, and all ones if it stayed. */
typedef struct pending_words {
    vu16 lows[PARTS], stayed[PARTS];
} pending_words;

DW_INLINE void push_part(encoder_states *states, unsigned part, const intervals symbols[2],
                         pending_words *left) {
    vu32 fits[2];
    left->lows[part] = (vu16)joined(states->each[0][part], states->each[1][part]);
    EACH (odd, 2) {
        vu32 state = states->each[odd][part];
        fits[odd] = is_less(state >> 16, symbols[odd].frequencies);
        states->each[odd][part] = push(choose(fits[odd], state, state >> 16), symbols[odd]);
    }
    left->stayed[part] = (vu16)alternate_words(fits[0], fits[1]);
}

#if !defined(DW_ISA_AVX512)
DW_INLINE void spill_set(encoder_states *states, const vu16 lows[PARTS], state_set gone) {
    EACH_BACKWARDS (part, PARTS) {
        ptrdiff_t later = size_of_piece(gone, part, 1);
        store_pieces(states->at - 16 - later, later,
                     shuffle((vu8)lows[part], shuffles_for(dw_pack_shuffles, gone, part)));
        states->at -= later + size_of_piece(gone, part, 0);
    }
}
#endif

/* Writes the words that went, and rubbish before them. */
DW_INLINE void spill(encoder_states *states, const pending_words *left) {
#if defined(DW_ISA_AVX512)
    __mmask32 gone = _mm512_testn_epi16_mask((__m512i)*left->stayed, (__m512i)*left->stayed);
    size_t size = 2 * (size_t)__builtin_popcount(gone);
    store_before(states->at, _mm512_maskz_compress_epi16(gone, (__m512i)*left->lows), size);
    states->at -= size;
#else
    spill_set(states, left->lows, state_set_of(left->stayed, true));
#endif
}
