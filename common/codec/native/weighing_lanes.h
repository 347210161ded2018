/* Weighted sums of bytes, as words. The two halves of a sum are those of `interleave`. */
#pragma once

#include "common/codec/native/lanes.h"

/* The weights of two taps, for the even lanes and the odd ones. */
typedef struct weight_pair {
#if defined(DW_ISA_AVX2) || defined(DW_ISA_AVX512)
    vu8 both;
#else
    vu8 each[2];
#endif
} weight_pair;

/* This is taken off each term before it is weighed: NEON wants both factors signed. */
#if defined(DW_ISA_NEON)
enum { TERM_OFFSET = 128 };
#else
enum { TERM_OFFSET = 0 };
#endif

DW_INLINE vu16 in_turn(int16_t even, int16_t odd) {
    return (vu16)vu32_splat((uint16_t)even | (uint32_t)odd << 16);
}

DW_INLINE weight_pair weight_pair_of(const int8_t first[2], const int8_t second[2]) {
#if defined(DW_ISA_AVX2) || defined(DW_ISA_AVX512)
    return (weight_pair){
        (vu8)in_turn((uint8_t)first[0] + 256 * second[0], (uint8_t)first[1] + 256 * second[1])};
#elif defined(DW_ISA_NEON)
    return (weight_pair){{(vu8)vi16_splat((uint8_t)first[0] + 256 * first[1]),
                          (vu8)vi16_splat((uint8_t)second[0] + 256 * second[1])}};
#else
    return (weight_pair){{(vu8)in_turn(first[0], first[1]), (vu8)in_turn(second[0], second[1])}};
#endif
}

DW_INLINE vu16 half_of(vu8 bytes, unsigned half) {
    return (vu16)interleave(bytes, (vu8){0}, half);
}

/* On x86 the two products must not overflow 16 bits together. */
DW_INLINE void weigh(vu16 sums[2], const vu8 terms[2], const weight_pair *weights) {
#if defined(DW_ISA_NEON)
    EACH (i, 2) {
        int8x16_t term = (int8x16_t)(terms[i] ^ TERM_OFFSET), weight = (int8x16_t)weights->each[i];
        sums[0] = (vu16)vmlal_s8((int16x8_t)sums[0], vget_low_s8(term), vget_low_s8(weight));
        sums[1] = (vu16)vmlal_high_s8((int16x8_t)sums[1], term, weight);
    }
#else
    EACH (h, 2) {
#if defined(DW_ISA_AVX512)
        sums[h] += (vu16)_mm512_maddubs_epi16((__m512i)interleave(terms[0], terms[1], h),
                                              (__m512i)weights->both);
#elif defined(DW_ISA_AVX2)
        sums[h] += (vu16)_mm256_maddubs_epi16((__m256i)interleave(terms[0], terms[1], h),
                                              (__m256i)weights->both);
#else
        sums[h] += half_of(terms[0], h) * (vu16)weights->each[0] +
                   half_of(terms[1], h) * (vu16)weights->each[1];
#endif
        sums[h] = OPAQUE(sums[h]); /* or the products wait in memory, to be added as a tree */
    }
#endif
}
