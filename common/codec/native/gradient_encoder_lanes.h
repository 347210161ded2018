/* The gradient model's run in the encoder: from levels to contexts, symbols, escapes and samples.
 */
#pragma once

#include "common/codec/native/gradient_batch_lanes.h"

DW_INLINE vu8 symbols_for(const guess *guessed, pairs level, vu8 rank, flags hole,
                          dw_gradient_mode mode) {
    _Static_assert(ESCAPE_SYMBOL == 5, "as in the table");
    static const uint8_t by_rank[2][16] = {{0, 1, 2, 3, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5},
                                           {1, 2, 3, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5}};
    vu8 symbols = pick(hole, vu8_splat(HOLE_SYMBOL),
                       look_up(by_rank[mode == DW_GRADIENT_STEADY], 16, at_most(rank, 15)));
    if (mode == DW_GRADIENT_STEADY)
        return only_where(~equal_pairs(level, guessed->past) & flags_in(guessed->busy), symbols);
    return favour_holes(guessed, symbols, mode);
}

/* Least squares, with each pixel weighed by the inverse of its error, tends to the least absolute
 * error. That follows a surface, where plain least squares would be pulled about by its edges. */
DW_INLINE void sample(place at, const guess *guessed, pairs level, vu8 rank, flags useless,
                      dw_gradient_samples *samples) {
    static const uint8_t by_error[16] = {8, 8, 8, 6, 4, 3, 2, 2, 1, 1, 1, 1};
    pairs rise = subtract_pairs(level, guessed->base);
    useless |= not_below(guessed->set, vu8_splat(128)) | ~equal(rise.high, signs_of(rise.low));
    vu8_store(samples->importance + at.lane,
              only_where(~useless, look_up(by_error, 16, error_of(guessed, rank) >> 4)));
    vu8_store(samples->sets + at.lane, guessed->set >> 1);
    vu8_store(samples->rises + at.lane, rise.low);
}

DW_INLINE void gather_samples(place at, dw_gradient_samples *samples) {
    vu8 fields[DW_SAMPLE_BYTES];
    EACH (tap, DW_GRADIENT_TAPS)
        fields[tap] = tap_at(at, tap) ^ FEATURE_ZERO;
    fields[DW_GRADIENT_TAPS] = vu8_load(samples->rises + at.lane);
    for (unsigned i = DW_GRADIENT_TAPS + 1; i < DW_SAMPLE_BYTES; i++)
        fields[i] = vu8_load(samples->importance + at.lane);
    EACH (tile, DW_SAMPLE_BYTES / DW_PIECE)
        store_columns(samples->each[at.lane] + tile * DW_PIECE, DW_SAMPLE_BYTES,
                      fields + tile * DW_PIECE);
}

/* The same for one lane, which is quicker where few have anything to say, as in a render. */
DW_INLINE void gather_sample(place at, dw_gradient_samples *samples) {
    uint8_t *fields = samples->each[at.lane];
    EACH (tap, DW_GRADIENT_TAPS) {
        uint8_t value = *feature_place(at, TAPS[tap].feature, TAPS[tap].dx, TAPS[tap].dy);
        HIDE(value);
        fields[tap] = value ^ FEATURE_ZERO;
    }
    fields[DW_GRADIENT_TAPS] = samples->rises[at.lane];
    fields[DW_SAMPLE_BYTES - 1] = samples->importance[at.lane];
}

static __attribute__((noinline)) void observe(place at, const dw_gradient_run *run,
                                              dw_gradient_samples *samples) {
    enum { FEW_SAMPLES = 8 };
    flags useless[PARTS];
    EACH (part, PARTS)
        useless[part] = equal_to(vu8_load(samples->importance + part * LANES), 0);
    samples->lanes = ~group_bits(useless);
    if (!samples->lanes)
        return;
    if (__builtin_popcountll(samples->lanes) <= FEW_SAMPLES)
        for (uint64_t lanes = samples->lanes; lanes; lanes &= lanes - 1)
            gather_sample((place){at.recent, at.column, __builtin_ctzll(lanes)}, samples);
    else
        for (; at.lane < DW_GROUP; at.lane += LANES)
            gather_samples(at, samples);
    run->observe(run->context, samples);
}

DW_INLINE void list_escapes(const column_residuals *residuals, uint64_t lanes, dw_sections *escapes,
                            dw_gradient_mode mode) {
    for (; lanes; lanes &= lanes - 1) {
        size_t lane = __builtin_ctzll(lanes);
        uint16_t rank = dw_fold_sign(residuals->low[lane] | residuals->high[lane] << 8);
        *escapes->end[residuals->classes[lane]]++ = rank - first_escape(mode);
    }
}

/* Stores a vector of contexts or of symbols, as halves that are DW_GROUP bytes apart. */
DW_INLINE void store_halves(uint8_t *to, vu8 bytes, unsigned skips) {
    if (BATCH_HALVES == 1) {
        vu8_store(to, bytes);
        return;
    }
    EACH (half, BATCH_HALVES) {
        __builtin_memcpy(to, (uint8_t *)&bytes + half * DW_HALF, DW_MIN(LANES, DW_HALF));
        to += skips >> half & 1 ? 0 : DW_GROUP;
    }
}

typedef struct describer {
    workspace work;
    const dw_gradient_run *run;
    uint8_t *steps; /* for the next half */
} describer;

/* Returns the lanes that are escapes. `samples` may be NULL. */
DW_INLINE flags describe_part(variant kind, const workspace *work, place at, const uint8_t *column,
                              const guess *guessed, unsigned skips, uint8_t *steps,
                              column_residuals *residuals, dw_gradient_samples *samples) {
    store_halves(steps, guessed->context, skips);
    const pairs level = pairs_in(column, at.lane), residual = residual_of(guessed, level);
    store_residuals(residuals, at, guessed, residual);
    const vu8 rank = rank_of(residual);
    const flags hole = equal_pairs(level, work->prepared.hole);
    const vu8 symbols = symbols_for(guessed, level, rank, hole, kind.mode);
    store_halves(steps + DW_HALF, symbols, skips);
    set_features(&work->prepared, at, guessed, level, rank, hole, kind.mode);
    if (samples)
        sample(at, guessed, level, rank, hole, samples);
    return equal_to(symbols, ESCAPE_SYMBOL);
}

DW_INLINE void describe_column(variant kind, describer *state, size_t column,
                               batch batches[BATCHES], dw_gradient_samples *samples) {
    workspace *work = &state->work;
    window *recent = &work->recent;
    const uint8_t *levels = work->layer.columns + column * DW_COLUMN_BYTES;
    const place at = {recent, column};
    prefetch_columns(&work->layer, column);
    EACH (i, BATCHES)
        begin_batch(kind, work, part_of(at, i * BATCH_PARTS), &batches[i]);
    take_border(at, border_features(kind));
    update_busy(&work->layer.shape, column + 1, recent);
    EACH (i, BATCHES)
        predict_batch(kind, work, part_of(at, i * BATCH_PARTS), &batches[i]);
    column_residuals residuals;
    uint64_t escapes = 0;
    EACH (i, BATCHES) {
        const unsigned skips = batches[i].skips;
        if (is_skipped(&batches[i]))
            continue;
        flags escaped[BATCH_PARTS];
        EACH_BATCH_PART(part)
        escaped[part] = describe_part(kind, work, part_of(at, i * BATCH_PARTS + part), levels,
                                      &batches[i].guesses[part], skips, state->steps + part * LANES,
                                      &residuals, samples);
        escapes |= batch_bits(escaped) << i * BATCH;
        state->steps += BATCH_HALVES == 1 || skips ? DW_GROUP : 2 * DW_GROUP;
    }
    if (samples)
        observe(at, state->run, samples);
    keep_border(at, border_features(kind));
    if (state->run->escapes)
        list_escapes(&residuals, escapes, state->run->escapes, kind.mode);
}

DW_INLINE void describe_as(variant kind, describer *state, size_t first, size_t end) {
    batch batches[BATCHES] = {0};
    for (size_t column = first; column < end; column++)
        describe_column(kind, state, column, batches, NULL);
}

static __attribute__((noinline)) void describe_columns(variant kind, describer *state, size_t first,
                                                       size_t end) {
    SPECIALISED(describe_as, kind, state, first, end);
}

DW_INLINE void sample_as(variant kind, describer *state, size_t first, size_t end) {
    batch batches[BATCHES] = {0};
    dw_gradient_samples samples;
    for (size_t column = first; column < end; column++) {
        __builtin_memset(samples.importance, 0, sizeof samples.importance);
        describe_column(kind, state, column, batches, &samples);
    }
}

/* Samples need the past's gradients, whether or not the weights use them. */
static __attribute__((noinline)) void sample_columns(dw_gradient_mode mode, describer *state,
                                                     size_t first, size_t end) {
    const variant kind = {mode, true};
    SPECIALISED(sample_as, kind, state, first, end);
}

static size_t describe(const dw_gradient_layer *layer, const dw_gradient_run *run) {
    describer state;
    open_workspace(layer, run->first, &state.work);
    state.run = run;
    state.steps = run->steps;
    const variant kind = variant_of(layer);
    size_t column = run->first;
    for (size_t sampled = run->sampled.first; sampled < run->end;
         sampled = column - 1 + run->sampled.stride) {
        const size_t near = sampled - DW_MIN(sampled - column, REACH);
        if (column < near)
            describe_columns(kind, &state, column, near);
        describe_columns((variant){kind.mode, true}, &state, near, sampled);
        column = run->sampled.stride == 1 ? run->end : sampled + 1;
        sample_columns(kind.mode, &state, sampled, column);
    }
    describe_columns(kind, &state, column, run->end);
    return (state.steps - run->steps) / DW_COLUMN_BYTES;
}
