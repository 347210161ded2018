/* The gradient model's weighted sum, with a set of weights for each lane. The two halves of a sum
 * are those of `interleave`. */
#pragma once

#include "common/codec/native/gradient_window_lanes.h"

DW_INLINE vu8 tap_at(place at, unsigned tap) {
    static const struct {
        int8_t feature, dx, dy;
    } taps[DW_GRADIENT_TAPS] = {
        {GRADIENT_X, -2, -1}, {GRADIENT_Y, -2, -1}, {GRADIENT_X, -1, -1}, {GRADIENT_Y, -1, -1},
        {GRADIENT_X, 0, -1},  {GRADIENT_Y, 0, -1},  {GRADIENT_X, 1, -1},  {GRADIENT_Y, 1, -1},
        {GRADIENT_X, 2, -1},  {GRADIENT_Y, 2, -1},  {GRADIENT_X, -2, 0},  {GRADIENT_Y, -2, 0},
        {GRADIENT_X, -1, 0},  {GRADIENT_Y, -1, 0},  {ROUNDING, 0, -1},    {ROUNDING, -1, 0},
        {PAST_X, 0, -1},      {PAST_X, -1, 0},      {PAST_X, 0, 0},       {PAST_Y, 0, 0},
    };
    return feature_at(at, taps[tap].feature, taps[tap].dx, taps[tap].dy);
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

DW_INLINE void weigh_taps(const weight_tables *tables, place at, vu8 sets, bool with_past,
                          vu16 sums[2]) {
    vu8 indexes[2];
    EACH (h, 2) {
        indexes[h] = interleave(sets + sets, sets + sets + 1, h);
        sums[h] = (vu16)shuffle(tables->offsets, indexes[h]);
    }
    EACH (pair, DW_GRADIENT_TAPS / 2) {
        if (2 * pair >= DW_SPATIAL_TAPS && !with_past)
            break;
        vu8 first = opaque(tap_at(at, 2 * pair)), second = opaque(tap_at(at, 2 * pair + 1));
        EACH (h, 2)
            sums[h] = OPAQUE(sums[h] + multiply_pairs(interleave(first, second, h),
                                                      shuffle(tables->pairs[pair], indexes[h])));
    }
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
            by_set[set] = weights->sets[set][tap];
        tables->each[tap] = vu8_load(by_set);
    }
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

DW_INLINE void weigh_taps(const weight_tables *tables, place at, vu8 sets, bool with_past,
                          vu16 sums[2]) {
    sums[0] = sums[1] = (vu16){0};
    EACH (tap, DW_GRADIENT_TAPS) {
        if (tap >= DW_SPATIAL_TAPS && !with_past)
            break;
        vu8 feature = tap_at(at, tap), weight = shuffle(tables->each[tap], sets);
        EACH (h, 2)
            sums[h] += multiply_half(feature, weight, h);
    }
}

#endif
