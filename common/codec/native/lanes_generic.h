/* What lanes.h takes from common/simd/vector.h, for the scalar level. */
#pragma once

#include "common/simd/vector.h"

#define LANES 16

#define DW_SELECT(mask, yes, no)                                                                   \
    (((__typeof__(yes))(mask) & (yes)) | (~(__typeof__(yes))(mask) & (no)))

#define GENERIC_VECTOR(type, element)                                                              \
    typedef element type __attribute__((vector_size(LANES)));                                      \
    DW_INLINE type type##_load(const void *from) {                                                 \
        type value;                                                                                \
        __builtin_memcpy(&value, from, LANES);                                                     \
        return value;                                                                              \
    }                                                                                              \
    DW_INLINE void type##_store(void *to, type value) {                                            \
        __builtin_memcpy(to, &value, LANES);                                                       \
    }                                                                                              \
    DW_INLINE type type##_splat(element value) {                                                   \
        return value - (type){0};                                                                  \
    }                                                                                              \
    DW_INLINE type type##_min(type a, type b) {                                                    \
        return DW_SELECT(a < b, a, b);                                                             \
    }                                                                                              \
    DW_INLINE type type##_max(type a, type b) {                                                    \
        return DW_SELECT(a > b, a, b);                                                             \
    }

GENERIC_VECTOR(vu8, uint8_t)
GENERIC_VECTOR(vi8, int8_t)
GENERIC_VECTOR(vu16, uint16_t)
GENERIC_VECTOR(vi16, int16_t)
GENERIC_VECTOR(vu32, uint32_t)
GENERIC_VECTOR(vi32, int32_t)
typedef float vf32 __attribute__((vector_size(LANES)));

DW_INLINE vu8 vu8_average(vu8 a, vu8 b) {
    return (a | b) - ((a ^ b) >> 1);
}

DW_INLINE vu8 vu8_sub_saturate(vu8 a, vu8 b) {
    return a - vu8_min(a, b);
}

DW_INLINE vu8 vu8_add_saturate(vu8 a, vu8 b) {
    return a + vu8_min(b, ~a);
}

/* Not inlined, or compilers take minutes over the kernels. */
static __attribute__((noinline, unused)) vu8 look_up_each(const uint8_t *table, vu8 indexes) {
    typedef uint64_t vu64 __attribute__((vector_size(LANES)));
    uint64_t found[2] = {0};
    EACH (i, LANES)
        found[i / 8] |= (uint64_t)table[indexes[i]] << i % 8 * 8;
    return (vu8)(vu64){found[0], found[1]};
}

DW_INLINE uint64_t vu8_top_bits(vu8 bytes) {
    const uint64_t tops = 0x8080808080808080U, gather = 0x0002040810204081U;
    uint64_t halves[2];
    vu8_store(halves, bytes);
    return (halves[0] & tops) * gather >> 56 | (halves[1] & tops) * gather >> 56 << 8;
}

DW_INLINE vu16 vu16_multiply_high(vu16 a, vu16 b) {
    vu32 even = ((vu32)a & 0xffff) * ((vu32)b & 0xffff), odd = ((vu32)a >> 16) * ((vu32)b >> 16);
    return (vu16)(even >> 16 | (odd & 0xffff0000U));
}
