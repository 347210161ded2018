/* The dense model's predictions and classes, for a vector of pixels. `bytes`, the size of a sample,
 * is a constant wherever it is passed. */
#pragma once

#include "common/codec/native/dense.h"
#include "common/codec/native/tokens_lanes.h"

enum { NEAR = 127 /* a 16-bit neighbour further than this from the base is left out */ };

typedef struct model {
    vu16 weights[DW_PHASES][DW_MAX_TAPS];
    vu16 weight_sums[DW_PHASES];
    const uint8_t *now, *past, *busy;
    const uint8_t *taps[DW_MAX_TAPS]; /* each one's neighbour of the sheet's first byte */
    unsigned tap_count;
    uint16_t hole;
} model;

static inline void find_taps(const dw_layer *layer, model *prepared) {
    enum { NOW, PAST, GUIDE };
    static const struct {
        int8_t sheet, dx, dy;
    } taps[DW_MAX_TAPS] = {
        {NOW, -2, 0},   {NOW, -3, 0},   {NOW, -2, -1},   {NOW, -1, -1},  {NOW, 0, -1},
        {NOW, 1, -1},   {NOW, 2, -1},   {NOW, -2, -2},   {NOW, -1, -2},  {NOW, 0, -2},
        {NOW, 1, -2},   {NOW, 2, -2},   {PAST, 0, 0},    {PAST, -1, 0},  {PAST, -2, 0},
        {PAST, 0, -1},  {PAST, 0, -2},  {PAST, -1, -1},  {PAST, 1, -1},  {GUIDE, 0, 0},
        {GUIDE, -1, 0}, {GUIDE, -2, 0}, {GUIDE, -1, -1}, {GUIDE, 0, -1}, {GUIDE, 1, -1},
    };
    const uint8_t *sheets[] = {layer->sheet, layer->past, layer->guide};
    prepared->now = layer->sheet;
    prepared->past = layer->past;
    prepared->tap_count = dw_dense_taps(layer);
    prepared->hole = layer->hole;
    for (unsigned i = 0; i < prepared->tap_count; i++)
        prepared->taps[i] =
            sheets[taps[i].sheet] + dw_sheet_offset(layer->shape.bytes, taps[i].dx, taps[i].dy);
    prepared->busy = layer->busy;
}

static inline void prepare_model(const dw_layer *layer, model *prepared) {
    find_taps(layer, prepared);
    for (unsigned phase = 0; phase < DW_PHASES; phase++) {
        prepared->weight_sums[phase] = (vu16){0};
        for (unsigned i = 0; i < prepared->tap_count; i++) {
            prepared->weights[phase][i] = vu16_splat(layer->weights[phase][i]);
            prepared->weight_sums[phase] += prepared->weights[phase][i];
        }
    }
}

/* The left neighbour; for depth, the first of four neighbours that is not a hole. */
DW_INLINE words find_base(const model *prepared, size_t offset, unsigned bytes) {
    const uint8_t *at = prepared->now + offset;
    if (bytes == 1)
        return words_at(at + dw_sheet_offset(bytes, -1, 0), bytes);
    const uint8_t *candidates[] = {at + dw_sheet_offset(bytes, 1, -1),
                                   at + dw_sheet_offset(bytes, 0, -1),
                                   at + dw_sheet_offset(bytes, -1, 0)};
    words base = words_at(prepared->past + offset, bytes);
    EACH (i, DW_COUNT(candidates))
        EACH (h, 2) {
            vu16 candidate = words_at(candidates[i], bytes).half[h];
            base.half[h] = DW_SELECT(candidate == prepared->hole, base.half[h], candidate);
        }
    return base;
}

DW_INLINE vu16 is_near(vu16 difference) {
    return (vu16)(difference + NEAR <= 2 * NEAR);
}

DW_INLINE vu16 difference_from(vu16 base, vu16 neighbour, unsigned bytes) {
    vu16 difference = neighbour - base;
    return bytes == 1 ? difference : difference & is_near(difference);
}

DW_INLINE words predict(const model *prepared, uint32_t column, unsigned lane, unsigned bytes) {
    size_t offset = column * dw_sheet_pitch(bytes) + lane;
    unsigned phase = column % 2 * 2;
    words base = find_base(prepared, offset, bytes), sum;
    /* No byte is left out, so their base can be taken off once for all taps. */
    EACH (h, 2) {
        sum.half[h] = vu16_splat(DW_DENSE_UNIT / 2);
        if (bytes == 1)
            sum.half[h] -= base.half[h] * prepared->weight_sums[phase + h];
    }
    for (unsigned i = 0; i < prepared->tap_count; i++) {
        words tap = words_at(prepared->taps[i] + offset, bytes);
        EACH (h, 2) {
            vu16 term = bytes == 1 ? tap.half[h] : difference_from(base.half[h], tap.half[h], 2);
            sum.half[h] += term * prepared->weights[phase + h][i];
        }
    }
    _Static_assert(DW_DENSE_UNIT == 1 << 6, "the shift below divides by the unit");
    EACH (h, 2) {
        vi16 predicted = (vi16)(base.half[h] + (vu16)((vi16)sum.half[h] >> 6));
        if (bytes == 1)
            predicted = vi16_min(vi16_max(predicted, (vi16){0}), vi16_splat(255));
        base.half[h] = (vu16)predicted;
    }
    return base;
}

DW_INLINE vu8 token_at(const uint8_t *at, int dx, int dy) {
    return vu8_load(at + dw_sheet_offset(1, dx, dy));
}

/* `class`, or `first` if one of the two tokens is `special` and the next class if both are. */
DW_INLINE vu8 class_beside(vu8 left, vu8 above, uint8_t special, uint8_t first, vu8 class) {
    flags a = equal_to(left, special), b = equal_to(above, special);
    return add_where(a & b, pick(a | b, vu8_splat(first), class), 1);
}

/* `at` is the vector's place in the sheet of tokens. */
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
