#include "common/codec/native/gradient_lanes.h"
#include "common/codec/native/rans_decoder_lanes.h"
#include "common/codec/native/rans_encoder_lanes.h"

#define ALL_CONTEXTS ((context_range){0, DW_CONTEXTS})

enum { PREFETCH_DISTANCE = 8 * DW_COLUMN_BYTES };

/* A column is worked on in batches: each half alone, unless a vector holds both. */
enum {
    BATCH = LANES > DW_HALF ? LANES : DW_HALF,
    BATCHES = DW_GROUP / BATCH,
    BATCH_PARTS = BATCH / LANES,
    BATCH_HALVES = BATCH / DW_HALF,
    WHOLE_BATCH = (1 << BATCH_HALVES) - 1 /* as a mask of halves */
};

#define EACH_BATCH_PART(part) ROLLED for (size_t part = 0; part < BATCH_PARTS; part++)

/* What a loop is compiled for. */
typedef struct variant {
    dw_gradient_mode mode; /* never DW_GRADIENT_RENDERED, which differs only in a number */
    bool with_past;
} variant;

DW_INLINE variant variant_of(const dw_gradient_layer *layer) {
    variant found = {layer->mode == DW_GRADIENT_RENDERED ? DW_GRADIENT_WARPED : layer->mode};
    for (unsigned set = 0; set < DW_GRADIENT_SETS; set++)
        found.with_past |= dw_gradient_set_uses_past(layer->weights->sets[set]);
    return found;
}

/* Calls `loop` with the common variants as constants. Narrow vectors make long code, so there one
 * copy serves them all. */
#define SPECIALISED(loop, kind, ...)                                                               \
    (LANES == 16 || (kind).mode == DW_GRADIENT_STEADY                                              \
         ? loop(LANES == 16 ? (kind) : (variant){DW_GRADIENT_STEADY, (kind).with_past},            \
                __VA_ARGS__)                                                                       \
     : (kind).mode == DW_GRADIENT_WARPED                                                           \
         ? loop((variant){DW_GRADIENT_WARPED, (kind).with_past}, __VA_ARGS__)                      \
     : (kind).with_past ? loop((variant){DW_GRADIENT_PLAIN, true}, __VA_ARGS__)                    \
                        : loop((variant){DW_GRADIENT_PLAIN, false}, __VA_ARGS__))

/* How many features the row below reads. */
DW_INLINE unsigned border_features(variant kind) {
    return kind.mode != DW_GRADIENT_PLAIN ? SEEN_FROM_BELOW : kind.with_past ? LOW : PLAIN_FEATURES;
}

/* The ranks below this have a symbol each. */
DW_INLINE unsigned first_escape(dw_gradient_mode mode) {
    return mode == DW_GRADIENT_STEADY ? 3 : 4;
}

/* The coder's first symbol is the cheapest by far, so a hole takes it where one is expected. The
 * exchange is its own reverse. */
DW_INLINE vu8 favour_holes(const guess *guessed, vu8 symbols, dw_gradient_mode mode) {
    static const uint8_t exchanges[16] = {[0] = HOLE_SYMBOL, [HOLE_SYMBOL] = HOLE_SYMBOL};
    if (mode == DW_GRADIENT_STEADY)
        return symbols;
    return symbols ^ only_where(guessed->expects_hole, look_up(exchanges, 16, symbols));
}

DW_INLINE void prefetch_columns(const dw_gradient_layer *layer, size_t column) {
    EACH (half, 2) {
        const size_t offset = column * DW_COLUMN_BYTES + PREFETCH_DISTANCE + half * DW_GROUP;
        __builtin_prefetch(layer->columns + offset);
        __builtin_prefetch((layer->past ? layer->past : layer->columns) + offset);
    }
}

/* The halves that are skipped in the batch that starts at this lane. */
DW_INLINE unsigned skips_in(const dw_gradient_layer *layer, size_t column, size_t first) {
    return layer->skips[column] >> first / DW_HALF & WHOLE_BATCH;
}

/* A skipped half is idle, if it shares a vector with one that is not skipped. */
DW_INLINE vu8 busy_at(place at, unsigned skips) {
    vu8 busy = vu8_load(at.recent->busy + at.lane);
    if (BATCH_HALVES == 1)
        return busy;
    return only_where(equal_to((vu8_lane_numbers() / DW_HALF + 1) & (uint8_t)skips, 0), busy);
}

DW_INLINE uint64_t batch_bits(const flags which[BATCH_PARTS]) {
    uint64_t bits = 0;
    EACH (part, BATCH_PARTS)
        bits |= flag_bits(which[part]) << part * LANES;
    return bits;
}

/* A column's residuals, where the escapes among them can be dealt with one by one. */
typedef struct column_residuals {
    _Alignas(LANES) uint8_t low[DW_GROUP];
    uint8_t high[DW_GROUP], classes[DW_GROUP];
} column_residuals;

DW_INLINE void store_residuals(column_residuals *all, place at, const guess *guessed,
                               pairs residual) {
    vu8_store(all->low + at.lane, residual.low);
    vu8_store(all->high + at.lane, residual.high);
    vu8_store(all->classes + at.lane, guessed->class);
}

typedef struct workspace {
    model prepared;
    window recent;
    dw_gradient_layer layer;
} workspace;

DW_INLINE void open_workspace(const dw_gradient_layer *layer, uint32_t column, workspace *work) {
    prepare_model(layer, &work->prepared);
    open_window(layer, column, &work->recent);
    work->layer = *layer;
}

/* A batch on its way through the stages. Each stage is a long chain of instructions, which a
 * processor overlaps only with a stage of another batch, so batches take turns. */
typedef struct batch {
    guess guesses[BATCH_PARTS];
    vu8 symbols[BATCH_PARTS];
    unsigned skips;
} batch;

DW_INLINE bool is_skipped(const batch *made) {
    return __builtin_expect(made->skips == WHOLE_BATCH, 0);
}

DW_INLINE void begin_batch(variant kind, const workspace *work, place at, batch *made) {
    const dw_gradient_layer *layer = &work->layer;
    const uint8_t *past =
        layer->past ? layer->past + at.column * DW_COLUMN_BYTES : work->recent.holes;
    made->skips = skips_in(layer, at.column, at.lane);
    EACH_BATCH_PART(part) {
        if (is_skipped(made))
            set_idle_features(&work->prepared, at, past, kind.with_past, kind.mode);
        else
            look_around(&work->prepared, at, past, busy_at(at, made->skips), kind.with_past,
                        kind.mode, &made->guesses[part]);
        at.lane += LANES;
    }
}

DW_INLINE void predict_batch(variant kind, const workspace *work, place at, batch *made) {
    if (is_skipped(made))
        return;
    EACH_BATCH_PART(part) {
        predict(&work->prepared, at, kind.with_past, kind.mode, &made->guesses[part]);
        at.lane += LANES;
    }
}

/* ---- Encoding ---- */

static bool is_empty(const dw_gradient_layer *layer, size_t column, unsigned half) {
    const uint8_t *low = layer->columns + column * DW_COLUMN_BYTES + half * DW_HALF;
    const uint64_t each_byte = UINT64_MAX / UINT8_MAX, hole = layer->shape.hole;
    uint64_t unlike = 0;
    for (size_t i = 0; i < DW_HALF; i += sizeof unlike)
        unlike |= (dw_load64(low + i) ^ hole % 256 * each_byte) |
                  (dw_load64(low + DW_GROUP + i) ^ hole / 256 * each_byte);
    return !unlike;
}

DW_INLINE vu8 symbols_for(const guess *guessed, pairs level, vu8 rank, flags hole,
                          dw_gradient_mode mode) {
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

/* A half gives its even lanes to the first sixteen states, and its odd lanes to the others. As a
 * step, the first half is in the even lanes and the second in the odd ones. */
DW_INLINE vu8 lanes_in_step_order(void) {
    const vu8 lanes = vu8_lane_numbers();
    return (lanes & 30) | lanes >> 5 | (lanes & 1) << 5;
}

/* The exchange is its own reverse. */
DW_INLINE void exchange_order(const vu8 from[PARTS], vu8 to[PARTS]) {
#if defined(DW_ISA_AVX512)
    *to = (vu8)_mm512_permutexvar_epi8((__m512i)lanes_in_step_order(), (__m512i)*from);
#else
    EACH (part, PARTS) {
        const unsigned odd = part / BATCH_PARTS, first = part % BATCH_PARTS;
        to[part] = narrow(widen(from[first], odd), widen(from[first + BATCH_PARTS], odd));
    }
#endif
}

DW_INLINE void load_halves(const uint8_t *from, vu8 parts[PARTS]) {
    vu8 both[PARTS];
    EACH (half, 2)
        __builtin_memcpy((uint8_t *)both + half * DW_HALF, from + half * DW_GROUP, DW_HALF);
    exchange_order(both, parts);
}

DW_INLINE step step_at(const uint8_t *steps, size_t number) {
    step group;
    load_halves(steps + number * DW_COLUMN_BYTES, group.contexts);
    load_halves(steps + number * DW_COLUMN_BYTES + DW_HALF, group.symbols);
    return group;
}

DW_INLINE bool is_quiet(const step *group) {
    vu8 symbols = {0};
    EACH (part, PARTS)
        symbols |= group->symbols[part];
    return !any_flag(~equal_to(symbols, 0));
}

static void tally(const uint8_t *steps, size_t count, dw_columns tallied, dw_tally *counts) {
    enum { QUIET_STRIDE = 16 };
    unsigned quiet = 0;
    for (size_t number = tallied.first; number < count; number += tallied.stride) {
        const step group = step_at(steps, number);
        if (tallied.stride > 1 || !is_quiet(&group)) {
            tally_step(counts, ALL_CONTEXTS, &group);
        } else if (++quiet % QUIET_STRIDE == 0) {
            step_bins bins;
            find_bins(ALL_CONTEXTS, &group, &bins);
            for (unsigned lane = 0; lane < DW_GROUP; lane++)
                counts->ways[lane % DW_TALLY_WAYS][bins.each[lane]] += QUIET_STRIDE;
        }
    }
}

static void encode(const uint8_t *steps, size_t count, const dw_cdfs *cdfs,
                   dw_rans_encoder *saved) {
    backlog memory;
    encoder coder;
    if (!open_encoder(saved, cdfs, &memory, &coder))
        return;
    while (count-- > 0) {
        step group = step_at(steps, count);
        encode_step(&coder, ALL_CONTEXTS, &group);
    }
    close_encoder(&coder, saved);
}

/* ---- Decoding ---- */

DW_INLINE void decode_symbols(decoder *coder, const shared_table *table, unsigned skips,
                              const guess guesses[BATCH_PARTS], vu8 symbols[BATCH_PARTS]) {
    vu8 bounds[DW_SYMBOLS - 1];
#if defined(DW_ISA_AVX512)
    vu16 halves[2] = {0};
    exchange_order(&guesses->context, symbols);
    shared_bounds(table, DW_CONTEXTS, *symbols, bounds);
    EACH (half, 2)
        if (!(skips >> half & 1)) {
            halves[half] = pop(coder, 0, bounds, half);
            refill(coder);
        }
    exchange_order((vu8[]){narrow(halves[0], halves[1])}, symbols);
#else
    (void)skips;
    EACH (part, BATCH_PARTS) {
        shared_bounds(table, DW_CONTEXTS, guesses[part].context, bounds);
        symbols[part] =
            narrow(pop(coder, part, bounds, 0), pop(coder, BATCH_PARTS + part, bounds, 1));
    }
    refill(coder);
#endif
    coder->at = DW_MIN(coder->at, coder->end);
}

/* Replaces the residuals of the lanes that are escapes. */
DW_INLINE void take_escapes(const guess guesses[BATCH_PARTS], uint64_t lanes, dw_sections *escapes,
                            pairs residuals[BATCH_PARTS], dw_gradient_mode mode) {
    column_residuals all;
    EACH (part, BATCH_PARTS)
        store_residuals(&all, (place){.lane = part * LANES}, &guesses[part], residuals[part]);
    for (; lanes; lanes &= lanes - 1) {
        size_t lane = __builtin_ctzll(lanes);
        uint16_t residual =
            dw_unfold_sign(*escapes->start[all.classes[lane]]++ + first_escape(mode));
        all.low[lane] = residual;
        all.high[lane] = residual >> 8;
    }
    EACH (part, BATCH_PARTS)
        residuals[part] = pairs_in(all.low, part * LANES);
}

DW_INLINE void find_residuals(const guess guesses[BATCH_PARTS], const vu8 symbols[BATCH_PARTS],
                              dw_sections *escapes, pairs residuals[BATCH_PARTS],
                              dw_gradient_mode mode) {
    static const int8_t by_symbol[17] = {0, 0, -1, 1, -2};
    flags escaped[BATCH_PARTS];
    EACH (part, BATCH_PARTS) {
        vu8 low =
            look_up((const uint8_t *)by_symbol + (mode != DW_GRADIENT_STEADY), 16, symbols[part]);
        residuals[part] = (pairs){low, signs_of(low)};
        escaped[part] = equal_to(symbols[part], ESCAPE_SYMBOL);
    }
    uint64_t lanes = batch_bits(escaped);
    if (lanes)
        take_escapes(guesses, lanes, escapes, residuals, mode);
}

DW_INLINE void store_levels(uint8_t *column, place at, pairs level) {
    vu8_store(column + at.lane, level.low);
    vu8_store(column + DW_GROUP + at.lane, level.high);
}

DW_INLINE void rebuild(const model *prepared, place at, const guess *guessed, vu8 symbols,
                       pairs residual, uint8_t *column, dw_gradient_mode mode) {
    if (mode == DW_GRADIENT_STEADY)
        residual = pick_pairs(equal_to(symbols, 0), residual_of(guessed, guessed->past), residual);
    pairs level = subtract_pairs(guessed->lower, flipped(residual, guessed->flip));
    flags hole = equal_to(favour_holes(guessed, symbols, mode), HOLE_SYMBOL) |
                 ~flags_in(guessed->busy) | equal_pairs(level, prepared->hole);
    level = pick_pairs(hole, prepared->hole, level);
    set_features(prepared, at, guessed, level, rank_of(residual), hole, mode);
    store_levels(column, at, level);
}

DW_INLINE void decode_batch(const shared_table *table, decoder *coder, batch *made) {
    if (!is_skipped(made))
        decode_symbols(coder, table, made->skips, made->guesses, made->symbols);
}

DW_INLINE void rebuild_batch(variant kind, const workspace *work, place at, const batch *made,
                             dw_sections *escapes) {
    uint8_t *levels = work->layer.columns + at.column * DW_COLUMN_BYTES;
    if (is_skipped(made)) {
        EACH (part, BATCH_PARTS)
            store_levels(levels + part * LANES, at, work->prepared.hole);
        return;
    }
    pairs residuals[BATCH_PARTS];
    find_residuals(made->guesses, made->symbols, escapes, residuals, kind.mode);
    EACH_BATCH_PART(part) {
        rebuild(&work->prepared, at, &made->guesses[part], made->symbols[part], residuals[part],
                levels, kind.mode);
        at.lane += LANES;
    }
}

DW_INLINE void decode_as(variant kind, workspace *work, const shared_table *table,
                         dw_sections *escapes, dw_rans_decoder *saved) {
    const bool two = BATCHES == 2;
    decoder coder = open_decoder(saved);
    window *recent = &work->recent;
    batch upper = {0}, lower = {0};
    begin_batch(kind, work, (place){recent, 0}, &upper);
    for (size_t column = 0; column < work->layer.shape.columns; column++) {
        const place at = {recent, column}, below = part_of(at, BATCH_PARTS);
        prefetch_columns(&work->layer, column);
        predict_batch(kind, work, at, &upper);
        if (two)
            begin_batch(kind, work, below, &lower);
        decode_batch(table, &coder, &upper);
        take_border(at, border_features(kind));
        update_busy(&work->layer.shape, column + 1, recent);
        if (two)
            predict_batch(kind, work, below, &lower);
        rebuild_batch(kind, work, at, &upper, escapes);
        if (two)
            decode_batch(table, &coder, &lower);
        begin_batch(kind, work, (place){recent, column + 1}, &upper);
        if (two)
            rebuild_batch(kind, work, below, &lower, escapes);
        keep_border(at, border_features(kind));
    }
    close_decoder(&coder, saved);
}

static bool decode(const dw_gradient_layer *layer, const dw_shared_cdfs *cdfs, dw_sections escapes,
                   dw_rans_decoder *coder) {
    const variant kind = variant_of(layer);
    workspace work;
    open_workspace(layer, 0, &work);
    shared_table table;
    prepare_shared_table(cdfs, &table);
    SPECIALISED(decode_as, kind, &work, &table, &escapes, coder);
    return __builtin_memcmp(escapes.start, escapes.end, sizeof escapes.start) == 0;
}

const dw_gradient_kernels DW_KERNEL_TABLE(dw_gradient) = {
    DW_IF_ENCODING(is_empty), DW_IF_ENCODING(describe), DW_IF_ENCODING(tally),
    DW_IF_ENCODING(encode), decode};
