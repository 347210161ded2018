/* A run of pixels in one row, a vector's lanes wide: what the renderer's kernels compute with. */
#pragma once

#define DW_GENERIC_VECTORS
#include "common/geometry/vec3.h"
#include "common/simd/vector.h"

enum { LANES = DW_LANES(float) };

typedef struct vvec3 {
    vf32 x, y, z;
} vvec3;

DW_INLINE vvec3 vvec3_splat(dw_vec3 value) {
    return (vvec3){vf32_splat(value.x), vf32_splat(value.y), vf32_splat(value.z)};
}

/* `from` + `direction` × `length`. */
DW_INLINE vvec3 vvec3_step(vvec3 from, vvec3 direction, vf32 length) {
    return (vvec3){from.x + direction.x * length, from.y + direction.y * length,
                   from.z + direction.z * length};
}

DW_INLINE vf32 vvec3_dot(vvec3 a, vvec3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

DW_INLINE vf32 pick(vi32 mask, vf32 yes, vf32 no) {
    return DW_SELECT(mask, yes, no);
}

DW_INLINE vf32 lesser(vf32 a, vf32 b) {
    return pick(a < b, a, b);
}

DW_INLINE vf32 magnitude(vf32 value) {
    return (vf32)((vi32)value & INT32_MAX);
}

DW_INLINE vf32 square_root(vf32 value) {
    for (int i = 0; i < LANES; i++)
        value[i] = __builtin_sqrtf(value[i]);
    return value;
}

DW_INLINE vf32 to_float(vi32 value) {
    return __builtin_convertvector(value, vf32);
}

DW_INLINE vi32 truncated(vf32 value) {
    return __builtin_convertvector(value, vi32);
}

DW_INLINE bool any(vi32 mask) {
    uint64_t bits = 0;
    for (size_t i = 0; i < DW_LANES(uint64_t); i++)
        bits |= ((vu64)mask)[i];
    return bits;
}

DW_INLINE vi32 columns_from(int first) {
    static const int32_t COUNTING[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return vi32_load(COUNTING) + first;
}

/* Widths change one step at a time, or gcc goes lane by lane. */
typedef int16_t shorts __attribute__((vector_size(2 * LANES), aligned(1), may_alias));
typedef uint8_t bytes __attribute__((vector_size(LANES), aligned(1), may_alias));

DW_INLINE vf32 load_shorts(const int16_t *from) {
    return to_float(__builtin_convertvector(*(const shorts *)from, vi32));
}

DW_INLINE void store_shorts(int16_t *to, vf32 value) {
    *(shorts *)to = __builtin_convertvector(truncated(value), shorts);
}

DW_INLINE vf32 load_bytes(const uint8_t *from) {
    shorts wider = __builtin_convertvector(*(const bytes *)from, shorts);
    return to_float(__builtin_convertvector(wider, vi32));
}

DW_INLINE void store_bytes(uint8_t *to, vf32 value) {
    shorts narrower = __builtin_convertvector(truncated(value), shorts);
    *(bytes *)to = __builtin_convertvector(narrower, bytes);
}
