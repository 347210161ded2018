#include "common/geometry/geometry_kernels.h"

#include "common/geometry/kinect.h"
#include "common/simd/vector.h"

#define COLUMN_MASK ((1 << DW_PLACE_COLUMN_BITS) - 1)
#define NOT_A_NUMBER __builtin_nanf("")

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
#define THIRD(n) ((n) / 3)
#define IS_Y(n) -((n) % 3 == 1)

/* As many 16-bit values as a vector has 32-bit lanes. */
typedef uint16_t narrow __attribute__((vector_size(2 * LANES), aligned(2), may_alias));

DW_INLINE vi32 load_wide(const uint16_t *from) {
#if defined(DW_ISA_AVX512)
    return (vi32)_mm512_cvtepu16_epi32((__m256i) * (const narrow *)from);
#elif defined(DW_ISA_AVX2)
    return (vi32)_mm256_cvtepu16_epi32((__m128i) * (const narrow *)from);
#elif defined(DW_ISA_NEON)
    return (vi32)vmovl_u16(vld1_u16(from));
#else
    return (vi32)wasm_u32x4_load16x4(from);
#endif
}

/* The values must fit in 16 bits. */
DW_INLINE void store_narrow(uint16_t *to, vi32 values) {
#if defined(DW_ISA_WASM)
    /* Clang would narrow lane by lane. */
    wasm_v128_store64_lane(to, wasm_u16x8_narrow_i32x4((v128_t)values, (v128_t)values), 0);
#else
    *(narrow *)to = __builtin_convertvector(values, narrow);
#endif
}

/* Lane by lane: gather instructions are no faster, and on many processors much slower. */
DW_INLINE vi32 gather(const uint32_t *table, const uint16_t *indices) {
#define ENTRY(n) (int32_t) table[indices[n]]
    return (vi32){EACH_LANE(ENTRY, 0)};
}

DW_INLINE vi32 are_holes(vi32 values, uint16_t hole) {
    return (values == 0) | (values == DW_FAR_HOLE) | (values == hole);
}

#endif

DW_INLINE bool is_hole(uint16_t value, uint16_t hole) {
    return value == 0 || value == DW_FAR_HOLE || value == hole;
}

#if defined(DW_ISA_AVX512)
/* Neighbours are at about one distance, so the 64 entries around `middle` serve many lanes with one
 * permute. Returns the lanes that they serve. */
DW_INLINE __mmask32 look_up_near(unsigned middle, __m512i own, const uint16_t *table,
                                 __m512i *found) {
    unsigned first = DW_CLAMP(middle, 32U, UINT16_MAX - 31U) - 32;
    __m512i places = _mm512_sub_epi16(own, _mm512_set1_epi16((short)first));
    __mmask32 served = _mm512_cmplt_epu16_mask(places, _mm512_set1_epi16(64));
    __m512i entries = _mm512_permutex2var_epi16(_mm512_loadu_si512(table + first), places,
                                                _mm512_loadu_si512(table + first + 32));
    *found = _mm512_mask_mov_epi16(*found, served, entries);
    return served;
}

/* Two windows cover a run with one edge in it. Whatever is left goes one by one. */
DW_INLINE void look_up_32(const uint16_t *depth, const uint16_t *table, uint16_t *values) {
    __m512i own = _mm512_loadu_si512(depth);
    __m512i found = _mm512_set1_epi16((short)table[DW_DISPARITY_HOLE]);
    uint32_t left = _mm512_cmpneq_epu16_mask(own, _mm512_set1_epi16(DW_DISPARITY_HOLE));
    for (int window = 0; window < 2; window++)
        left &= ~look_up_near(depth[_tzcnt_u32(left) % 32], own, table, &found);
    _mm512_storeu_si512(values, found);
    for (; left; left &= left - 1)
        values[_tzcnt_u32(left)] = table[depth[_tzcnt_u32(left)]];
}
#endif

static void look_up(const uint16_t *restrict depth, size_t count, const uint16_t *restrict table,
                    uint16_t *restrict values) {
    size_t i = 0;
#if defined(DW_ISA_AVX512)
    for (; i + 32 <= count; i += 32)
        look_up_32(depth + i, table, values + i);
#endif
    for (; i < count; i++)
        values[i] = table[depth[i]];
}

static void rescale(const uint16_t *depth, size_t count, uint16_t hole, float ratio,
                    uint16_t *values) {
    size_t i = 0;
#if DW_VECTOR_BYTES
    /* Millimetres stay as they are, but for the holes. */
    for (; ratio == 1 && i + 2 * LANES <= count; i += 2 * LANES) {
        vu16 own = vu16_load(depth + i);
        vu16_store(values + i, own & (vu16)((own != DW_FAR_HOLE) & (own != hole)));
    }
    for (; i + LANES <= count; i += LANES) {
        vi32 own = load_wide(depth + i);
        vf32 scaled = __builtin_convertvector(own, vf32) * ratio + 0.5F;
        vi32 units = vi32_max(__builtin_convertvector(scaled, vi32), vi32_splat(1));
        units &= (scaled < DW_FAR_HOLE) & ~are_holes(own, hole);
        store_narrow(values + i, units);
    }
#endif
    for (; i < count; i++) {
        float scaled = depth[i] * ratio + 0.5F;
        values[i] = scaled < DW_FAR_HOLE && !is_hole(depth[i], hole) ? DW_MAX((int)scaled, 1) : 0;
    }
}

/* While an image is warped its values are negated, so that the greatest is the nearest and a hole
 * is the least. */
DW_INLINE void keep_nearest(uint16_t *pixel, uint16_t negated) {
    *pixel = DW_MAX(*pixel, negated);
}

/* Finds the target and the negated value of each pixel of a row. One that lands nowhere gets a hole
 * aimed at its own position: that changes nothing, and needs no branch. */
static void aim_row(const uint16_t *depth, const uint32_t *readings, const uint32_t *places,
                    int32_t first, int32_t *targets, int32_t *values) {
#if DW_VECTOR_BYTES
    for (int32_t x = 0; x < DW_KINECT_WIDTH; x += LANES) {
        vi32 reading = gather(readings, depth + x), place = vi32_load(places + x);
        vi32 fine = (place & COLUMN_MASK) + (reading >> DW_READING_VALUE_BITS);
        vi32 column = vi32_max(fine, vi32_splat(0)) >> 8;
        vi32 lands = (fine > -DW_KINECT_SUBPIXELS) & (column < DW_KINECT_WIDTH);
        vi32 target = (place >> DW_PLACE_COLUMN_BITS) * DW_KINECT_WIDTH + column;
        vi32_store(targets + x, DW_SELECT(lands, target, first + x + (vi32){EACH_LANE(ITSELF, 0)}));
        vi32_store(values + x, -reading & lands);
    }
#else
    for (int32_t x = 0; x < DW_KINECT_WIDTH; x++) {
        int32_t reading = (int32_t)readings[depth[x]], place = (int32_t)places[x];
        int32_t fine = (place & COLUMN_MASK) + (reading >> DW_READING_VALUE_BITS);
        int32_t column = fine / DW_KINECT_SUBPIXELS;
        bool lands = column >= 0 && column < DW_KINECT_WIDTH;
        targets[x] = lands ? (place >> DW_PLACE_COLUMN_BITS) * DW_KINECT_WIDTH + column : first + x;
        values[x] = lands ? -reading : 0;
    }
#endif
}

static void warp(const uint16_t *depth, const uint32_t *readings, const uint32_t *places,
                 uint16_t *warped) {
    __builtin_memset(warped, 0, DW_KINECT_PIXELS * sizeof *warped);
    for (int32_t first = 0; first < DW_KINECT_PIXELS; first += DW_KINECT_WIDTH) {
        _Alignas(64) int32_t targets[DW_KINECT_WIDTH], values[DW_KINECT_WIDTH];
        aim_row(depth + first, readings, places + first, first, targets, values);
#pragma GCC unroll 4
        for (unsigned x = 0; x < DW_KINECT_WIDTH; x++)
            keep_nearest(warped + targets[x], (uint16_t)values[x]);
    }
    for (unsigned i = 0; i < DW_KINECT_PIXELS; i++)
        warped[i] = -warped[i];
}

static void project_row(const uint16_t *depth, uint32_t width, uint16_t hole, float metres_per_unit,
                        const float *rays, float down, float *points) {
    size_t x = 0;
#if DW_VECTOR_BYTES
    for (; x + LANES <= width; x += LANES) {
        vi32 units = load_wide(depth + x);
        vf32 z = __builtin_convertvector(units, vf32) * metres_per_unit;
        z = DW_SELECT(are_holes(units, hole), vf32_splat(NOT_A_NUMBER), z);
        /* Three vectors of output: each z is repeated for its point's coordinates. */
#define PROJECT(n)                                                                                 \
    vf32_store(points + 3 * x + (n), __builtin_shufflevector(z, z, EACH_LANE(THIRD, n)) *          \
                                         DW_SELECT(((vi32){EACH_LANE(IS_Y, n)}), vf32_splat(down), \
                                                   vf32_load(rays + 3 * x + (n))))
        PROJECT(0);
        PROJECT(LANES);
        PROJECT(2 * LANES);
    }
#endif
    for (; x < width; x++) {
        float z = is_hole(depth[x], hole) ? NOT_A_NUMBER : depth[x] * metres_per_unit;
        points[3 * x] = z * rays[3 * x];
        points[3 * x + 1] = z * down;
        points[3 * x + 2] = z;
    }
}

const dw_geometry_kernels DW_KERNEL_TABLE(dw_geometry) = {look_up, rescale, warp, project_row};
