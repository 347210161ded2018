/* What the gradient model keeps of a vector of pixels, once they are known. */
#pragma once

#include "common/codec/native/gradient_lanes.h"

/* In 32nds of a level while it is small, and then 24 for each doubling. */
DW_INLINE vu8 error_of(const guess *guessed, vu8 rank) {
    static const int8_t small[16] = {0,  -32, 32, -61,  51, -76,  64, -86,
                                     74, -94, 81, -100, 88, -106, 93, -110};
    static const uint8_t large[16] = {0,   118, 136, 147, 156, 163, 169, 174,
                                      178, 182, 185, 189, 192, 194, 197, 199};
    vu8 near = look_up((const uint8_t *)small, 16, at_most(rank, 15)) + guessed->distance;
    return vu8_max(magnitudes(near), look_up(large, 16, rank >> 4));
}

/* The error in eighths of a level, and at most half a level. */
DW_INLINE vu8 rounding_of(const guess *guessed, vu8 rank, flags hole) {
    static const int8_t by_rank[16] = {0, -5, 2, -5, 2, -5, 2, -5, 2, -5, 2, -5, 2, -5, 2, -1};
    vu8 size = look_up((const uint8_t *)by_rank, 16, at_most(rank, 15)) + guessed->eighths;
    return only_where(~hole, (size ^ guessed->flip) - guessed->flip);
}

/* A repeat is better evidence after a steep step, where it is less likely to be chance. */
DW_INLINE vu8 longer_run(vu8 run, vu8 step) {
    return at_most(vu8_max(run, vu8_splat(1)) + step, LONGEST_RUN);
}

DW_INLINE vu8 step_of(const model *prepared, const guess *guessed, vu8 difference) {
    return vu8_max(at_most(magnitudes(difference), 3), prepared->least_step) & guessed->busy;
}

/* Sets the runs, and makes a repeated pixel look like the one that it repeats. */
DW_INLINE void follow_repeats(const model *prepared, place at, const guess *guessed, pairs level,
                              flags hole, vu8 gradients[2], vu8 *error) {
    const flags busy = flags_in(guessed->busy);
    vu8 row = feature_at(at, ROW_RUN, -1, 0), column = feature_at(at, COLUMN_RUN, 0, -1);
    vu8 steps[] = {level.low - feature_at(at, LOW, -1, 0), level.low - feature_at(at, LOW, 0, -1)};
    flags like_left = equal_to(steps[0], 0) & busy, like_above = equal_to(steps[1], 0) & busy;
    set_feature(at, LOW, level.low);
    set_feature(at, STEP_X, step_of(prepared, guessed, steps[0]));
    set_feature(at, STEP_Y, step_of(prepared, guessed, steps[1]));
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
    EACH (i, 2)
        gradients[i] = only_where(~hole, gradients[i]);
    *error = pick(repeats_left | repeats_above, guessed->scale, *error);
}

DW_INLINE void set_features(const model *prepared, place at, const guess *guessed, pairs level,
                            vu8 rank, flags hole, dw_gradient_mode mode) {
    const flags busy = flags_in(guessed->busy);
    const vu8 limit = only_where(~hole, guessed->limit);
    vu8 error = error_of(guessed, rank);
    vu8 gradients[] = {within_limit(limit, level.low - feature_at(at, BASE_LOW, -1, 0)),
                       within_limit(limit, level.low - feature_at(at, BASE_LOW, 0, -1))};
    gradients[0] &= ~feature_at(at, HOLE, -1, 0);
    gradients[1] &= ~feature_at(at, HOLE, 0, -1);
    if (mode == DW_GRADIENT_WARPED)
        follow_repeats(prepared, at, guessed, level, hole, gradients, &error);
    if (mode == DW_GRADIENT_STEADY) {
        vu8 unchanged = only_where(equal_pairs(level, guessed->past) & busy, vu8_splat(1));
        set_feature(at, COLUMN_RUN, unchanged);
    }
    set_feature(at, GRADIENT_X, gradients[0] ^ FEATURE_ZERO);
    set_feature(at, GRADIENT_Y, gradients[1] ^ FEATURE_ZERO);
    set_feature(at, SCALE,
                pick(hole, guessed->scale & guessed->busy, vu8_average(error, guessed->scale)));
    set_feature(at, SLOPE, vu8_max(magnitudes(gradients[0]), magnitudes(gradients[1])));
    set_feature(at, ROUNDING, rounding_of(guessed, rank, hole) ^ FEATURE_ZERO);
    set_feature(at, HOLE, flag_bytes(hole));
    const pairs base = pick_pairs(hole & busy, guessed->base, level);
    set_feature(at, BASE_LOW, base.low);
    set_feature(at, BASE_HIGH, base.high);
}

/* The features of lanes that are skipped, which are those of idle ones. */
DW_INLINE void set_idle_features(const model *prepared, place at, const uint8_t *past,
                                 bool with_past, dw_gradient_mode mode) {
    keep_gradients(at);
    EACH (which, FEATURES)
        if (which < PLAIN_FEATURES || (which >= LOW && mode != DW_GRADIENT_PLAIN))
            set_feature(at, which, vu8_splat(idle_value(which, 0)));
    set_feature(at, BASE_LOW, prepared->hole.low);
    set_feature(at, BASE_HIGH, prepared->hole.high);
    if (mode == DW_GRADIENT_WARPED)
        set_feature(at, LOW, prepared->hole.low);
    if (with_past) {
        set_feature(at, PAST_LOW, vu8_load(past + at.lane));
        set_feature(at, PAST_X, vu8_splat(FEATURE_ZERO));
    }
}
