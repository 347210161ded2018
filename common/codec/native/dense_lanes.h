/* The dense model's predictions and classes, for a vector of pixels. `bytes`, the size of a sample,
 * is a constant wherever it is passed. */
#pragma once

#include "common/codec/native/dense.h"
#include "common/codec/native/tokens_lanes.h"
#include "common/codec/native/weighing_lanes.h"

enum {
    NEAR = 127, /* a 16-bit neighbour further than this from the base is left out */
    OWN_TAPS = DW_MAX_TAPS - DW_GUIDE_TAPS,
    /* Taps are weighed in pairs. The first has no partner. */
    OWN_PAIRS = DW_DIVIDE_UP(OWN_TAPS, 2),
    ALL_PAIRS = DW_DIVIDE_UP(DW_MAX_TAPS, 2),
};

/* ---- Predictions ---- */

/* The weights of the even columns or of the odd ones. A pair whose products could overflow is
 * weighed in two rounds, a tap in each. */
typedef struct column_weights {
    weight_pair pairs[2][ALL_PAIRS];
    vu16 total;
    unsigned rounds;
} column_weights;

typedef struct model {
    column_weights weights[2];
    pairs hole;
    uint8_t *now;
    const uint8_t *past, *guide, *busy;
} model;

static void prepare_weights(const int8_t phases[2][DW_MAX_TAPS], column_weights *prepared) {
    static const int8_t none[2] = {0};
    prepared->total = (vu16){0};
    prepared->rounds = 1;
    for (unsigned pair = 0; pair < ALL_PAIRS; pair++) {
        int8_t first[2], second[2];
        bool apart = false;
        for (unsigned odd = 0; odd < 2; odd++) {
            first[odd] = pair > 0 ? phases[odd][2 * pair - 1] : 0;
            second[odd] = phases[odd][2 * pair];
            apart |= __builtin_abs(first[odd] + second[odd]) > INT16_MAX / UINT8_MAX;
        }
        prepared->pairs[0][pair] = weight_pair_of(first, apart ? none : second);
        prepared->pairs[1][pair] = weight_pair_of(none, apart ? second : none);
        prepared->rounds = apart ? 2 : prepared->rounds;
        prepared->total += in_turn(first[0] + second[0], first[1] + second[1]);
    }
}

DW_INLINE void find_skewed_planes(const dw_layer *layer, model *prepared) {
    prepared->hole = (pairs){vu8_splat(layer->hole), vu8_splat(layer->hole >> 8)};
    prepared->now = layer->skewed;
    prepared->past = layer->past;
    prepared->guide = layer->guide;
    prepared->busy = layer->busy;
}

DW_INLINE void prepare_model(const dw_layer *layer, model *prepared) {
    find_skewed_planes(layer, prepared);
    for (unsigned odd = 0; odd < 2; odd++)
        prepare_weights(layer->weights + 2 * odd, &prepared->weights[odd]);
}

DW_INLINE pairs pairs_at(const uint8_t *at, unsigned bytes) {
    return (pairs){vu8_load(at), bytes == 2 ? vu8_load(at + DW_SKEWED_LANES) : (vu8){0}};
}

DW_INLINE pairs tap_at(const model *prepared, size_t offset, unsigned tap, unsigned bytes) {
    enum { NOW, PAST, GUIDE };
    static const struct {
        int8_t skewed, dx, dy;
    } taps[DW_MAX_TAPS] = {
        {NOW, -2, 0},   {NOW, -3, 0},   {NOW, -2, -1},   {NOW, -1, -1},  {NOW, 0, -1},
        {NOW, 1, -1},   {NOW, 2, -1},   {NOW, -2, -2},   {NOW, -1, -2},  {NOW, 0, -2},
        {NOW, 1, -2},   {NOW, 2, -2},   {PAST, 0, 0},    {PAST, -1, 0},  {PAST, -2, 0},
        {PAST, 0, -1},  {PAST, 0, -2},  {PAST, -1, -1},  {PAST, 1, -1},  {GUIDE, 0, 0},
        {GUIDE, -1, 0}, {GUIDE, -2, 0}, {GUIDE, -1, -1}, {GUIDE, 0, -1}, {GUIDE, 1, -1},
    };
    const uint8_t *skewed = taps[tap].skewed == NOW    ? prepared->now
                            : taps[tap].skewed == PAST ? prepared->past
                                                       : prepared->guide;
    return pairs_at(skewed + offset + dw_skewed_offset(bytes, taps[tap].dx, taps[tap].dy), bytes);
}

/* The left neighbour; for depth, the first of four neighbours that is not a hole. */
DW_INLINE pairs find_base(const model *prepared, size_t offset, unsigned bytes) {
    const uint8_t *at = prepared->now + offset;
    if (bytes == 1)
        return pairs_at(at + dw_skewed_offset(bytes, -1, 0), bytes);
    const uint8_t *candidates[] = {at + dw_skewed_offset(bytes, 1, -1),
                                   at + dw_skewed_offset(bytes, 0, -1),
                                   at + dw_skewed_offset(bytes, -1, 0)};
    pairs base = pairs_at(prepared->past + offset, bytes);
    EACH (i, DW_COUNT(candidates)) {
        pairs candidate = pairs_at(candidates[i], bytes);
        base = pick_pairs(equal_pairs(candidate, prepared->hole), base, candidate);
    }
    return base;
}

/* A sample's term is a byte, which exceeds the base's term by the difference between the two. For
 * colour that is the sample itself. For depth it counts from this, the least that is near. */
DW_INLINE pairs least_near(pairs base) {
    return subtract_pairs(base, (pairs){vu8_splat(NEAR)});
}

DW_INLINE flags is_near(pairs least, pairs sample) {
    vu8 high = add_where(~not_below(sample.low, least.low), least.high, 1);
    return equal(high, sample.high) & ~equal_to(sample.low - least.low, 2 * NEAR + 1);
}

DW_INLINE vu8 term_of(pairs least, pairs sample, unsigned bytes) {
    return bytes == 1 ? sample.low
                      : pick(is_near(least, sample), sample.low - least.low, vu8_splat(NEAR));
}

DW_INLINE vu8 term_of_base(pairs base, unsigned bytes) {
    return bytes == 1 ? base.low : vu8_splat(NEAR);
}

DW_INLINE void weigh_pair(const model *prepared, size_t offset, pairs least, unsigned pair,
                          const weight_pair *weights, unsigned bytes, vu16 sums[2]) {
    vu8 terms[2] = {0};
    EACH (i, 2)
        if (2 * pair + i > 0)
            terms[i] = term_of(least, tap_at(prepared, offset, 2 * pair + i - 1, bytes), bytes);
    EACH (i, 2)
        terms[i] = opaque(terms[i]); /* or each is loaded twice */
    weigh(sums, terms, weights + pair);
}

DW_INLINE pairs predict(const model *prepared, uint32_t column, unsigned lane, unsigned bytes) {
    size_t offset = column * dw_skewed_pitch(bytes) + lane;
    const column_weights *weights = &prepared->weights[column % 2];
    pairs base = find_base(prepared, offset, bytes), least = least_near(base);
    vu16 sums[2];
    EACH (h, 2)
        sums[h] = DW_DENSE_UNIT / 2 -
                  (half_of(term_of_base(base, bytes), h) - TERM_OFFSET) * weights->total;
    unsigned round = 0;
    do {
        HIDE(offset); /* or every term is made before the loop, and spilt */
        EACH (pair, OWN_PAIRS)
            weigh_pair(prepared, offset, least, pair, weights->pairs[round], bytes, sums);
        if (bytes == 1 && prepared->guide)
            EACH (i, ALL_PAIRS - OWN_PAIRS)
                weigh_pair(prepared, offset, least, OWN_PAIRS + i, weights->pairs[round], 1, sums);
    } while (++round < weights->rounds);

    _Static_assert(DW_DENSE_UNIT == 1 << 6, "the shift below divides by the unit");
    vi16 whole[2], low[2], high[2];
    EACH (h, 2) {
        whole[h] = (vi16)((vu16)interleave(base.low, base.high, h) + (vu16)((vi16)sums[h] >> 6));
        low[h] = whole[h] & 255;
        high[h] = (vi16)((vu16)whole[h] >> 8);
    }
    return bytes == 1 ? (pairs){clamped_bytes(whole)}
                      : (pairs){clamped_bytes(low), clamped_bytes(high)};
}

/* ---- Classes ---- */

DW_INLINE vu8 token_at(const uint8_t *at, int dx, int dy) {
    return vu8_load(at + dw_skewed_offset(1, dx, dy));
}

/* `class`, or `first` if one of the two tokens is `special` and the next class if both are. */
DW_INLINE vu8 class_beside(vu8 left, vu8 above, uint8_t special, uint8_t first, vu8 class) {
    flags a = equal_to(left, special), b = equal_to(above, special);
    return add_where(a & b, pick(a | b, vu8_splat(first), class), 1);
}

/* `at` is the vector's place in the skewed plane of tokens. */
DW_INLINE vu8 class_at(const uint8_t *at, vu8 busy) {
    enum { BESIDE_SAME = 12, BESIDE_HOLE = 14 };
    static const uint8_t by_size[64] = {
        0,  1,  2,  3,  3,  4,  4,  5,  5,  5,  6,  6,  6,  7,  7,  7,  7,  8,  8,  8,  8,  8,
        9,  9,  9,  9,  9,  9,  9,  10, 10, 10, 10, 10, 10, 10, 10, 10, 11, 11, 11, 11, 11, 11,
        11, 11, 11, 11, 11, 11, 11, 11, 11, 11, 11, 11, 11, 11, 11, 11, 11, 11, 11, 11};
    vu8 left = token_at(at, -1, 0), above = token_at(at, 0, -1);
    vu8 closer = left + above + token_at(at, -1, -1) + token_at(at, 1, -1) + token_at(at, -2, 0);
    vu8 further = vu8_average(token_at(at, -2, -1) + token_at(at, 2, -1) + token_at(at, -1, -2) +
                                  token_at(at, 0, -2) + token_at(at, 1, -2),
                              token_at(at, -3, 0) + token_at(at, -4, 0) + token_at(at, -2, -2) +
                                  token_at(at, 0, -2) + token_at(at, 2, -2));
    vu8 class = look_up(by_size, 64, vu8_add_saturate(closer, further) >> 2);
    class = class_beside(left, above, DW_TOKEN_SAME, BESIDE_SAME, class);
    return class_beside(left, above, DW_TOKEN_HOLE, BESIDE_HOLE, class) & busy;
}
