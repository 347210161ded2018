/* RGB back to YUYV, for a vector of pairs.
 *
 * Given the chroma, luma follows from any channel that was not clamped, so only the chroma is
 * searched for. The inverse matrix nearly always gives it at once. What a lane finds never depends
 * on the other lanes, so every width of vector gives the same. */
#pragma once

#include "common/image/yuyv_lanes.h"

/* Luma is worked out in 64ths of a level of RGB. */
enum { LUMA_BITS = 6, MATRIX_BITS = 16 };

/* One chroma sample from a pair's sums of red - green and of blue - green. */
typedef struct matrix_row {
    int32_t red, blue, bias;
} matrix_row;

typedef struct inverse {
    dw_yuv_formula formula;
    matrix_row u, v;
    matrix_row u_change, v_change; /* a little steeper, so that an error of 1 has an effect */
    uint16_t luma_gain, luma_bias;
} inverse;

/* What rounding adds to a term, on average, in steps. */
DW_INLINE double mean_error(const dw_yuv_formula *formula, dw_chroma_term term) {
    return (term.bias + 0.5) / (1 << formula->shift) - 0.5;
}

static inverse inverse_of(dw_yuv_rule rule) {
    const dw_yuv_formula formula = simplified(rule);
    const double one = 1 << DW_YUV_FRACTION_BITS, step = formula.step / one;
    const double unit = step / (1 << formula.shift), gain = formula.luma_gain / one;
    double red_u = -formula.green_u.gain * unit, blue_v = -formula.green_v.gain * unit;
    double red_v = formula.red_v.gain * unit + blue_v, blue_u = formula.blue_u.gain * unit + red_u;
    double green = mean_error(&formula, formula.green_u) + mean_error(&formula, formula.green_v);
    double red = 2 * step * (mean_error(&formula, formula.red_v) - green);
    double blue = 2 * step * (mean_error(&formula, formula.blue_u) - green);
    const double half = 1 << (MATRIX_BITS - 1), scale = half / (red_v * blue_u - red_u * blue_v);
    const double steeper = 1.17 * scale;
    return (inverse){
        formula,
        {-blue_v * scale, red_v * scale, half - (red_v * blue - blue_v * red) * scale},
        {blue_u * scale, -red_u * scale, half - (blue_u * red - red_u * blue) * scale},
        {-blue_v * steeper, red_v * steeper, half},
        {blue_u * steeper, -red_u * steeper, half},
        (1 << 15) / gain + 0.5,
        (1 << (LUMA_BITS - 1)) * (1 + gain) - 0.5,
    };
}

DW_INLINE vi32 pair_sums(vi16 words) {
    return ((vi32)((vu32)words << 16) >> 16) + ((vi32)words >> 16);
}

/* A pair's sums of red - green and of blue - green, which luma has no part in. */
typedef struct differences {
    vi32 red, blue;
} differences;

DW_INLINE differences differences_in(const channels *values) {
    return (differences){pair_sums(values->each[RED] - values->each[GREEN]),
                         pair_sums(values->each[BLUE] - values->each[GREEN])};
}

DW_INLINE vi32 row_times(matrix_row row, differences sums) {
    return (sums.red * row.red + sums.blue * row.blue + row.bias) >> MATRIX_BITS;
}

/* One step of Newton's method. */
DW_INLINE chroma moved(const inverse *prepared, chroma color, differences errors) {
    return (chroma){color.u + row_times(prepared->u_change, errors),
                    color.v + row_times(prepared->v_change, errors)};
}

DW_INLINE chroma within_range(chroma color) {
    const vi32 least = vi32_splat(-128), most = vi32_splat(127);
    return (chroma){vi32_min(vi32_max(color.u, least), most),
                    vi32_min(vi32_max(color.v, least), most)};
}

/* The scaled luma at which a channel has the wanted value. */
DW_INLINE vi16 scaled_luma(const channels *wanted, const channel_offsets *offsets,
                           unsigned channel) {
    vu32 offset = (vu32)offsets->each[channel] << (16 + LUMA_BITS - DW_YUV_FRACTION_BITS);
    offset = (offset & 0xffff0000) | offset >> 16;
    return (vi16)(((vu16)wanted->each[channel] << LUMA_BITS) - (vu16)offset);
}

/* A channel at 255 sets only a lower limit, and one at 0 an upper one. */
DW_INLINE vi16 scaled_luma_despite_clamps(const channels *wanted, const channel_offsets *offsets) {
    const vi16 none = vi16_splat(INT16_MAX);
    vi16 least = none, most = {0};
#pragma GCC unroll 3
    for (unsigned channel = 0; channel < CHANNELS; channel++) {
        vi16 scaled = scaled_luma(wanted, offsets, channel);
        least = vi16_min(least, DW_SELECT(wanted->each[channel] == 255, none, scaled));
        most = vi16_max(most, scaled);
    }
    return DW_SELECT(least == none, (vi16)((vu16)most + (1 << (LUMA_BITS - 1))), least);
}

typedef struct attempt {
    vu32 pairs;
    channels errors; /* the wanted values less those that the pairs give */
} attempt;

DW_INLINE attempt attempt_with(const inverse *prepared, const channels *wanted, chroma color,
                               bool mind_clamps) {
    color = within_range(color);
    channel_offsets offsets = offsets_of(&prepared->formula, color);
    vi16 scaled = mind_clamps ? scaled_luma_despite_clamps(wanted, &offsets)
                              : scaled_luma(wanted, &offsets, GREEN);
    vu16 positive = (vu16)vi16_max((vi16)((vu16)scaled + prepared->luma_bias), (vi16){0});
    vu16 luma = vu16_multiply_high(positive * 2, vu16_splat(prepared->luma_gain)) >> LUMA_BITS;
    luma = vu16_min(luma, vu16_splat(255));

    channels given = channels_of(&prepared->formula, (vi16)luma, offsets);
    attempt made = {(vu32)luma | (vu32)(color.u + 128) << 8 | (vu32)(color.v + 128) << 24};
#pragma GCC unroll 3
    for (unsigned channel = 0; channel < CHANNELS; channel++)
        made.errors.each[channel] =
            wanted->each[channel] -
            vi16_min(vi16_max(given.each[channel], (vi16){0}), vi16_splat(255));
    return made;
}

/* Terms that are rounded one by one often put the matrix out by 1, so they get a second step. */
DW_INLINE attempt first_attempt(const inverse *prepared, const channels *wanted) {
    differences sums = differences_in(wanted);
    chroma color = {row_times(prepared->u, sums), row_times(prepared->v, sums)};
    if (prepared->formula.shift > 0) {
        const channel_offsets offsets = offsets_of(&prepared->formula, color);
        sums.red -= (offsets.each[RED] - offsets.each[GREEN]) >> (DW_YUV_FRACTION_BITS - 1);
        sums.blue -= (offsets.each[BLUE] - offsets.each[GREEN]) >> (DW_YUV_FRACTION_BITS - 1);
        color = moved(prepared, color, sums);
    }
    return attempt_with(prepared, wanted, color, false);
}

DW_INLINE chroma improved(const inverse *prepared, const attempt *made) {
    return moved(prepared, chroma_in(made->pairs), differences_in(&made->errors));
}

DW_INLINE vi32 misses_of(const attempt *made) {
    const vi16 *errors = made->errors.each;
    return (vi32)(errors[RED] | errors[GREEN] | errors[BLUE]) != 0;
}

DW_INLINE size_t count_lanes(vi32 which) {
    return __builtin_popcountll(vu8_top_bits((vu8)which)) / sizeof(int32_t);
}

DW_INLINE vi32 wrong_bytes(const attempt *made) {
    const vi16 *errors = made->errors.each;
    return pair_sums(-(errors[RED] != 0) - (errors[GREEN] != 0) - (errors[BLUE] != 0));
}

typedef struct search_state {
    const inverse *prepared;
    channels wanted;
    attempt last;
    vu32 best;
    vi32 fewest; /* wrong bytes */
} search_state;

/* False once every pair is exact. */
static __attribute__((noinline)) bool try_chroma(search_state *state, chroma color) {
    state->last = attempt_with(state->prepared, &state->wanted, color, true);
    vi32 wrong = wrong_bytes(&state->last);
    state->best = DW_SELECT(wrong < state->fewest, state->last.pairs, state->best);
    state->fewest = vi32_min(state->fewest, wrong);
    return count_lanes(state->fewest != 0) > 0;
}

DW_INLINE bool try_improving(search_state *state) {
    return try_chroma(state, improved(state->prepared, &state->last));
}

/* Where a channel was clamped many colours fit, and the one nearest to a neighbour's costs the
 * fewest bits. Those that fit lie along a line, so each step aside is followed by one back to it.
 */
DW_INLINE bool try_around(search_state *state, chroma centre) {
    static const int8_t steps[][2] = {{0, 0}, {1, 0},  {-1, 0}, {0, 1}, {0, -1},
                                      {2, 0}, {-2, 0}, {0, 2},  {0, -2}};
    for (size_t i = 0; i < DW_COUNT(steps); i++)
        if (!try_chroma(state, (chroma){centre.u + steps[i][0], centre.v + steps[i][1]}) ||
            !try_improving(state))
            return false;
    return true;
}

/* Replaces the pairs of the first attempt with better ones, and returns how many still miss. */
static __attribute__((noinline)) size_t search(const inverse *prepared, channels wanted,
                                               attempt first, const uint8_t *above, unsigned half,
                                               vu32 *pairs) {
    search_state state = {prepared, wanted, first, first.pairs, wrong_bytes(&first)};
    if (try_improving(&state) && above) {
        chroma estimate = chroma_in(state.last.pairs);
        if (try_around(&state, chroma_in(load_pairs(above, half))))
            try_around(&state, estimate);
    }
    *pairs = state.best;
    return count_lanes(state.fewest != 0);
}
