/* The gradient model's weighted sum, with a set of weights for each lane. The two halves of a sum
 * are those of `interleave`. */
#pragma once

#include "common/codec/native/gradient_window_lanes.h"

typedef struct tap_place {
    int8_t feature, dx, dy;
} tap_place;

static const tap_place TAPS[DW_GRADIENT_TAPS] = {
    {GRADIENT_X, -2, -1}, {GRADIENT_Y, -2, -1}, {GRADIENT_X, -1, -1}, {GRADIENT_Y, -1, -1},
    {GRADIENT_X, 0, -1},  {GRADIENT_Y, 0, -1},  {GRADIENT_X, 1, -1},  {GRADIENT_Y, 1, -1},
    {GRADIENT_X, 2, -1},  {GRADIENT_Y, 2, -1},  {GRADIENT_X, -1, 0},  {GRADIENT_Y, -1, 0},
    {ROUNDING, 0, -1},    {ROUNDING, -1, 0},    {PAST_X, 0, -1},      {PAST_X, -1, 0},
    {PAST_X, 0, 0},       {PAST_Y, 0, 0},
};

DW_INLINE vu8 tap_at(place at, unsigned number) {
    return feature_at(at, TAPS[number].feature, TAPS[number].dx, TAPS[number].dy);
}

#if defined(DW_ISA_AVX2) || defined(DW_ISA_AVX512)

/* A shuffle looks up the weights of two taps. `offsets` undo what FEATURE_ZERO adds. */
typedef struct weight_tables {
    vu8 pairs[DW_GRADIENT_TAPS / 2], offsets;
} weight_tables;

static __attribute__((noinline)) void prepare_weights(const dw_gradient_weights *weights,
                                                      weight_tables *tables) {
    uint16_t offsets[DW_GRADIENT_SETS] = {0};
    for (size_t pair = 0; pair < DW_GRADIENT_TAPS / 2; pair++) {
        int8_t both[DW_GRADIENT_SETS][2];
        for (unsigned set = 0; set < DW_GRADIENT_SETS; set++) {
            __builtin_memcpy(both[set], weights->sets[set] + 2 * pair, 2);
            offsets[set] -= FEATURE_ZERO * (both[set][0] + both[set][1]);
        }
        tables->pairs[pair] = load_repeated(both);
    }
    tables->offsets = load_repeated(offsets);
}

DW_INLINE vu16 multiply_pairs(vu8 features, vu8 weights) {
    _Static_assert(2 * DW_GRADIENT_UNIT * UINT8_MAX <= INT16_MAX, "or the sum would saturate");
#if defined(DW_ISA_AVX512)
    return (vu16)_mm512_maddubs_epi16((__m512i)features, (__m512i)weights);
#else
    return (vu16)_mm256_maddubs_epi16((__m256i)features, (__m256i)weights);
#endif
}

/* The gradients above are interleaved once, and kept for the columns that follow. */
DW_INLINE void keep_gradients(place at) {
    const vu8 x = opaque(feature_at(at, GRADIENT_X, 2, -1)),
              y = opaque(feature_at(at, GRADIENT_Y, 2, -1));
    EACH (h, 2)
        column_before(at, 1)->above[at.lane / LANES][h] = interleave(x, y, h);
}

DW_INLINE void weigh_pair(const weight_tables *tables, place at, const vu8 indexes[2],
                          unsigned pair, vu16 sums[2]) {
    const tap_place first = TAPS[2 * pair];
    vu8 halves[2];
    if (first.feature == GRADIENT_X && first.dy) {
        EACH (h, 2)
            halves[h] = column_before(at, DW_SKEW - first.dx)->above[at.lane / LANES][h];
    } else {
        const vu8 taps[] = {opaque(tap_at(at, 2 * pair)), opaque(tap_at(at, 2 * pair + 1))};
        EACH (h, 2)
            halves[h] = interleave(taps[0], taps[1], h);
    }
    const vu8 weights = opaque(tables->pairs[pair]);
    EACH (h, 2) {
        sums[h] += multiply_pairs(halves[h], shuffle(weights, indexes[h]));
        IN_VECTOR_REGISTER(sums[h]); /* or the products wait in memory, to be added as a tree */
    }
}

/* `sets` are doubled; one above 127 has no weights. */
DW_INLINE void weigh_taps(const weight_tables *tables, place at, vu8 sets, bool with_past,
                          vu16 sums[2]) {
    vu8 indexes[2];
    const vu8 offsets = opaque(tables->offsets);
    EACH (h, 2) {
        indexes[h] = interleave(sets, sets | 1, h);
        sums[h] = (vu16)shuffle(offsets, indexes[h]);
    }
    keep_gradients(at);
    EACH (pair, DW_SPATIAL_TAPS / 2)
        weigh_pair(tables, at, indexes, pair, sums);
    if (with_past)
        EACH (pair, DW_PAST_TAPS / 2)
            weigh_pair(tables, at, indexes, DW_SPATIAL_TAPS / 2 + pair, sums);
}

#else

typedef struct weight_tables {
    vu8 each[DW_GRADIENT_TAPS];
} weight_tables;

static __attribute__((noinline)) void prepare_weights(const dw_gradient_weights *weights,
                                                      weight_tables *tables) {
    for (unsigned tap = 0; tap < DW_GRADIENT_TAPS; tap++) {
        int8_t by_set[DW_PIECE] = {0};
        for (unsigned set = 0; set < DW_GRADIENT_SETS; set++)
            by_set[2 * set] = weights->sets[set][tap];
        tables->each[tap] = vu8_load(by_set);
    }
}

DW_INLINE void keep_gradients(place at) {
    (void)at;
}

/* Of signed bytes. */
DW_INLINE vu16 multiply_half(vu8 a, vu8 b, unsigned half) {
#if defined(DW_ISA_NEON)
    return (vu16)(half ? vmull_high_s8((int8x16_t)a, (int8x16_t)b)
                       : vmull_s8(vget_low_s8((int8x16_t)a), vget_low_s8((int8x16_t)b)));
#elif defined(DW_ISA_WASM)
    return (vu16)(half ? wasm_i16x8_extmul_high_i8x16((v128_t)a, (v128_t)b)
                       : wasm_i16x8_extmul_low_i8x16((v128_t)a, (v128_t)b));
#else
    return (vu16)(((vi16)interleave(a, a, half) >> 8) * ((vi16)interleave(b, b, half) >> 8));
#endif
}

DW_INLINE void weigh_tap(const weight_tables *tables, place at, vu8 sets, unsigned tap,
                         vu16 sums[2]) {
    vu8 feature = tap_at(at, tap), weight = shuffle(tables->each[tap], sets);
    EACH (h, 2)
        sums[h] = OPAQUE(sums[h] + multiply_half(feature, weight, h));
}

DW_INLINE void weigh_taps(const weight_tables *tables, place at, vu8 sets, bool with_past,
                          vu16 sums[2]) {
    sums[0] = sums[1] = (vu16){0};
    EACH (tap, DW_SPATIAL_TAPS)
        weigh_tap(tables, at, sets, tap, sums);
    if (with_past)
        EACH (tap, DW_PAST_TAPS)
            weigh_tap(tables, at, sets, DW_SPATIAL_TAPS + tap, sums);
}

#endif
