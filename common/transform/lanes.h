/* Moving data between lanes, for the kernels of the transforms and their stages. These kernels are
 * written once: at the scalar level the compiler lowers 16-byte vectors to what the target has. */
#pragma once

#define DW_GENERIC_VECTORS
#include "common/filter/constants.h"
#include "common/simd/vector.h"

/* DW_EACH_32(f) is f(0, n), f(1, n) ... f(n - 1, n), where a vector has n lanes of 32 bits. */
#define DW_TIMES_2(f, i, n) f((i), n), f((i) + 1, n)
#define DW_TIMES_4(f, i, n) DW_TIMES_2(f, i, n), DW_TIMES_2(f, (i) + 2, n)
#define DW_TIMES_8(f, i, n) DW_TIMES_4(f, i, n), DW_TIMES_4(f, (i) + 4, n)
#define DW_TIMES_16(f, i, n) DW_TIMES_8(f, i, n), DW_TIMES_8(f, (i) + 8, n)
#define DW_TIMES_32(f, i, n) DW_TIMES_16(f, i, n), DW_TIMES_16(f, (i) + 16, n)
#define DW_TIMES_64(f, i, n) DW_TIMES_32(f, i, n), DW_TIMES_32(f, (i) + 32, n)
#if DW_VECTOR_BYTES == 64
#define DW_EACH_8(f) DW_TIMES_64(f, 0, 64)
#define DW_EACH_16(f) DW_TIMES_32(f, 0, 32)
#define DW_EACH_32(f) DW_TIMES_16(f, 0, 16)
#define DW_EACH_64(f) DW_TIMES_8(f, 0, 8)
#elif DW_VECTOR_BYTES == 32
#define DW_EACH_8(f) DW_TIMES_32(f, 0, 32)
#define DW_EACH_16(f) DW_TIMES_16(f, 0, 16)
#define DW_EACH_32(f) DW_TIMES_8(f, 0, 8)
#define DW_EACH_64(f) DW_TIMES_4(f, 0, 4)
#else
#define DW_EACH_8(f) DW_TIMES_16(f, 0, 16)
#define DW_EACH_16(f) DW_TIMES_8(f, 0, 8)
#define DW_EACH_32(f) DW_TIMES_4(f, 0, 4)
#define DW_EACH_64(f) DW_TIMES_2(f, 0, 2)
#endif

/* Lane i of the result is lane from(i, n) of `a` followed by `b`. */
#define DW_SHUFFLE(bits, a, b, from) __builtin_shufflevector(a, b, DW_EACH_##bits(from))

#define DW_LANE_INDEX(i, n) (i)
#define DW_EVEN_LANES(i, n) (2 * (i))
#define DW_ODD_LANES(i, n) (2 * (i) + 1)
#define DW_ONE_LANE_BACK(i, n) ((i) + (n)-1)
#define DW_ZIP_LOW(i, n) ((i) / 2 + (i) % 2 * (n))
#define DW_ZIP_HIGH(i, n) (DW_ZIP_LOW(i, n) + (n) / 2)

#if defined(DW_ISA_AVX512)
#define DW_X86(name) _mm512_##name
#elif defined(DW_ISA_AVX2)
#define DW_X86(name) _mm256_##name
#endif

#define DW_UNROLLED _Pragma("GCC unroll 16")

/* Stores the vector, or only the `room` bytes that are left in the row: the next row may be another
 * thread's. */
DW_INLINE void store_within(void *to, vu8 value, size_t room) {
    if (__builtin_expect(room >= DW_VECTOR_BYTES, 1)) {
        vu8_store(to, value);
        return;
    }
#if defined(DW_ISA_AVX512)
    _mm512_mask_storeu_epi8(to, (UINT64_C(1) << room) - 1, (__m512i)value);
#else
    vu8 copy = value;
    __builtin_memcpy(to, &copy, room);
#endif
}

/* Likewise, for a row that another thread may be writing beyond. The rest is 0. */
DW_INLINE vu8 load_within(const void *from, size_t room) {
    if (__builtin_expect(room >= DW_VECTOR_BYTES, 1))
        return vu8_load(from);
#if defined(DW_ISA_AVX512)
    return (vu8)_mm512_maskz_loadu_epi8((UINT64_C(1) << room) - 1, from);
#else
    vu8 copy = {0};
    __builtin_memcpy(&copy, from, room);
    return copy;
#endif
}

/* The lesser and the greater of each pair of lanes. No lane that matters is ever NaN. */
#if defined(DW_X86)
#define DW_FLOAT_PICK(name, order) DW_X86(name##_ps)(a, b)
#elif defined(DW_ISA_NEON)
#define DW_FLOAT_PICK(name, order) v##name##q_f32(a, b)
#elif defined(DW_ISA_WASM)
#define DW_FLOAT_PICK(name, order) (vf32) wasm_f32x4_p##name((v128_t)a, (v128_t)b)
#else
#define DW_FLOAT_PICK(name, order) DW_SELECT(a order b, a, b)
#endif

DW_INLINE vf32 float_min(vf32 a, vf32 b) {
    return DW_FLOAT_PICK(min, <);
}

DW_INLINE vf32 float_max(vf32 a, vf32 b) {
    return DW_FLOAT_PICK(max, >);
}

DW_INLINE vf32 float_clamp(vf32 value, float low, float high) {
    return float_min(float_max(value, vf32_splat(low)), vf32_splat(high));
}

DW_INLINE vf32 float_abs(vf32 value) {
    return (vf32)((vu32)value & 0x7fffffffU);
}

DW_INLINE vf32 float_round(vf32 value) {
    return (value + DW_ROUNDER) - DW_ROUNDER;
}

/* One vector of words, as the floats of its first and second half. */
typedef struct float_pair {
    vf32 half[2];
} float_pair;

#if defined(DW_ISA_AVX2)
#define DW_WIDEN_HALF(instruction, words, half)                                                    \
    _mm256_cvtepi32_ps(_mm256_##instruction(_mm256_extracti128_si256((__m256i)(words), half)))
#endif

DW_INLINE float_pair words_to_floats(vu16 words) {
#if defined(DW_ISA_AVX2)
    return (float_pair){
        {DW_WIDEN_HALF(cvtepu16_epi32, words, 0), DW_WIDEN_HALF(cvtepu16_epi32, words, 1)}};
#else
    const vu16 zero = {0};
    return (float_pair){{
        __builtin_convertvector((vi32)DW_SHUFFLE(16, words, zero, DW_ZIP_LOW), vf32),
        __builtin_convertvector((vi32)DW_SHUFFLE(16, words, zero, DW_ZIP_HIGH), vf32),
    }};
#endif
}

DW_INLINE float_pair signed_words_to_floats(vi16 words) {
#if defined(DW_ISA_AVX2)
    return (float_pair){
        {DW_WIDEN_HALF(cvtepi16_epi32, words, 0), DW_WIDEN_HALF(cvtepi16_epi32, words, 1)}};
#else
    return (float_pair){{
        __builtin_convertvector((vi32)DW_SHUFFLE(16, words, words, DW_ZIP_LOW) >> 16, vf32),
        __builtin_convertvector((vi32)DW_SHUFFLE(16, words, words, DW_ZIP_HIGH) >> 16, vf32),
    }};
#endif
}

/* Rounds to the nearest, and keeps the low 16 bits. */
DW_INLINE vu16 floats_to_words(float_pair floats) {
    return DW_SHUFFLE(16, (vu16)(floats.half[0] + DW_ROUNDER), (vu16)(floats.half[1] + DW_ROUNDER),
                      DW_EVEN_LANES);
}

DW_INLINE float_pair float_pair_load(const float *from) {
    return (float_pair){{vf32_load(from), vf32_load(from + DW_LANES(float))}};
}

DW_INLINE void float_pair_store(float *to, float_pair floats) {
    vf32_store(to, floats.half[0]);
    vf32_store(to + DW_LANES(float), floats.half[1]);
}

/* The even lanes of a run, and the odd ones. */
DW_INLINE float_pair float_pair_unzip(float_pair run) {
#if defined(DW_ISA_AVX2)
    __m256d even = (__m256d)_mm256_shuffle_ps(run.half[0], run.half[1], 0x88);
    __m256d odd = (__m256d)_mm256_shuffle_ps(run.half[0], run.half[1], 0xdd);
    return (float_pair){
        {(vf32)_mm256_permute4x64_pd(even, 0xd8), (vf32)_mm256_permute4x64_pd(odd, 0xd8)}};
#else
    return (float_pair){{DW_SHUFFLE(32, run.half[0], run.half[1], DW_EVEN_LANES),
                         DW_SHUFFLE(32, run.half[0], run.half[1], DW_ODD_LANES)}};
#endif
}

DW_INLINE float_pair float_pair_zip(vf32 even, vf32 odd) {
    return (float_pair){
        {DW_SHUFFLE(32, even, odd, DW_ZIP_LOW), DW_SHUFFLE(32, even, odd, DW_ZIP_HIGH)}};
}

DW_INLINE bool is_all_zero(vu8 bytes) {
#if defined(DW_ISA_AVX512)
    return _mm512_test_epi32_mask((__m512i)bytes, (__m512i)bytes) == 0;
#elif defined(DW_ISA_AVX2)
    return _mm256_testz_si256((__m256i)bytes, (__m256i)bytes);
#else
    return (((vu64)bytes)[0] | ((vu64)bytes)[1]) == 0;
#endif
}

DW_INLINE vu8 low_bytes(vu16 first, vu16 second) {
    return DW_SHUFFLE(8, (vu8)first, (vu8)second, DW_EVEN_LANES);
}

/* The same for the results of comparisons, which is quicker. */
DW_INLINE vu8 mask_bytes(vi16 first, vi16 second) {
#if defined(DW_ISA_AVX2)
    return (vu8)_mm256_permute4x64_epi64(_mm256_packs_epi16((__m256i)first, (__m256i)second), 0xd8);
#else
    return low_bytes((vu16)first, (vu16)second);
#endif
}

/* Rows of bits are padded to 64-bit words, and hold sample x in bit x % 8 of byte x / 8. */
DW_INLINE void store_top_bits(uint8_t *row, size_t x, vu8 bytes, size_t width) {
    uint64_t bits = vu8_top_bits(bytes);
    if (width - x < DW_VECTOR_BYTES)
        bits &= (UINT64_C(1) << (width - x)) - 1;
    __builtin_memcpy(row + x / 8, &bits, DW_VECTOR_BYTES / 8);
}

#define DW_BYTE_OF_BIT(i, n) ((i) / 16 * 16 + (i) / 8)

/* 255 for each set bit, and 0 for each clear one. */
DW_INLINE vu8 load_bits(const uint8_t *row, size_t x) {
#if defined(DW_ISA_AVX512)
    return (vu8)_mm512_movm_epi8(dw_load64(row + x / 8));
#else
    uint32_t bits = 0;
    __builtin_memcpy(&bits, row + x / 8, DW_VECTOR_BYTES / 8);
    vu8 copies = (vu8)vu32_splat(bits), own_bit = (vu8)vu64_splat(0x8040201008040201U);
    return (vu8)((DW_SHUFFLE(8, copies, copies, DW_BYTE_OF_BIT) & own_bit) == own_bit);
#endif
}

#define DW_BIT_OF_LANE(i, n) (1 << (i))

DW_INLINE vu16 load_word_bits(const uint8_t *row, size_t x) {
#if defined(DW_ISA_AVX512)
    return (vu16)_mm512_movm_epi16(dw_load32(row + x / 8));
#else
    uint16_t bits = 0;
    __builtin_memcpy(&bits, row + x / 8, DW_LANES(uint16_t) / 8);
    return (vu16)((bits & (vu16){DW_EACH_16(DW_BIT_OF_LANE)}) != 0);
#endif
}
