#include "common/geometry/geometry_kernels.h"

#include "common/geometry/kinect.h"
#include "common/geometry/lanes.h"

#if DW_VECTOR_BYTES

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
        vf32 scaled = TO_FLOAT(own) * ratio + 0.5F;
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

/* Finds the target and the negated value of each pixel of a row. One that lands nowhere gets a hole
 * aimed at its own position: that changes nothing, and needs no branch. */
static void aim_row(const uint16_t *depth, const uint32_t *readings, const uint32_t *places,
                    int32_t first, int32_t *targets, int32_t *values) {
#if DW_VECTOR_BYTES
    for (int32_t x = 0; x < DW_KINECT_WIDTH; x += LANES) {
        vi32 reading = gather(readings, depth + x), place = vi32_load(places + x);
        vi32 fine = (place & DW_PLACE_COLUMN_MASK) + (reading >> DW_READING_VALUE_BITS);
        vi32 column = vi32_max(fine, vi32_splat(0)) >> 8;
        vi32 lands = (fine > -DW_KINECT_SUBPIXELS) & (column < DW_KINECT_WIDTH);
        vi32 target = (place >> DW_PLACE_COLUMN_BITS) * DW_KINECT_WIDTH + column;
        vi32_store(targets + x, DW_SELECT(lands, target, first + x + (vi32){EACH_LANE(ITSELF, 0)}));
        vi32_store(values + x, -reading & lands);
    }
#else
    for (int32_t x = 0; x < DW_KINECT_WIDTH; x++) {
        int32_t reading = (int32_t)readings[depth[x]], place = (int32_t)places[x];
        int32_t fine = (place & DW_PLACE_COLUMN_MASK) + (reading >> DW_READING_VALUE_BITS);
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

const dw_geometry_kernels DW_KERNEL_TABLE(dw_geometry) = {look_up, rescale, warp};
