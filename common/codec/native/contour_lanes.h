/* The contour model's predictions, contexts and symbols, for a vector of pixels. `steady` is a
 * constant wherever it is passed. */
#pragma once

#include "common/codec/native/contour.h"
#include "common/codec/native/palette.h"
#include "common/codec/native/rans_lanes.h"

enum {
    PITCH = 2 * DW_SKEWED_LANES,
    NEAR = 7,  /* a neighbour further than this from the base is on another surface */
    CLAMP = 3, /* and a nearer one counts for at most this */
};

/* The vector's place in the skewed plane and in the past one. */
typedef struct place {
    const uint8_t *now, *past;
} place;

DW_INLINE vu8 low_at(const uint8_t *at, int dx, int dy) {
    return vu8_load(at + dw_skewed_offset(2, dx, dy));
}

DW_INLINE pairs pairs_at(const uint8_t *at, int dx, int dy) {
    return (pairs){low_at(at, dx, dy), low_at(at + DW_SKEWED_LANES, dx, dy)};
}

DW_INLINE flags looks_empty(pairs levels) {
    return equal_to(levels.high, DW_HOLE_LEVEL >> 8);
}

DW_INLINE vu8 tap_at(place at, unsigned tap) {
    static const struct {
        bool past;
        int dx, dy;
    } taps[DW_CONTOUR_TAPS] = {
        {false, 0, -1},  {false, 1, -1}, {false, -2, 0}, {false, -2, -2}, {false, 2, -1},
        {false, -1, -2}, {true, 0, 0},   {true, 0, 1},   {true, -1, -1},  {true, 1, -1},
    };
    return low_at(taps[tap].past ? at.past : at.now, taps[tap].dx, taps[tap].dy);
}

/* 0 to 14 for differences of NEAR down to -NEAR, and 15 or more for the others. */
DW_INLINE vu8 difference_index(vu8 low, vu8 base) {
    vu8 index = opaque(base + NEAR) - low;
#if !defined(DW_ISA_NEON) && !defined(DW_ISA_WASM) /* where a shuffle gives 0 for any larger one   \
                                                    */
    index = vu8_min(index, vu8_splat(15));
#endif
    return index;
}

/* What a difference adds to a prediction, by its index. Inlined, it is unrolled at great length. */
static __attribute__((noinline)) void fill_terms(int weight, uint8_t terms[16]) {
    for (int index = 0; index < 15; index++)
        terms[index] = weight * DW_CLAMP(NEAR - index, -CLAMP, CLAMP);
    terms[15] = 0;
}

typedef struct model {
    vu8 terms[DW_CONTOUR_TAPS];
    vu8 radius;
    uint8_t *now;
    const uint8_t *past, *busy;
    unsigned lanes;
} model;

DW_INLINE void prepare_model(const dw_layer *layer, model *prepared) {
    prepared->now = layer->skewed;
    prepared->past = layer->past;
    prepared->radius = vu8_splat(layer->radius);
    prepared->lanes = dw_skewed_lanes(layer->shape);
    for (unsigned tap = 0; tap < DW_CONTOUR_TAPS; tap++) {
        /* An aligned variable makes Clang align the stack, and so the vectors that it spills. */
        _Alignas(LANES) uint8_t terms[16];
        fill_terms(layer->weights[0][tap], terms);
        prepared->terms[tap] = load_repeated(terms);
    }
    prepared->busy = layer->busy;
}

DW_INLINE place place_at(const model *prepared, ptrdiff_t offset) {
    return (place){prepared->now + offset, prepared->past + offset};
}

DW_INLINE unsigned lane_of(ptrdiff_t offset) {
    return offset & (PITCH - 1);
}

DW_INLINE vu8 busy_at(const model *prepared, ptrdiff_t offset) {
    return vu8_load(prepared->busy + lane_of(offset));
}

/* The first of four neighbours that has a reading. `*holes` gets a bit for each that has none. */
DW_INLINE pairs find_base(place at, vu8 *holes) {
    pairs candidates[] = {pairs_at(at.now, -1, 0), pairs_at(at.now, 0, -1), pairs_at(at.now, 1, -1),
                          pairs_at(at.past, 0, 0)};
    pairs base = candidates[3];
    *holes = only_where(looks_empty(base), vu8_splat(8));
    EACH_BACKWARDS (i, 3) {
        base = pick_pairs(looks_empty(candidates[i]), base, candidates[i]);
        *holes = add_where(looks_empty(candidates[i]), *holes, 1 << i);
    }
    return base;
}

/* A pixel's residual is (level - anchor) ^ flip. That is 1 for the level nearest the prediction, 0
 * for the second nearest and 2 for the third. */
typedef struct guess {
    pairs anchor;
    vu8 flip;
} guess;

/* How far three neighbours are from the nearest level, in all: 0 to 9. */
DW_INLINE vu8 roughness(place at, vu8 nearest) {
    vu8 neighbours[] = {low_at(at.now, -1, 0), low_at(at.now, 0, -1), low_at(at.now, 1, -1)};
    vu8 sum = {0};
    EACH (i, DW_COUNT(neighbours))
        sum += vu8_min(magnitudes(nearest - neighbours[i]), vu8_splat(3));
    return sum;
}

/* A prediction, in the terms that both kinds of layer start from. */
typedef struct prediction {
    vu8 nearest;  /* the low byte of the nearest level */
    vu8 flip;     /* 255 if the prediction is at or above that level, and 0 if it is below */
    vu8 distance; /* its distance from that level, in 32nds: 0 to 15 */
    vu8 holes;
} prediction;

/* Contexts 1 to 15 are for pixels beside a hole, and 0 is for idle lanes. */
DW_INLINE vu8 fresh_context(place at, prediction made) {
    static const uint8_t by_roughness[16] = {16, 24, 32, 40, 48, 48, 56, 56, 56, 56};
    static const uint8_t by_distance[16] = {0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3};
    vu8 solid = look_up(by_roughness, 16, roughness(at, made.nearest)) +
                look_up(by_distance, 16, made.distance);
    solid = add_where(equal(made.nearest, low_at(at.past, 0, 0)), solid, 4);
    return pick(equal_to(made.holes, 0), solid, made.holes);
}

DW_INLINE flags is_unchanged(place at, int dx, int dy) {
    return equal(low_at(at.now, dx, dy), low_at(at.past, dx, dy));
}

/* A pixel changes when it leaves the dead band around its past level. So what matters most is how
 * near the prediction is to the edge of that band, in half levels. */
DW_INLINE vu8 steady_context(const model *prepared, place at, prediction made) {
    static const uint8_t inside_by_roughness[16] = {32, 37, 42, 47, 52, 52, 57, 57, 57, 57};
    static const uint8_t outside_by_roughness[16] = {92,  98,  104, 110, 116,
                                                     116, 122, 122, 122, 122};
    vu8 away = made.nearest - low_at(at.past, 0, 0), halves = away + away + ~made.flip;
    flags near_band = not_below(prepared->radius + 1, magnitudes(away));
    flags left = is_unchanged(at, -1, 0), above = is_unchanged(at, 0, -1);
    vu8 rough = roughness(at, made.nearest);

    vu8 inside = vu8_sub_saturate((halves ^ signs_of(halves)) + 2, prepared->radius * 2);
    inside = add_where(left & above & is_unchanged(at, 1, -1), inside, 30);
    inside += look_up(inside_by_roughness, 16, rough);
    vu8 outside = pick(left | above, add_where(left & above, vu8_splat(4), 1), made.distance >> 2);
    outside += look_up(outside_by_roughness, 16, rough);
    return pick(equal_to(made.holes, 0), pick(near_band, inside, outside),
                add_where(not_below(vu8_splat(1), magnitudes(away)), made.holes, 16));
}

DW_INLINE guess guess_at(const model *prepared, ptrdiff_t offset, bool steady, vu8 *context) {
    /* The sum is in 32nds of a level, modulo 8 levels. These are by its top four bits. */
    static const uint8_t steps[16] = {0, 1, 1, 2, 2, 3, 3, 4, 252, 253, 253, 254, 254, 255, 255, 0};
    static const uint8_t steps_to_anchor[16] = {2,   0,   3,   1,   4, 2,   5, 3,
                                                254, 252, 255, 253, 0, 254, 1, 255};
    static const uint8_t flips[16] = {255, 0, 255, 0, 255, 0, 255, 0,
                                      255, 0, 255, 0, 255, 0, 255, 0};
    place at = place_at(prepared, offset);
    prediction made;
    pairs base = find_base(at, &made.holes);
    vu8 sums[2] = {0};
    EACH (tap, DW_CONTOUR_TAPS)
        sums[tap % 2] += shuffle(prepared->terms[tap], difference_index(tap_at(at, tap), base.low));
    vu8 sum = sums[0] + sums[1];
    made.nearest = base.low + look_up(steps, 16, sum >> 4);
    made.flip = look_up(flips, 16, sum >> 4);
    made.distance = ~(sum ^ made.flip) & 15;

    *context = busy_at(prepared, offset) &
               (steady ? steady_context(prepared, at, made) : fresh_context(at, made));
    vu8 to_anchor = look_up(steps_to_anchor, 16, sum >> 4);
    return (guess){add_pairs(base, (pairs){to_anchor, signs_of(to_anchor)}), made.flip};
}

DW_INLINE context_range contexts_of(bool steady) {
    return (context_range){0, steady ? 128 : 64};
}

/* ---- Symbols ---- */

/* The symbols, from likely to rare. In a steady layer SAME comes first, and the others move up. */
enum { NEAREST, SECOND, THIRD, HOLE, SAME, ESCAPE };

DW_INLINE pairs hole_level(void) {
    return (pairs){vu8_splat(DW_HOLE_LEVEL & 255), vu8_splat(DW_HOLE_LEVEL >> 8)};
}

DW_INLINE pairs residual_of(const guess *guessed, pairs level) {
    return flipped(subtract_pairs(level, guessed->anchor), guessed->flip);
}

DW_INLINE vu8 symbol_of(pairs residual, bool steady) {
    static const uint8_t by_residual[2][16] = {{SECOND, NEAREST, THIRD, ESCAPE},
                                               {1 + SECOND, 1 + NEAREST, 1 + THIRD, ESCAPE}};
    vu8 small = pick(equal_to(residual.high, 0), residual.low, vu8_splat(3));
    return look_up(by_residual[steady], 16, vu8_min(small, vu8_splat(3)));
}

/* In a steady layer, a symbol that would give the past level again stands for the fourth nearest
 * level instead, whose residual is -1. This is that symbol, or ESCAPE if there is none. */
DW_INLINE vu8 spare_symbol(const guess *guessed, pairs past) {
    return symbol_of(residual_of(guessed, past), true);
}
