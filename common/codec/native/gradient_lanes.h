/* The gradient model's predictions, contexts and features, for a vector of pixels. `mode` is
 * never DW_GRADIENT_RENDERED here. */
#pragma once

#include "common/codec/native/gradient_weights_lanes.h"

enum {
    LONG_RUN = 5, /* a run of repeats this long makes the next pixel likely to be one too */
    LONGEST_RUN = 15,
    HOLE_SYMBOL = 4,
    ESCAPE_SYMBOL = 5,
};

typedef struct model {
    weight_tables weights;
    pairs hole;
    vu8 least_step;
    bool uses_past;
} model;

DW_INLINE void prepare_model(const dw_gradient_layer *layer, model *prepared) {
    prepare_weights(layer->weights, &prepared->weights);
    prepared->hole = (pairs){vu8_splat(layer->shape.hole), vu8_splat(layer->shape.hole >> 8)};
    prepared->uses_past = false;
    for (unsigned set = 0; set < DW_GRADIENT_SETS; set++)
        prepared->uses_past |= dw_gradient_set_uses_past(layer->weights->sets[set]);
    prepared->least_step = vu8_splat(layer->mode == DW_GRADIENT_RENDERED ? LONG_RUN - 1 : 0);
}

/* Features keep a flag as 255 or 0. */
DW_INLINE vu8 flag_bytes(flags which) {
    return only_where(which, vu8_splat(UINT8_MAX));
}

DW_INLINE flags flags_in(vu8 bytes) {
#if defined(DW_ISA_AVX512)
    return equal_to(bytes, UINT8_MAX);
#else
    return bytes;
#endif
}

/* For bytes below 128, which every processor compares in one instruction. */
DW_INLINE flags exceeds(vu8 a, vu8 b) {
#if defined(DW_ISA_AVX512)
    return ~not_below(b, a);
#elif defined(DW_ISA_AVX2) && !defined(__clang__)
    /* GCC 12 takes two instructions to compare with a constant. */
    __asm__("vpcmpgtb %2, %1, %0" : "=x"(a) : "x"(a), "xm"(b));
    return a;
#else
    return (flags)COMPARED((vi8)a > (vi8)b);
#endif
}

DW_INLINE flags reaches(vu8 small, uint8_t least) {
    return exceeds(small, vu8_splat(least - 1));
}

DW_INLINE vu8 at_most(vu8 bytes, uint8_t most) {
    return vu8_min(bytes, vu8_splat(most));
}

DW_INLINE pairs pairs_in(const uint8_t *column, size_t lane) {
    return (pairs){vu8_load(column + lane), vu8_load(column + DW_GROUP + lane)};
}

/* All that is known of the pixels before their symbols. */
typedef struct guess {
    pairs base, past;
    /* A pixel's residual is (level - upper) ^ flip, where `upper` is the first level above the
     * prediction. It is 0 for the nearest level, -1 for the second nearest and 1 for the third. */
    pairs upper;
    vu8 flip;
    vu8 distance; /* from the prediction to the nearest level, in 64ths */
    vu8 scale, grade, limit, set, busy, least_step;
    flags copies, expects_hole;
} guess;

DW_INLINE pairs residual_of(const guess *guessed, pairs level) {
    pairs from_upper = subtract_pairs(level, guessed->upper);
    return (pairs){from_upper.low ^ guessed->flip, from_upper.high ^ guessed->flip};
}

/* A residual's place in the order of nearness, or 255 if that is more. */
DW_INLINE vu8 rank_of(pairs residual) {
    vu8 signs = signs_of(residual.low);
    return ((residual.low + residual.low) ^ signs) | flag_bytes(~equal(signs, residual.high));
}

/* ---- Predictions ---- */

DW_INLINE void find_scale(place at, guess *made) {
    static const uint8_t fine_grades[16] = {0, 1, 2, 2, 3, 4, 5, 5, 6, 6, 7, 7, 7, 8, 8, 8};
    static const uint8_t coarse_grades[16] = {0, 0, 1, 2, 3, 4, 5, 6, 6, 7, 7, 7, 7, 7, 7, 7};
    static const uint8_t margins[16] = {4, 4, 4, 4, 4, 4, 4, 4, 4, 6, 8, 12, 16, 24, 48, 127};
    vu8 left = feature_at(at, ERROR, -1, 0);
    vu8 errors = vu8_average(vu8_average(left, feature_at(at, ERROR, 0, -1)),
                             vu8_average(left, feature_at(at, ERROR, 1, -1)));
    vu8 scales = vu8_average(feature_at(at, SCALE, -1, 0), feature_at(at, SCALE, 1, -1));
    made->scale = vu8_average(errors, scales) & made->busy;
    made->grade = look_up(fine_grades, 16, at_most(made->scale, 31) >> 1) +
                  look_up(coarse_grades, 16, made->scale >> 4);

    vu8 slope = feature_at(at, SLOPE, -1, 0), slope_above = feature_at(at, SLOPE, 0, -1);
    vu8 limit = vu8_average(slope, slope_above) + look_up(margins, 16, made->grade);
    made->limit = at_most(vu8_add_saturate(slope + slope_above, limit), INT8_MAX);
}

/* A difference of low bytes, or 0 across an edge. */
DW_INLINE vu8 within_limit(const guess *guessed, vu8 difference) {
    return only_where(not_below(guessed->limit, magnitudes(difference)), difference);
}

DW_INLINE void set_past_features(place at, const guess *guessed) {
    vu8 past = guessed->past.low;
    vu8 x = within_limit(guessed, past - feature_at(at, PAST_LOW, -1, 0));
    vu8 y = within_limit(guessed, past - feature_at(at, PAST_LOW, 0, -1));
    set_feature(at, PAST_LOW, past);
    set_feature(at, PAST_X, (x & guessed->busy) ^ FEATURE_ZERO);
    set_feature(at, PAST_Y, y ^ FEATURE_ZERO);
}

/* What the nearest neighbours are like. */
typedef struct neighbours { // NOLINT(clang-analyzer-optin.performance.Padding): kept in registers
    flags left_hole, above_hole, right_hole;
    vu8 row_run, column_run;
    vu8 repeats; /* 2 if the row run is not 0, and 1 more if the column run is not */
    flags copies_left, copies_above;
} neighbours;

DW_INLINE neighbours look_around(place at, dw_gradient_mode mode) {
    neighbours near = {flags_in(feature_at(at, HOLE, -1, 0)), flags_in(feature_at(at, HOLE, 0, -1)),
                       flags_in(feature_at(at, HOLE, 1, -1)), feature_at(at, ROW_RUN, -1, 0),
                       feature_at(at, COLUMN_RUN, 0, -1)};
    vu8 row = near.row_run, column = near.column_run;
    if (mode == DW_GRADIENT_WARPED) {
        flags row_is_longer = exceeds(row, column);
        near.copies_left = reaches(column, LONG_RUN) & ~row_is_longer;
        near.copies_above = reaches(row, LONG_RUN) & row_is_longer;
        row = at_most(row, 1);
        column = at_most(column, 1);
    }
    near.repeats = row + row + column;
    return near;
}

DW_INLINE pairs find_base(place at, const neighbours *near) {
    pairs base = {feature_at(at, BASE_LOW, -1, 0), feature_at(at, BASE_HIGH, -1, 0)};
    base = pick_pairs(near->left_hole & ~near->right_hole, level_at(at, 1, -1), base);
    return pick_pairs((near->left_hole | near->copies_above) & ~near->above_hole,
                      level_at(at, 0, -1), base);
}

DW_INLINE vu8 choose_set(const neighbours *near, vu8 grade) {
    static const uint8_t by_grade[16] = {0, 0, 0, 0, 0, 0, 0, 4, 4, 4, 5, 5, 5, 5, 5, 5};
    vu8 set = vu8_max(look_up(by_grade, 16, grade), near->repeats);
    set = pick(near->above_hole, vu8_splat(DW_SET_BELOW_HOLE), set);
    return set | only_where(near->left_hole, vu8_splat(DW_SET_AFTER_HOLE));
}

DW_INLINE void predict(const model *prepared, place at, guess *made) {
    _Static_assert(DW_GRADIENT_UNIT == 1 << 6, "the shift below divides by the unit");
    vu16 sums[2];
    weigh_taps(&prepared->weights, at, made->set, prepared->uses_past, sums);
    vi16 wholes[2], fractions[2];
    EACH (h, 2) {
        wholes[h] = ((vi16)sums[h] >> 6) + (1 + 128);
        fractions[h] = (vi16)sums[h] & 63;
    }
    vu8 rise = pick(made->copies, vu8_splat(1), clamped_bytes(wholes) ^ 128);
    vu8 fraction = only_where(~made->copies, clamped_bytes(fractions));
    made->upper = add_pairs(made->base, (pairs){rise, signs_of(rise)});
    made->flip = flag_bytes(exceeds(vu8_splat(32), fraction));
    made->distance = vu8_min(fraction, fraction ^ 63);
}

/* ---- Contexts. Number 0 is for idle lanes. ---- */

/* 32 to 126; or to 114 in a warped layer, where two short runs seldom meet on a rough surface. */
DW_INLINE vu8 surface_context(const neighbours *near, const guess *guessed, dw_gradient_mode mode) {
    static const uint8_t by_grade[2][16] = {
        {32, 32, 32, 36, 40, 44, 48, 52, 56, 60, 61, 62, 63, 64, 65, 66},
        {47, 51, 51, 55, 55, 59, 59, 63, 63}};
    static const uint8_t by_repeats[16] = {0, 20, 40, 60};
    static const uint8_t on_terrace[16] = {0, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 3, 3, 3, 3};
    flags fine = exceeds(vu8_splat(9), guessed->grade);
    vu8 first =
        pick(fine & reaches(near->repeats, 1),
             look_up(by_grade[1], 16, guessed->grade) + look_up(by_repeats, 16, near->repeats),
             look_up(by_grade[0], 16, guessed->grade));
    if (mode == DW_GRADIENT_WARPED)
        first = at_most(first, 111);
    vu8 half = guessed->distance >> 1;
    return first + only_where(fine, pick(equal_to(near->repeats, 3), look_up(on_terrace, 16, half),
                                         half >> 2));
}

/* 115 to 126. */
DW_INLINE vu8 copy_context(const neighbours *near, const guess *guessed) {
    static const uint8_t by_run[16] = {
        [LONG_RUN] = 115, 115, 119, 119, 119, 119, 123, 123, 123, 123, 123};
    vu8 context = look_up(by_run, 16, vu8_max(near->row_run, near->column_run));
    return add_where(equal_to(near->repeats, 3), add_where(reaches(guessed->grade, 8), context, 2),
                     1);
}

DW_INLINE vu8 unchanged_neighbours(place at, const neighbours *near) {
    return near->row_run + near->column_run + feature_at(at, COLUMN_RUN, 1, -1);
}

/* 32 to 127. A level changes most readily at the edge of a terrace. */
DW_INLINE vu8 steady_context(place at, vu8 unchanged, const guess *guessed) {
    static const uint8_t by_unchanged[16] = {32, 56, 80, 104}, by_rank[16] = {0, 6, 12, 18};
    static const uint8_t by_alike[16] = {4, 4, 2, 0};
    const vu8 past = guessed->past.low;
    vu8 alike = only_where(equal(past, feature_at(at, LOW, -1, 0)), vu8_splat(1));
    alike = add_where(equal(past, feature_at(at, LOW, 0, -1)), alike, 1);
    alike = add_where(equal(past, feature_at(at, LOW, 1, -1)), alike, 1);
    vu8 rank = at_most(rank_of(residual_of(guessed, guessed->past)), 3);
    vu8 context = look_up(by_unchanged, 16, unchanged) + look_up(by_rank, 16, rank) +
                  look_up(by_alike, 16, alike);
    return add_where(reaches(guessed->distance, 12), context, 1);
}

/* Those below 32 are for pixels beside a hole. */
DW_INLINE vu8 context_of(const model *prepared, place at, const neighbours *near,
                         const guess *guessed, dw_gradient_mode mode) {
    flags beside_hole = near->left_hole | near->above_hole | near->right_hole;
    vu8 holes = (feature_at(at, HOLE, -1, 0) & 1) | (feature_at(at, HOLE, 0, -1) & 2) |
                (feature_at(at, HOLE, 1, -1) & 4);
    if (mode == DW_GRADIENT_WARPED) {
        vu8 of_copy = add_where(near->copies_left, vu8_splat(16), 8);
        flags copies = near->copies_left | near->copies_above;
        return pick(
            beside_hole, holes | pick(copies, of_copy, feature_at(at, HOLE, -1, -1) & 8),
            pick(copies, copy_context(near, guessed), surface_context(near, guessed, mode)));
    }
    holes = add_where(equal_pairs(guessed->past, prepared->hole), holes, 16);
    if (mode == DW_GRADIENT_PLAIN)
        return pick(beside_hole, add_where(reaches(guessed->grade, 8), holes, 8),
                    surface_context(near, guessed, mode));
    vu8 unchanged = unchanged_neighbours(at, near);
    return pick(beside_hole, add_where(reaches(unchanged, 2), holes, 8),
                steady_context(at, unchanged, guessed));
}

/* Fills in the guess, and returns the context. `past` and `busy` are the column's. Without
 * `wants_past`, the past's gradients are not kept. */
DW_INLINE vu8 guess_at(const model *prepared, place at, const uint8_t *past, const uint8_t *busy,
                       bool wants_past, dw_gradient_mode mode, guess *made) {
    made->busy = vu8_load(busy + at.lane);
    made->least_step = prepared->least_step;
    made->past = pairs_in(past, at.lane);
    find_scale(at, made);
    if (wants_past)
        set_past_features(at, made);
    const neighbours near = look_around(at, mode);
    made->copies = near.copies_left | near.copies_above;
    made->expects_hole =
        ((near.left_hole | near.copies_above) & (near.above_hole | near.copies_left)) |
        ~flags_in(made->busy);
    made->copies &= ~made->expects_hole;
    made->base = find_base(at, &near);
    made->set = choose_set(&near, made->grade);
    predict(prepared, at, made);
    return context_of(prepared, at, &near, made, mode) & made->busy;
}

/* The class of an escape. */
DW_INLINE vu8 class_of(place at, const guess *guessed) {
    flags adrift = flags_in(feature_at(at, HOLE, -1, 0) & feature_at(at, HOLE, 0, -1));
    return pick(adrift, (feature_at(at, HOLE, 1, -1) & 1) + 14,
                vu8_sub_saturate(guessed->grade, vu8_splat(2)));
}

/* ---- Features, once the pixels are known ---- */

/* In 32nds of a level while it is small, and then 24 for each doubling. */
DW_INLINE vu8 error_of(const guess *guessed, vu8 rank) {
    static const uint8_t small[16] = {0,  32, 32, 54, 58, 69, 71,  79,
                                      81, 87, 88, 93, 95, 99, 100, 103};
    static const uint8_t large[16] = {0,   118, 136, 147, 156, 163, 169, 174,
                                      178, 182, 185, 189, 192, 194, 197, 199};
    vu8 whole = vu8_max(look_up(small, 16, at_most(rank, 15)), look_up(large, 16, rank >> 4));
    vu8 part = only_where(not_below(vu8_splat(2), rank), guessed->distance >> 1);
    vu8 nearer = flag_bytes(equal_to(rank, 1));
    return whole + ((part ^ nearer) - nearer);
}

/* The error in eighths of a level, and at most half a level. */
DW_INLINE vu8 rounding_of(const guess *guessed, pairs residual, vu8 rank) {
    vu8 size = pick(equal_to(rank, 0), (guessed->distance + 4) >> 3, vu8_splat(4));
    vu8 negative = signs_of(residual.high) ^ guessed->flip;
    return (size ^ negative) - negative;
}

/* A repeat is better evidence after a steep step, where it is less likely to be chance. */
DW_INLINE vu8 longer_run(vu8 run, vu8 step) {
    return at_most(vu8_max(run, vu8_splat(1)) + step, LONGEST_RUN);
}

DW_INLINE vu8 step_of(const guess *guessed, vu8 difference) {
    return vu8_max(at_most(magnitudes(difference), 3), guessed->least_step) & guessed->busy;
}

/* Sets the runs, and makes a repeated pixel look like the one that it repeats. */
DW_INLINE void follow_repeats(place at, const guess *guessed, pairs level, flags like_left,
                              flags like_above, vu8 gradients[2], vu8 *error) {
    vu8 row = feature_at(at, ROW_RUN, -1, 0), column = feature_at(at, COLUMN_RUN, 0, -1);
    vu8 steps[] = {level.low - feature_at(at, LOW, -1, 0), level.low - feature_at(at, LOW, 0, -1)};
    set_feature(at, STEP_X, step_of(guessed, steps[0]));
    set_feature(at, STEP_Y, step_of(guessed, steps[1]));
    set_feature(at, COLUMN_RUN,
                only_where(like_left, longer_run(column, feature_at(at, STEP_X, -1, 0))));
    set_feature(at, ROW_RUN,
                only_where(like_above, longer_run(row, feature_at(at, STEP_Y, 0, -1))));

    flags repeats_left = like_left & reaches(column, LONG_RUN);
    flags repeats_above = like_above & reaches(row, LONG_RUN);
    gradients[0] =
        pick(repeats_left, feature_at(at, GRADIENT_X, -1, 0) ^ FEATURE_ZERO, gradients[0]);
    gradients[1] =
        pick(repeats_above, feature_at(at, GRADIENT_Y, 0, -1) ^ FEATURE_ZERO, gradients[1]);
    *error = pick(repeats_left | repeats_above, guessed->scale, *error);
}

DW_INLINE void set_runs(place at, const guess *guessed, pairs level, vu8 gradients[2], vu8 *error,
                        dw_gradient_mode mode) {
    const flags busy = flags_in(guessed->busy);
    flags like_left = equal_pairs(level, level_at(at, -1, 0)) & busy;
    flags like_above = equal_pairs(level, level_at(at, 0, -1)) & busy;
    if (mode == DW_GRADIENT_WARPED) {
        follow_repeats(at, guessed, level, like_left, like_above, gradients, error);
        return;
    }
    if (mode == DW_GRADIENT_STEADY)
        like_left = like_above = equal_pairs(level, guessed->past) & busy;
    set_feature(at, COLUMN_RUN, only_where(like_left, vu8_splat(1)));
    set_feature(at, ROW_RUN, only_where(like_above, vu8_splat(1)));
}

DW_INLINE void set_features(place at, const guess *guessed, pairs level, pairs residual, flags hole,
                            dw_gradient_mode mode) {
    const vu8 rank = rank_of(residual);
    vu8 error = error_of(guessed, rank);
    vu8 gradients[] = {within_limit(guessed, level.low - feature_at(at, LOW, -1, 0)) &
                           ~feature_at(at, HOLE, -1, 0),
                       within_limit(guessed, level.low - feature_at(at, LOW, 0, -1)) &
                           ~feature_at(at, HOLE, 0, -1)};
    set_runs(at, guessed, level, gradients, &error, mode);
    EACH (i, 2)
        gradients[i] = only_where(~hole, gradients[i]);
    set_feature(at, GRADIENT_X, gradients[0] ^ FEATURE_ZERO);
    set_feature(at, GRADIENT_Y, gradients[1] ^ FEATURE_ZERO);
    set_feature(at, ERROR, pick(hole, guessed->scale, error));
    set_feature(at, SCALE, guessed->scale);
    set_feature(at, SLOPE, vu8_max(magnitudes(gradients[0]), magnitudes(gradients[1])));
    set_feature(at, ROUNDING,
                only_where(~hole, rounding_of(guessed, residual, rank)) ^ FEATURE_ZERO);
    set_feature(at, HOLE, flag_bytes(hole));
    set_feature(at, LOW, level.low);
    set_feature(at, HIGH, level.high);
    set_feature(at, BASE_LOW, pick(hole, guessed->base.low & guessed->busy, level.low));
    set_feature(at, BASE_HIGH, pick(hole, guessed->base.high & guessed->busy, level.high));
}
