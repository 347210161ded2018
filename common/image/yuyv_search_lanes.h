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
    int16_t red, blue;
    int32_t bias;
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
        ((INT64_C(1) << 15) * WHOLE + formula.luma_gain / 2) / formula.luma_gain,
        (1 << (LUMA_BITS - 1)) * (1 + gain) - 0.5,
    };
}

/* The sum of each lane's two words, each times its factor. */
DW_INLINE vi32 dot_words(vi16 words, vi16 factors) {
#if defined(DW_ISA_AVX512)
    return (vi32)_mm512_madd_epi16((__m512i)words, (__m512i)factors);
#elif defined(DW_ISA_AVX2)
    return (vi32)_mm256_madd_epi16((__m256i)words, (__m256i)factors);
#elif defined(DW_ISA_NEON)
    return (vi32)vpaddq_s32(
        vmull_s16(vget_low_s16((int16x8_t)words), vget_low_s16((int16x8_t)factors)),
        vmull_high_s16((int16x8_t)words, (int16x8_t)factors));
#else
    return ((vi32)((vu32)words << 16) >> 16) * ((vi32)((vu32)factors << 16) >> 16) +
           ((vi32)words >> 16) * ((vi32)factors >> 16);
#endif
}

/* Red - green and blue - green, which luma has no part in. Only a pair's sum matters. */
typedef struct differences {
    vi16 red, blue;
} differences;

DW_INLINE differences differences_in(const channels *values) {
    return (differences){values->each[RED] - values->each[GREEN],
                         values->each[BLUE] - values->each[GREEN]};
}

DW_INLINE vi32 row_times(matrix_row row, differences sums) {
    return (dot_words(sums.red, vi16_splat(row.red)) + dot_words(sums.blue, vi16_splat(row.blue)) +
            row.bias) >>
           MATRIX_BITS;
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

/* The pairs with this chroma whose luma fits best, and the channels that they give. */
DW_INLINE vu32 pairs_for(const inverse *prepared, const channels *wanted, chroma color,
                         bool mind_clamps, channels *given) {
    color = within_range(color);
    channel_offsets offsets = offsets_of(&prepared->formula, color);
    vi16 scaled = mind_clamps ? scaled_luma_despite_clamps(wanted, &offsets)
                              : scaled_luma(wanted, &offsets, GREEN);
    vu16 positive = (vu16)vi16_max((vi16)((vu16)scaled + prepared->luma_bias), (vi16){0});
    vu16 luma = vu16_multiply_high(positive * 2, vu16_splat(prepared->luma_gain)) >> LUMA_BITS;
    luma = vu16_min(luma, vu16_splat(255));
    *given = channels_of(&prepared->formula, (vi16)luma, offsets);
    return (vu32)luma | (vu32)(color.u + 128) << 8 | (vu32)(color.v + 128) << 24;
}

DW_INLINE chroma estimate(const inverse *prepared, differences wanted) {
    return (chroma){row_times(prepared->u, wanted), row_times(prepared->v, wanted)};
}

/* Twice the difference of two offsets, in the first word of each pair. */
DW_INLINE vi16 pair_difference(vi32 offset, vi32 green) {
    return (vi16)((offset - green) >> (DW_YUV_FRACTION_BITS - 1) & 0xffff);
}

/* Terms that are rounded one by one often put the estimate out by 1. */
DW_INLINE chroma refined(const inverse *prepared, differences wanted, chroma color) {
    const channel_offsets offsets = offsets_of(&prepared->formula, color);
    wanted.red -= pair_difference(offsets.each[RED], offsets.each[GREEN]);
    wanted.blue -= pair_difference(offsets.each[BLUE], offsets.each[GREEN]);
    return moved(prepared, color, wanted);
}

DW_INLINE size_t count_lanes(vi32 which) {
    return __builtin_popcountll(vu8_top_bits((vu8)which)) / sizeof(int32_t);
}

typedef struct search_state {
    const inverse *prepared;
    channels wanted;
    chroma next; /* the last that was tried, moved by its errors */
    vu32 best;
    vi32 fewest; /* wrong bytes */
} search_state;

/* False once every pair is exact. */
static __attribute__((noinline)) bool try_chroma(search_state *state, chroma color) {
    channels given, errors;
    vu32 pairs = pairs_for(state->prepared, &state->wanted, color, true, &given);
    vi16 mismatches = {0};
#pragma GCC unroll 3
    for (unsigned channel = 0; channel < CHANNELS; channel++) {
        vi16 clamped = vi16_min(vi16_max(given.each[channel], (vi16){0}), vi16_splat(255));
        errors.each[channel] = state->wanted.each[channel] - clamped;
        mismatches -= errors.each[channel] != 0;
    }
    vi32 wrong = dot_words(mismatches, vi16_splat(1));
    state->best = DW_SELECT(wrong < state->fewest, pairs, state->best);
    state->fewest = vi32_min(state->fewest, wrong);
    state->next = moved(state->prepared, chroma_in(pairs), differences_in(&errors));
    return count_lanes(state->fewest != 0) > 0;
}

DW_INLINE bool try_improving(search_state *state) {
    return try_chroma(state, state->next);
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

/* Pairs that need the long search are few and scattered, so they wait until they fill a vector. */
typedef struct search_queue {
    search_state state;
    vu32 above;
    uint8_t *places[DW_LANES(uint32_t)];
    size_t count;
    size_t missed; /* by the searches so far */
} search_queue;

static void empty_queue(search_queue *queue) {
    search_state *state = &queue->state;
    const chroma nearest = state->next;
    if (queue->count > 0 && try_around(state, chroma_in(queue->above)))
        try_around(state, nearest);
    for (size_t i = 0; i < queue->count; i++)
        dw_store32(queue->places[i], state->best[i]);
    queue->missed += count_lanes(state->fewest != 0);
    state->fewest = (vi32){0};
    queue->count = 0;
}

DW_INLINE void copy_lane(void *to, size_t to_lane, const void *from, size_t from_lane) {
    __builtin_memcpy((uint32_t *)to + to_lane, (const uint32_t *)from + from_lane,
                     sizeof(uint32_t));
}

DW_INLINE void enqueue(search_queue *queue, const search_state *from, size_t lane, uint32_t above,
                       uint8_t *place) {
    search_state *to = &queue->state;
    size_t at = queue->count++;
    for (unsigned channel = 0; channel < CHANNELS; channel++)
        copy_lane(&to->wanted.each[channel], at, &from->wanted.each[channel], lane);
    copy_lane(&to->next.u, at, &from->next.u, lane);
    copy_lane(&to->next.v, at, &from->next.v, lane);
    copy_lane(&to->best, at, &from->best, lane);
    copy_lane(&to->fewest, at, &from->fewest, lane);
    copy_lane(&queue->above, at, &above, 0);
    queue->places[at] = place;
    if (queue->count == DW_COUNT(queue->places))
        empty_queue(queue);
}
