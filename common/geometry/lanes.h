/* Vectors of 32-bit lanes, for the geometry kernels. */
#pragma once

#include "common/geometry/geometry_kernels.h"
#include "common/simd/vector.h"

/* While an image is warped its values are negated, so that the greatest is the nearest and a hole
 * is the least. */
DW_INLINE void keep_nearest(uint16_t *pixel, uint16_t negated) {
    *pixel = DW_MAX(*pixel, negated);
}

#if DW_VECTOR_BYTES

#define LANES (DW_VECTOR_BYTES / 4)

/* f(n), f(n + 1) and so on, once for each lane. */
#define EACH_4(f, n) f(n), f((n) + 1), f((n) + 2), f((n) + 3)
#define EACH_8(f, n) EACH_4(f, n), EACH_4(f, (n) + 4)
#if LANES == 16
#define EACH_LANE(f, n) EACH_8(f, n), EACH_8(f, (n) + 8)
#elif LANES == 8
#define EACH_LANE EACH_8
#else
#define EACH_LANE EACH_4
#endif
#define ITSELF(n) (n)

#define TO_FLOAT(values) __builtin_convertvector(values, vf32)

/* As many 16-bit values as a vector has 32-bit lanes. */
typedef uint16_t narrow __attribute__((vector_size(2 * LANES), aligned(2), may_alias));

DW_INLINE vi32 load_wide(const uint16_t *from) {
#if defined(DW_ISA_AVX512)
    return (vi32)_mm512_cvtepu16_epi32((__m256i) * (const narrow *)from);
#elif defined(DW_ISA_AVX2)
    return (vi32)_mm256_cvtepu16_epi32((__m128i) * (const narrow *)from);
#elif defined(DW_ISA_NEON)
    return (vi32)vmovl_u16(vld1_u16(from));
#elif defined(DW_ISA_WASM)
    return (vi32)wasm_u32x4_load16x4(from);
#else
    return __builtin_convertvector(*(const narrow *)from, vi32);
#endif
}

DW_INLINE vi32 are_holes(vi32 values, uint16_t hole) {
    return (values == 0) | (values == DW_FAR_HOLE) | (values == hole);
}

DW_INLINE bool any_lane(vi32 mask) {
    return vu8_top_bits((vu8)mask) != 0;
}

/* All bits set is a NaN. */
DW_INLINE vf32 or_nan(vi32 kept, vf32 values) {
    return (vf32)((vi32)values | ~kept);
}

#endif
