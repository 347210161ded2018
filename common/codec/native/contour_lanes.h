/* The contour model's predictions and contexts, for a vector of pixels. */
#pragma once

#include "common/codec/native/contour.h"
#include "common/codec/native/palette.h"
#include "common/codec/native/rans_lanes.h"

enum {
    PITCH = 2 * DW_SHEET_LANES,
    NEAR = 7,  /* a neighbour further than this from the base is on another surface */
    CLAMP = 4, /* and a nearer one counts for at most this */
};

/* The vector's place in the sheet and in the past one. */
typedef struct place {
    const uint8_t *now, *past;
} place;

DW_INLINE vu8 low_at(const uint8_t *at, int dx, int dy) {
    return vu8_load(at + dw_sheet_offset(2, dx, dy));
}

DW_INLINE pairs pairs_at(const uint8_t *at, int dx, int dy) {
    return (pairs){low_at(at, dx, dy), low_at(at + DW_SHEET_LANES, dx, dy)};
}

DW_INLINE flags looks_empty(pairs levels) {
    return equal_to(levels.high, DW_HOLE_LEVEL >> 8);
}

DW_INLINE vu8 tap_at(place at, unsigned tap) {
    static const struct {
        bool past;
        int dx, dy;
    } taps[DW_CONTOUR_TAPS] = {
        {false, 0, -1},  {false, 1, -1}, {false, -2, 0}, {false, -2, -1}, {false, 2, -1},
        {false, -1, -2}, {true, 0, 0},   {true, 0, 1},   {true, -1, -1},  {true, 1, -1},
    };
    return low_at(taps[tap].past ? at.past : at.now, taps[tap].dx, taps[tap].dy);
}

/* 0 to 14 for differences of -NEAR to NEAR, and 15 for the others. */
DW_INLINE vu8 difference_index(vu8 low, vu8 base) {
    return vu8_min(low - (base - NEAR), vu8_splat(15));
}

/* What a difference adds to a prediction, by its index. */
static inline void fill_terms(int weight, uint8_t terms[16]) {
    for (int index = 0; index < 15; index++)
        terms[index] = weight * DW_CLAMP(index - NEAR, -CLAMP, CLAMP);
    terms[15] = 0;
}

typedef struct model {
    vu8 terms[DW_CONTOUR_TAPS];
    uint8_t busy[DW_SHEET_LANES];
} model;

static inline void prepare_model(const dw_layer *layer, model *prepared) {
    for (unsigned tap = 0; tap < DW_CONTOUR_TAPS; tap++) {
        uint8_t terms[16];
        fill_terms(layer->weights[0][tap], terms);
        prepared->terms[tap] = load_repeated(terms);
    }
    dw_mark_busy_lanes(layer->shape, prepared->busy);
}

/* The first of four neighbours that has a reading. `*holes` gets a bit for each that has none. */
DW_INLINE pairs find_base(place at, vu8 *holes) {
    pairs candidates[] = {pairs_at(at.now, -1, 0), pairs_at(at.now, 0, -1), pairs_at(at.now, 1, -1),
                          pairs_at(at.past, 0, 0)};
    pairs base = candidates[3];
    *holes = only_where(looks_empty(base), vu8_splat(8));
    UNROLLED for (unsigned i = 3; i-- > 0;) {
        base = pick_pairs(looks_empty(candidates[i]), base, candidates[i]);
        *holes = add_where(looks_empty(candidates[i]), *holes, 1 << i);
    }
    return base;
}

/* The prediction lies between `above` and the level below it. A pixel's residual is
 * (level - above) ^ flip, which is 0 for the nearer of those two and -1 for the other. */
typedef struct guess {
    pairs above;
    vu8 flip;
    vu8 context;
} guess;

/* How far some neighbours are from the likeliest level, in all. */
DW_INLINE vu8 roughness(place at, vu8 likeliest, bool with_past) {
    vu8 neighbours[] = {low_at(at.now, -1, 0), low_at(at.now, 0, -1), low_at(at.now, 1, -1),
                        low_at(at.past, 0, 0)};
    vu8 sum = {0};
    UNROLLED for (unsigned i = 0; i < 3U + with_past; i++) sum +=
        vu8_min(magnitudes(neighbours[i] - likeliest), vu8_splat(3));
    return sum;
}

/* `doubt` is the prediction's distance from the likeliest level, 0 to 15. */
DW_INLINE vu8 fresh_context(place at, const guess *made, vu8 doubt, vu8 holes) {
    static const uint8_t by_roughness[16] = {16, 24, 32, 40, 48, 48, 56, 56, 56, 56, 56, 56, 56};
    static const uint8_t by_doubt[16] = {0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7};
    vu8 rough = roughness(at, made->above.low + made->flip, true);
    vu8 solid = look_up(by_roughness, 16, rough) + look_up(by_doubt, 16, doubt);
    return pick(equal_to(holes, 0), solid, holes);
}

DW_INLINE flags is_unchanged(place at, int dx, int dy) {
    return equal(low_at(at.now, dx, dy), low_at(at.past, dx, dy));
}

DW_INLINE vu8 steady_context(place at, const guess *made, vu8 doubt, vu8 holes) {
    static const uint8_t by_past[16] = {32, 48, 64, 80, 96, 112};
    vu8 unchanged = only_where(is_unchanged(at, -1, 0), vu8_splat(1));
    unchanged = add_where(is_unchanged(at, 0, -1), unchanged, 1);
    unchanged = add_where(is_unchanged(at, 1, -1), unchanged, 1);

    vu8 past = (low_at(at.past, 0, 0) - made->above.low) ^ made->flip;
    vu8 rough = roughness(at, made->above.low + made->flip, false);
    vu8 solid = look_up(by_past, 16, vu8_min(past + 2, vu8_splat(5))) + (doubt & 8) + unchanged;
    solid = add_where(not_below(rough, vu8_splat(2)), solid, 4);
    return pick(equal_to(holes, 0), solid, add_where(equal_to(unchanged, 3), holes, 16));
}

DW_INLINE guess guess_at(const model *prepared, place at, flags busy, bool steady) {
    /* The sum is in 32nds of a level, modulo 8 levels. These are by its top four bits. */
    static const uint8_t steps_to_above[16] = {1,   1,   2,   2,   3,   3,   4, 4,
                                               253, 253, 254, 254, 255, 255, 0, 0};
    static const uint8_t flips[16] = {255, 0, 255, 0, 255, 0, 255, 0,
                                      255, 0, 255, 0, 255, 0, 255, 0};
    vu8 holes, sum = {0};
    pairs base = find_base(at, &holes);
    UNROLLED for (unsigned tap = 0; tap < DW_CONTOUR_TAPS; tap++) sum +=
        shuffle(prepared->terms[tap], difference_index(tap_at(at, tap), base.low));

    vu8 steps = look_up(steps_to_above, 16, sum >> 4);
    guess made = {add_pairs(base, (pairs){steps, signs_of(steps)}), look_up(flips, 16, sum >> 4)};
    vu8 doubt = ~(sum ^ made.flip) & 15;
    made.context = only_where(busy, steady ? steady_context(at, &made, doubt, holes)
                                           : fresh_context(at, &made, doubt, holes));
    return made;
}

DW_INLINE context_range contexts_of(bool steady) {
    return (context_range){0, steady ? 128 : 64};
}
