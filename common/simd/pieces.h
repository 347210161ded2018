/* A vector as pieces of 16 bytes, within which shuffles are cheap; for *_kernels.c files that have
 * vectors at every level. */
#pragma once

#define DW_GENERIC_VECTORS
#include "common/simd/vector.h"

enum { DW_PIECE = 16 };

/* The first piece from `from`, and each later one from `step` bytes on. */
DW_INLINE vu8 load_pieces(const uint8_t *from, ptrdiff_t step) {
#if defined(DW_ISA_AVX512)
    __m512i pieces = _mm512_castsi128_si512(_mm_loadu_si128((const void *)from));
    pieces = _mm512_inserti32x4(pieces, _mm_loadu_si128((const void *)(from + step)), 1);
    pieces = _mm512_inserti32x4(pieces, _mm_loadu_si128((const void *)(from + 2 * step)), 2);
    return (vu8)_mm512_inserti32x4(pieces, _mm_loadu_si128((const void *)(from + 3 * step)), 3);
#elif defined(DW_ISA_AVX2)
    return (vu8)_mm256_loadu2_m128i((const void *)(from + step), (const void *)from);
#else
    (void)step;
    return vu8_load(from);
#endif
}

/* The reverse. Where pieces overlap, the earlier one wins. */
DW_INLINE void store_pieces(uint8_t *to, ptrdiff_t step, vu8 pieces) {
#if defined(DW_ISA_AVX512)
    _mm_storeu_si128((void *)(to + 3 * step), _mm512_extracti32x4_epi32((__m512i)pieces, 3));
    _mm_storeu_si128((void *)(to + 2 * step), _mm512_extracti32x4_epi32((__m512i)pieces, 2));
    _mm_storeu_si128((void *)(to + step), _mm512_extracti32x4_epi32((__m512i)pieces, 1));
    _mm_storeu_si128((void *)to, _mm512_castsi512_si128((__m512i)pieces));
#elif defined(DW_ISA_AVX2)
    _mm_storeu_si128((void *)(to + step), _mm256_extracti128_si256((__m256i)pieces, 1));
    _mm_storeu_si128((void *)to, _mm256_castsi256_si128((__m256i)pieces));
#else
    (void)step;
    vu8_store(to, pieces);
#endif
}

/* Alternates the bytes of `a` and `b` from one half of each piece. */
DW_INLINE vu8 interleave(vu8 a, vu8 b, bool second_half) {
#if defined(DW_ISA_AVX512)
    return second_half ? (vu8)_mm512_unpackhi_epi8((__m512i)a, (__m512i)b)
                       : (vu8)_mm512_unpacklo_epi8((__m512i)a, (__m512i)b);
#elif defined(DW_ISA_AVX2)
    return second_half ? (vu8)_mm256_unpackhi_epi8((__m256i)a, (__m256i)b)
                       : (vu8)_mm256_unpacklo_epi8((__m256i)a, (__m256i)b);
#else
#define ALTERNATE(i) i, i + 16, i + 1, i + 17, i + 2, i + 18, i + 3, i + 19
    return second_half ? __builtin_shufflevector(a, b, ALTERNATE(8), ALTERNATE(12))
                       : __builtin_shufflevector(a, b, ALTERNATE(0), ALTERNATE(4));
#undef ALTERNATE
#endif
}

/* The reverse of interleaving with zeros: both halves as bytes, clamped to 0 ... 255. */
DW_INLINE vu8 clamped_bytes(const vi16 halves[2]) {
#if defined(DW_ISA_AVX512)
    return (vu8)_mm512_packus_epi16((__m512i)halves[0], (__m512i)halves[1]);
#elif defined(DW_ISA_AVX2)
    return (vu8)_mm256_packus_epi16((__m256i)halves[0], (__m256i)halves[1]);
#elif defined(DW_ISA_NEON)
    return (vu8)vqmovun_high_s16(vqmovun_s16((int16x8_t)halves[0]), (int16x8_t)halves[1]);
#elif defined(DW_ISA_WASM)
    return (vu8)wasm_u8x16_narrow_i16x8((v128_t)halves[0], (v128_t)halves[1]);
#else
    vu16 clamped[2];
    for (unsigned h = 0; h < 2; h++)
        clamped[h] = (vu16)vi16_min(vi16_max(halves[h], (vi16){0}), vi16_splat(255));
    return __builtin_shufflevector((vu8)clamped[0], (vu8)clamped[1], 0, 2, 4, 6, 8, 10, 12, 14, 16,
                                   18, 20, 22, 24, 26, 28, 30);
#endif
}

/* Transposes the square of bytes that lies in the same piece of all the vectors. */
DW_INLINE void transpose_pieces(const vu8 from[DW_PIECE], vu8 to[DW_PIECE]) {
    vu8 rounds[3][DW_PIECE];
#pragma GCC unroll 4
    for (unsigned round = 0; round < 4; round++) {
        const vu8 *before = round == 0 ? from : rounds[round - 1];
        vu8 *after = round == 3 ? to : rounds[round];
#pragma GCC unroll 16
        for (unsigned i = 0; i < DW_PIECE; i++)
            after[i] = interleave(before[i / 2], before[i / 2 + DW_PIECE / 2], i % 2);
    }
}

/* Sixteen columns of an image, with a row in each lane. */
DW_INLINE void load_columns(const uint8_t *from, size_t pitch, vu8 columns[DW_PIECE]) {
    vu8 rows[DW_PIECE];
#pragma GCC unroll 16
    for (unsigned i = 0; i < DW_PIECE; i++)
        rows[i] = load_pieces(from + i * pitch, DW_PIECE * pitch);
    transpose_pieces(rows, columns);
}

DW_INLINE void store_columns(uint8_t *to, size_t pitch, const vu8 columns[DW_PIECE]) {
    vu8 rows[DW_PIECE];
    transpose_pieces(columns, rows);
#pragma GCC unroll 16
    for (unsigned i = 0; i < DW_PIECE; i++)
        store_pieces(to + i * pitch, DW_PIECE * pitch, rows[i]);
}
