/* Moves between packed RGB and a vector for each channel, for *_kernels.c files. */
#pragma once

#include "common/simd/vector.h"

#if DW_VECTOR_BYTES

typedef struct vrgb {
    vu8 red, green, blue;
} vrgb;

#if defined(DW_ISA_NEON)

DW_INLINE vrgb vrgb_load(const uint8_t *from) {
    uint8x16x3_t planes = vld3q_u8(from);
    return (vrgb){(vu8)planes.val[0], (vu8)planes.val[1], (vu8)planes.val[2]};
}

DW_INLINE void vrgb_store(uint8_t *to, vrgb pixels) {
    uint8x16x3_t planes = {
        {(uint8x16_t)pixels.red, (uint8x16_t)pixels.green, (uint8x16_t)pixels.blue}};
    vst3q_u8(to, planes);
}

#elif defined(DW_ISA_SCALAR)

DW_INLINE vrgb vrgb_load(const uint8_t *from) {
    uint8_t planes[3][DW_VECTOR_BYTES];
    for (size_t i = 0; i < DW_VECTOR_BYTES; i++)
        for (size_t channel = 0; channel < 3; channel++)
            planes[channel][i] = from[3 * i + channel];
    return (vrgb){vu8_load(planes[0]), vu8_load(planes[1]), vu8_load(planes[2])};
}

DW_INLINE void vrgb_store(uint8_t *to, vrgb pixels) {
    for (size_t i = 0; i < DW_VECTOR_BYTES; i++) {
        to[3 * i] = pixels.red[i];
        to[3 * i + 1] = pixels.green[i];
        to[3 * i + 2] = pixels.blue[i];
    }
}

#else

/* A group is as many bytes as one instruction can permute. In three packed groups, the samples of
 * one channel all lie in different lanes, so two selections and one permutation gather them. */
#define VRGB_GROUP (DW_VECTOR_BYTES == 64 ? 64 : 16)

DW_INLINE vu8 vrgb_permute(vu8 bytes, vu8 lanes) {
    lanes &= VRGB_GROUP - 1;
#if defined(DW_ISA_AVX512)
    return (vu8)_mm512_permutexvar_epi8((__m512i)lanes, (__m512i)bytes);
#elif defined(DW_ISA_AVX2)
    return (vu8)_mm256_shuffle_epi8((__m256i)bytes, (__m256i)lanes);
#else
    return (vu8)wasm_i8x16_swizzle((v128_t)bytes, (v128_t)lanes);
#endif
}

/* Lanes from `a`, `b` and `c` in turn. */
DW_INLINE vu8 vrgb_weave(vu8 a, vu8 b, vu8 c) {
    vu8 turn = (vu8_lane_numbers() & (VRGB_GROUP - 1)) % 3;
    return DW_SELECT(turn == 0, a, DW_SELECT(turn == 1, b, c));
}

DW_INLINE vrgb vrgb_load(const uint8_t *from) {
#if defined(DW_ISA_AVX2)
    const __m128i *groups = (const __m128i *)from;
    vu8 a = (vu8)_mm256_loadu2_m128i(groups + 3, groups);
    vu8 b = (vu8)_mm256_loadu2_m128i(groups + 4, groups + 1);
    vu8 c = (vu8)_mm256_loadu2_m128i(groups + 5, groups + 2);
#else
    vu8 a = vu8_load(from), b = vu8_load(from + VRGB_GROUP), c = vu8_load(from + 2 * VRGB_GROUP);
#endif
    vu8 lanes = vu8_lane_numbers() * 3;
    return (vrgb){vrgb_permute(vrgb_weave(a, c, b), lanes),
                  vrgb_permute(vrgb_weave(b, a, c), lanes + 1),
                  vrgb_permute(vrgb_weave(c, b, a), lanes + 2)};
}

DW_INLINE void vrgb_store(uint8_t *to, vrgb pixels) {
    enum { THIRD = 43 }; /* 3 * 43 is 1, modulo either size of group */
    vu8 lanes = vu8_lane_numbers() * THIRD;
    vu8 red = vrgb_permute(pixels.red, lanes);
    vu8 green = vrgb_permute(pixels.green, lanes - THIRD);
    vu8 blue = vrgb_permute(pixels.blue, lanes - 2 * THIRD);
    vu8 a = vrgb_weave(red, green, blue);
    vu8 b = vrgb_weave(green, blue, red);
    vu8 c = vrgb_weave(blue, red, green);
#if defined(DW_ISA_AVX2)
    vu8_store(to, (vu8)_mm256_permute2x128_si256((__m256i)a, (__m256i)b, 0x20));
    vu8_store(to + 32, (vu8)_mm256_permute2x128_si256((__m256i)c, (__m256i)a, 0x30));
    vu8_store(to + 64, (vu8)_mm256_permute2x128_si256((__m256i)b, (__m256i)c, 0x31));
#else
    vu8_store(to, a);
    vu8_store(to + VRGB_GROUP, b);
    vu8_store(to + 2 * VRGB_GROUP, c);
#endif
}

#endif
#endif
