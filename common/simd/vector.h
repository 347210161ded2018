/* Vectors of the widest size that the level being compiled has, for *_kernels.c files.
 * DW_VECTOR_BYTES is 0 at the scalar level, where a kernel is plain C and nothing here exists,
 * unless the file defines DW_GENERIC_VECTORS to have the compiler lower the types for it. */
#pragma once

#include "common/base/util.h"
#include "common/simd/cpu.h"

#if defined(DW_ISA_AVX512)
#define DW_VECTOR_BYTES 64
#include <immintrin.h>
#elif defined(DW_ISA_AVX2)
#define DW_VECTOR_BYTES 32
#include <immintrin.h>
#elif defined(DW_ISA_NEON)
#define DW_VECTOR_BYTES 16
#include <arm_neon.h>
#elif defined(DW_ISA_WASM)
#define DW_VECTOR_BYTES 16
#include <wasm_simd128.h>
#elif defined(DW_GENERIC_VECTORS)
#define DW_VECTOR_BYTES 16
#else
#define DW_VECTOR_BYTES 0
#endif

#define DW_INLINE static inline __attribute__((always_inline))

#if DW_VECTOR_BYTES

#define DW_LANES(element) (DW_VECTOR_BYTES / sizeof(element))

/* Defines vNAME, with vNAME_load and vNAME_store at any alignment, and vNAME_splat. */
#define DW_VECTOR_TYPE(name, element)                                                              \
    typedef element v##name __attribute__((vector_size(DW_VECTOR_BYTES)));                         \
    typedef element v##name##_loose                                                                \
        __attribute__((vector_size(DW_VECTOR_BYTES), aligned(1), may_alias));                      \
    DW_INLINE v##name v##name##_load(const void *from) {                                           \
        return *(const v##name##_loose *)from;                                                     \
    }                                                                                              \
    DW_INLINE void v##name##_store(void *to, v##name value) {                                      \
        *(v##name##_loose *)to = value;                                                            \
    }                                                                                              \
    DW_INLINE v##name v##name##_splat(element value) {                                             \
        return value - (v##name){0};                                                               \
    }

DW_VECTOR_TYPE(u8, uint8_t)
DW_VECTOR_TYPE(i8, int8_t)
DW_VECTOR_TYPE(u16, uint16_t)
DW_VECTOR_TYPE(i16, int16_t)
DW_VECTOR_TYPE(u32, uint32_t)
DW_VECTOR_TYPE(i32, int32_t)
DW_VECTOR_TYPE(u64, uint64_t)
DW_VECTOR_TYPE(f32, float)
DW_VECTOR_TYPE(f64, double)

/* 0, 1, 2 and so on. */
DW_INLINE vu8 vu8_lane_numbers(void) {
    static const uint8_t numbers[64] = {
        0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
        22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43,
        44, 45, 46, 47, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 63};
    return vu8_load(numbers);
}

/* Lanes of `yes` where a comparison's `mask` is set, and of `no` elsewhere. */
#define DW_SELECT(mask, yes, no)                                                                   \
    ((__typeof__(yes))(((vu64)(mask) & (vu64)(yes)) | (~(vu64)(mask) & (vu64)(no))))

/* Operations that vector extensions lack: each row names the instruction on x86, NEON and
 * WebAssembly, and ends with what the scalar level does instead. */
#if defined(DW_ISA_AVX512)
#define DW_BINARY_(type, x86, neon, lanes, wasm, plain) (type) _mm512_##x86((__m512i)a, (__m512i)b)
#elif defined(DW_ISA_AVX2)
#define DW_BINARY_(type, x86, neon, lanes, wasm, plain) (type) _mm256_##x86((__m256i)a, (__m256i)b)
#elif defined(DW_ISA_NEON)
#define DW_BINARY_(type, x86, neon, lanes, wasm, plain) (type) neon((lanes)a, (lanes)b)
#elif defined(DW_ISA_WASM)
#define DW_BINARY_(type, x86, neon, lanes, wasm, plain) (type) wasm_##wasm((v128_t)a, (v128_t)b)
#else
#define DW_BINARY_(type, x86, neon, lanes, wasm, plain) (plain)
#endif
#define DW_BINARY(type, name, x86, neon, lanes, wasm, plain)                                       \
    DW_INLINE type type##_##name(type a, type b) {                                                 \
        return DW_BINARY_(type, x86, neon, lanes, wasm, plain);                                    \
    }

DW_BINARY(vu8, min, min_epu8, vminq_u8, uint8x16_t, u8x16_min, DW_SELECT(a < b, a, b))
DW_BINARY(vu8, max, max_epu8, vmaxq_u8, uint8x16_t, u8x16_max, DW_SELECT(a > b, a, b))
DW_BINARY(vu8, average, avg_epu8, vrhaddq_u8, uint8x16_t, u8x16_avgr, (a | b) - ((a ^ b) >> 1))
DW_BINARY(vu8, add_saturate, adds_epu8, vqaddq_u8, uint8x16_t, u8x16_add_sat, a + vu8_min(b, ~a))
DW_BINARY(vu8, sub_saturate, subs_epu8, vqsubq_u8, uint8x16_t, u8x16_sub_sat, a - vu8_min(a, b))
DW_BINARY(vi8, min, min_epi8, vminq_s8, int8x16_t, i8x16_min, DW_SELECT(a < b, a, b))
DW_BINARY(vi8, max, max_epi8, vmaxq_s8, int8x16_t, i8x16_max, DW_SELECT(a > b, a, b))
DW_BINARY(vu16, min, min_epu16, vminq_u16, uint16x8_t, u16x8_min, DW_SELECT(a < b, a, b))
DW_BINARY(vu16, max, max_epu16, vmaxq_u16, uint16x8_t, u16x8_max, DW_SELECT(a > b, a, b))
DW_BINARY(vu16, add_saturate, adds_epu16, vqaddq_u16, uint16x8_t, u16x8_add_sat,
          a + vu16_min(b, ~a))
DW_BINARY(vu16, sub_saturate, subs_epu16, vqsubq_u16, uint16x8_t, u16x8_sub_sat, a - vu16_min(a, b))
DW_BINARY(vi16, min, min_epi16, vminq_s16, int16x8_t, i16x8_min, DW_SELECT(a < b, a, b))
DW_BINARY(vi16, max, max_epi16, vmaxq_s16, int16x8_t, i16x8_max, DW_SELECT(a > b, a, b))
DW_BINARY(vi32, min, min_epi32, vminq_s32, int32x4_t, i32x4_min, DW_SELECT(a < b, a, b))
DW_BINARY(vi32, max, max_epi32, vmaxq_s32, int32x4_t, i32x4_max, DW_SELECT(a > b, a, b))

/* The top bit of each byte, the first byte's lowest. */
DW_INLINE uint64_t vu8_top_bits(vu8 bytes) {
#if defined(DW_ISA_AVX512)
    return _mm512_movepi8_mask((__m512i)bytes);
#elif defined(DW_ISA_AVX2)
    return (uint32_t)_mm256_movemask_epi8((__m256i)bytes);
#elif defined(DW_ISA_NEON)
    const vu8 weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    uint8x16_t bits = (uint8x16_t)((vu8)((vi8)bytes >> 7) & weights);
    return vaddv_u8(vget_low_u8(bits)) | (unsigned)vaddv_u8(vget_high_u8(bits)) << 8;
#elif defined(DW_ISA_WASM)
    return wasm_i8x16_bitmask((v128_t)bytes);
#else
    vu64 gathered = ((vu64)bytes & 0x8080808080808080U) * 0x0002040810204081U >> 56;
    return gathered[0] | gathered[1] << 8;
#endif
}

/* The high half of each product. */
DW_INLINE vu16 vu16_multiply_high(vu16 a, vu16 b) {
#if defined(DW_ISA_AVX512)
    return (vu16)_mm512_mulhi_epu16((__m512i)a, (__m512i)b);
#elif defined(DW_ISA_AVX2)
    return (vu16)_mm256_mulhi_epu16((__m256i)a, (__m256i)b);
#elif defined(DW_ISA_NEON)
    uint32x4_t low = vmull_u16(vget_low_u16((uint16x8_t)a), vget_low_u16((uint16x8_t)b));
    uint32x4_t high = vmull_high_u16((uint16x8_t)a, (uint16x8_t)b);
    return (vu16)vuzp2q_u16((uint16x8_t)low, (uint16x8_t)high);
#elif defined(DW_ISA_WASM)
    v128_t low = wasm_u32x4_extmul_low_u16x8((v128_t)a, (v128_t)b);
    v128_t high = wasm_u32x4_extmul_high_u16x8((v128_t)a, (v128_t)b);
    return (vu16)wasm_i16x8_shuffle(low, high, 1, 3, 5, 7, 9, 11, 13, 15);
#else
    vu32 even = ((vu32)a & 0xffff) * ((vu32)b & 0xffff), odd = ((vu32)a >> 16) * ((vu32)b >> 16);
    return (vu16)(even >> 16 | (odd & 0xffff0000U));
#endif
}

#endif
