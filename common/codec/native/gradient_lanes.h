/* The gradient model's predictions and contexts, for a vector of pixels. `mode` is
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
} model;

DW_INLINE void prepare_model(const dw_gradient_layer *layer, model *prepared) {
    prepare_weights(layer->weights, &prepared->weights);
    prepared->hole = (pairs){vu8_splat(layer->shape.hole), vu8_splat(layer->shape.hole >> 8)};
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

/* `bytes` where `sizes`, which are below 128, are not 0. */
DW_INLINE vu8 only_where_some(vu8 sizes, vu8 bytes) {
#if defined(DW_ISA_AVX2)
    return (vu8)_mm256_sign_epi8((__m256i)bytes, (__m256i)sizes);
#else
    return only_where(~equal_to(sizes, 0), bytes);
#endif
}

/* The reverse of `interleave` for signed words, each clamped to a signed byte. */
DW_INLINE vu8 saturated_bytes(const vi16 halves[2]) {
#if defined(DW_ISA_AVX2)
    return (vu8)_mm256_packs_epi16((__m256i)halves[0], (__m256i)halves[1]);
#else
    return clamped_bytes((vi16[]){halves[0] + 128, halves[1] + 128}) ^ 128;
#endif
}

/* All that is known of the pixels before their symbols. `predict` fills in the second part, and
 * `look_around` the rest. */
typedef struct guess {
    pairs base, past;
    vu8 scale, limit, busy;
    vu8 set;     /* twice its number; above 127 for a pixel that copies its neighbour */
    vu8 class;   /* of an escape */
    vu8 context; /* which `predict` completes */
    vu8 context_mask;

    /* A pixel's residual is (lower - level) ^ flip, where `lower` is the last level up to the
     * prediction. It is 0 for the nearest level, -1 for the second nearest and 1 for the third. */
    pairs lower;
    vu8 flip;
    vu8 distance; /* from the prediction to the nearest level, in 32nds */
    vu8 eighths;  /* the same in eighths */

    flags expects_hole, on_terrace;
} guess;

DW_INLINE pairs residual_of(const guess *guessed, pairs level) {
    return flipped(subtract_pairs(guessed->lower, level), guessed->flip);
}

/* A residual's place in the order of nearness, or 255 if that is more. */
DW_INLINE vu8 rank_of(pairs residual) {
    vu8 signs = signs_of(residual.low);
    return ((residual.low + residual.low) ^ signs) | flag_bytes(~equal(signs, residual.high));
}

/* ---- What the neighbours say ---- */

typedef struct neighbours {
    vu8 holes; /* 1, 2 and 4 for holes on the left, above and above right */
    vu8 grade;
    vu8 row_run, column_run;
    vu8 repeats; /* 4 if the left pixel repeats the one above it, and 2 for the reverse */
    flags left_hole, above_hole, right_hole;
    flags copies_left, copies_above;
} neighbours;

DW_INLINE vu8 grade_of(vu8 scale) {
    static const uint8_t fine[16] = {0, 0, 1, 2, 2, 3, 4, 5, 5, 6, 6, 7, 7, 7, 8, 8};
    static const uint8_t coarse[16] = {0, 0, 9, 10, 11, 12, 13, 14, 14, 15, 15, 15, 15, 15, 15, 15};
    return vu8_max(look_up(fine, 16, at_most(vu8_average(scale, (vu8){0}), 15)),
                   look_up(coarse, 16, scale >> 4));
}

DW_INLINE vu8 limit_at(place at, vu8 grade) {
    static const uint8_t margins[16] = {5, 5, 5, 5, 5, 5, 5, 5, 5, 7, 9, 13, 17, 25, 49, 127};
    vu8 left = feature_at(at, SLOPE, -1, 0), above = opaque(feature_at(at, SLOPE, 0, -1));
    vu8 rest = vu8_average(left, above) + look_up(margins, 16, grade);
    return at_most(vu8_add_saturate(left + above, rest), INT8_MAX);
}

/* A difference of low bytes, or 0 across an edge. */
DW_INLINE vu8 within_limit(vu8 limit, vu8 difference) {
    return only_where_some(vu8_sub_saturate(limit, magnitudes(difference)), difference);
}

DW_INLINE void set_past_features(place at, const guess *guessed) {
    vu8 past = guessed->past.low;
    vu8 x = within_limit(guessed->limit, past - feature_at(at, PAST_LOW, -1, 0));
    vu8 y = within_limit(guessed->limit, past - feature_at(at, PAST_LOW, 0, -1));
    set_feature(at, PAST_LOW, past);
    set_feature(at, PAST_X, (x & guessed->busy) ^ FEATURE_ZERO);
    set_feature(at, PAST_Y, y ^ FEATURE_ZERO);
}

DW_INLINE void find_holes(place at, neighbours *near) {
    const vu8 left = opaque(feature_at(at, HOLE, -1, 0)),
              above = opaque(feature_at(at, HOLE, 0, -1)),
              right = opaque(feature_at(at, HOLE, 1, -1));
    near->left_hole = flags_in(left);
    near->above_hole = flags_in(above);
    near->right_hole = flags_in(right);
    const vu8 upper = opaque(right + right + above);
    near->holes = magnitudes(upper + upper + left);
}

DW_INLINE void find_repeats(place at, dw_gradient_mode mode, neighbours *near) {
    if (mode != DW_GRADIENT_WARPED) {
        near->repeats =
            only_where(equal_to(feature_at(at, GRADIENT_Y, -1, 0), FEATURE_ZERO), vu8_splat(4)) |
            only_where(equal_to(feature_at(at, GRADIENT_X, 0, -1), FEATURE_ZERO), vu8_splat(2));
        return;
    }
    const vu8 row = near->row_run = feature_at(at, ROW_RUN, -1, 0);
    const vu8 column = near->column_run = opaque(feature_at(at, COLUMN_RUN, 0, -1));
    const flags row_is_longer = exceeds(row, column);
    near->copies_left = reaches(column, LONG_RUN) & ~row_is_longer;
    near->copies_above = reaches(row, LONG_RUN) & row_is_longer;
    near->repeats = only_where_some(row, vu8_splat(4)) | only_where_some(column, vu8_splat(2));
}

DW_INLINE pairs find_base(place at, const neighbours *near) {
    pairs base =
        pick_pairs(near->left_hole & ~near->right_hole, base_at(at, 1, -1), base_at(at, -1, 0));
    return pick_pairs((near->left_hole | near->copies_above) & ~near->above_hole,
                      base_at(at, 0, -1), base);
}

DW_INLINE vu8 choose_set(const neighbours *near) {
    static const uint8_t by_grade[16] = {0, 0, 0, 0, 0, 0, 0, 8, 8, 8, 10, 10, 10, 10, 10, 10};
    static const uint8_t by_holes[16] = {0, 14, 12, 14, 0, 14, 12, 14};
    vu8 set = vu8_max(look_up(by_holes, 16, near->holes), near->repeats);
    return vu8_max(look_up(by_grade, 16, near->grade), set);
}

DW_INLINE vu8 choose_class(const neighbours *near) {
    static const uint8_t by_holes[16] = {[3] = 14, [7] = 15};
    return vu8_max(look_up(by_holes, 16, near->holes), vu8_sub_saturate(near->grade, vu8_splat(2)));
}

/* ---- Contexts. Number 0 is for idle lanes, and those below 32 for pixels beside a hole. ---- */

DW_INLINE vu8 copy_context(const neighbours *near) {
    static const uint8_t by_run[16] = {[LONG_RUN] = 36, 36, 40, 40, 40, 40, 44, 44, 44, 44, 44};
    vu8 context = look_up(by_run, 16, vu8_max(near->row_run, near->column_run));
    return add_where(equal_to(near->repeats, 6), add_where(reaches(near->grade, 8), context, 2), 1);
}

/* A level changes most readily at the edge of a terrace. */
DW_INLINE void begin_steady_context(place at, flags beside_hole, vu8 context, guess *made) {
    static const uint8_t by_unchanged[16] = {32, 56, 80, 104}, by_alike[16] = {4, 4, 2, 0};
    const vu8 unchanged = feature_at(at, COLUMN_RUN, -1, 0) + feature_at(at, COLUMN_RUN, 0, -1) +
                          feature_at(at, COLUMN_RUN, 1, -1);
    const vu8 past = made->past.low;
    vu8 alike = only_where(equal(past, feature_at(at, BASE_LOW, -1, 0)), vu8_splat(1));
    alike = add_where(equal(past, feature_at(at, BASE_LOW, 0, -1)), alike, 1);
    alike = add_where(equal(past, feature_at(at, BASE_LOW, 1, -1)), alike, 1);
    made->context = pick(beside_hole, add_where(reaches(unchanged, 2), context, 8),
                         look_up(by_unchanged, 16, unchanged) + look_up(by_alike, 16, alike));
    made->context_mask = flag_bytes(~beside_hole);
}

DW_INLINE void begin_context(const model *prepared, place at, const neighbours *near,
                             dw_gradient_mode mode, guess *made) {
    static const uint8_t by_grade[16] = {64,  64, 64, 80, 80, 96, 96, 112,
                                         112, 48, 49, 50, 51, 32, 33, 34};
    static const uint8_t masks[16] = {15, 15, 15, 15, 15, 15, 15, 15, 15, 12, 12, 12, 12};
    flags special = near->left_hole | near->above_hole | near->right_hole;
    vu8 context = near->holes;
    if (mode == DW_GRADIENT_WARPED) {
        const flags copies = near->copies_left | near->copies_above;
        context |= pick(copies, add_where(near->copies_left, vu8_splat(16), 8),
                        feature_at(at, HOLE, -1, -1) & 8);
        context = pick(special, context, copy_context(near));
        special |= copies;
    } else {
        context = add_where(equal(made->past.high, prepared->hole.high), context, 16);
    }
    if (mode == DW_GRADIENT_STEADY) {
        begin_steady_context(at, special, context, made);
        return;
    }
    if (mode == DW_GRADIENT_PLAIN)
        context = add_where(reaches(near->grade, 8), context, 8);
    made->context_mask = only_where(~special, look_up(masks, 16, near->grade));
    made->context = pick(special, context, look_up(by_grade, 16, near->grade)) +
                    ((near->repeats + near->repeats) & made->context_mask);
}

DW_INLINE void finish_context(dw_gradient_mode mode, guess *made) {
    static const uint8_t by_rank[16] = {0, 6, 12, 18};
    /* On a terrace it matters most whether a prediction is whole. */
    static const uint8_t on_terrace[16] = {0, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 3, 3, 3, 3};
    vu8 rest = pick(made->on_terrace, look_up(on_terrace, 16, made->distance), made->eighths);
    if (mode == DW_GRADIENT_STEADY)
        rest =
            add_where(reaches(made->distance, 6),
                      look_up(by_rank, 16, at_most(rank_of(residual_of(made, made->past)), 3)), 1);
    made->context = (made->context + (rest & made->context_mask)) & made->busy;
}

/* ---- The two stages before a symbol ---- */

/* `past` is the column's. Without `with_past`, the past's gradients are neither used nor kept. */
DW_INLINE void look_around(const model *prepared, place at, const uint8_t *past, vu8 busy,
                           bool with_past, dw_gradient_mode mode, guess *made) {
    neighbours near = {0};
    made->busy = busy;
    made->past = pairs_in(past, at.lane);
    made->scale =
        vu8_average(feature_at(at, SCALE, -1, 0),
                    vu8_average(feature_at(at, SCALE, 0, -1), feature_at(at, SCALE, 1, -1)));
    near.grade = grade_of(made->scale);
    made->limit = limit_at(at, near.grade);
    if (with_past)
        set_past_features(at, made);
    find_holes(at, &near);
    find_repeats(at, mode, &near);
    made->base = find_base(at, &near);
    made->expects_hole =
        ((near.left_hole | near.copies_above) & (near.above_hole | near.copies_left)) |
        ~flags_in(busy);
    made->set = choose_set(&near) |
                flag_bytes((near.copies_left | near.copies_above) & ~made->expects_hole);
    made->class = choose_class(&near);
    made->on_terrace = equal_to(near.repeats, 6);
    begin_context(prepared, at, &near, mode, made);
}

DW_INLINE void predict(const model *prepared, place at, bool with_past, dw_gradient_mode mode,
                       guess *made) {
    _Static_assert(DW_GRADIENT_UNIT == 1 << 6, "the shift below divides by the unit");
    vu16 sums[2];
    weigh_taps(&prepared->weights, at, made->set, with_past, sums);
    vi16 wholes[2], fractions[2];
    EACH (h, 2) {
        wholes[h] = (vi16)sums[h] >> 6;
        fractions[h] = (vi16)(sums[h] << 10 >> 11);
    }
    vu8 rise = saturated_bytes(wholes), fraction = clamped_bytes(fractions);
    made->flip = flag_bytes(reaches(fraction, 16));
    made->distance = (fraction ^ made->flip) & 15;
    made->eighths = made->distance >> 2;
    made->lower = add_pairs(made->base, (pairs){rise, signs_of(rise)});
    finish_context(mode, made);
}
