#include "common/codec/native/gradient_lanes.h"
#include "common/codec/native/rans_decoder_lanes.h"
#include "common/codec/native/rans_encoder_lanes.h"

#define ALL_CONTEXTS ((context_range){0, DW_CONTEXTS})

enum { PREFETCH_DISTANCE = 8 * DW_COLUMN_BYTES };

/* Narrow vectors make long code, so there one copy of a loop serves all the modes. */
enum { COPY_FOR_EACH_MODE = LANES > 16 };

/* A rendered layer differs from a warped one only in its model's numbers. */
DW_INLINE dw_gradient_mode shared_mode(const dw_gradient_layer *layer) {
    return layer->mode == DW_GRADIENT_RENDERED ? DW_GRADIENT_WARPED : layer->mode;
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

DW_INLINE const uint8_t *past_column(const dw_gradient_layer *layer, const window *recent,
                                     size_t column) {
    const uint8_t *past = layer->past ? layer->past + column * DW_COLUMN_BYTES : recent->holes;
    EACH (half, 2) {
        __builtin_prefetch(past + PREFETCH_DISTANCE + half * DW_GROUP);
        __builtin_prefetch(layer->columns + column * DW_COLUMN_BYTES + PREFETCH_DISTANCE +
                           half * DW_GROUP);
    }
    return past;
}

/* A column's residuals, where the escapes among them can be dealt with one by one. */
typedef struct column_residuals {
    _Alignas(LANES) uint8_t low[DW_GROUP];
    uint8_t high[DW_GROUP], classes[DW_GROUP];
} column_residuals;

/* ---- Encoding ---- */

DW_INLINE vu8 symbols_for(const guess *guessed, pairs level, vu8 rank, flags hole,
                          dw_gradient_mode mode) {
    static const uint8_t by_rank[2][16] = {{0, 1, 2, 3, ESCAPE_SYMBOL},
                                           {1, 2, 3, ESCAPE_SYMBOL, ESCAPE_SYMBOL}};
    vu8 symbols = pick(hole, vu8_splat(HOLE_SYMBOL),
                       look_up(by_rank[mode == DW_GRADIENT_STEADY], 16, at_most(rank, 4)));
    if (mode == DW_GRADIENT_STEADY)
        return only_where(~equal_pairs(level, guessed->past), symbols);
    return favour_holes(guessed, symbols, mode);
}

/* Least squares, with each pixel weighed by the inverse of its error, tends to the least absolute
 * error. That follows a surface, where plain least squares would be pulled about by its edges. */
DW_INLINE void sample(place at, const guess *guessed, pairs level, vu8 rank, flags useless,
                      dw_gradient_samples *samples) {
    static const uint8_t by_error[16] = {8, 8, 8, 6, 4, 3, 2, 2, 1, 1, 1, 1};
    pairs rise = subtract_pairs(level, guessed->base);
    useless |= guessed->copies | ~equal(rise.high, signs_of(rise.low));
    vu8_store(samples->importance + at.lane,
              only_where(~useless, look_up(by_error, 16, error_of(guessed, rank) >> 4)));
    vu8_store(samples->sets + at.lane, guessed->set);
    vu8_store(samples->rises + at.lane, rise.low);
}

static __attribute__((noinline)) void observe(const window *recent, const dw_gradient_run *run,
                                              dw_gradient_samples *samples) {
    flags useless[PARTS];
    EACH (part, PARTS)
        useless[part] = equal_to(vu8_load(samples->importance + part * LANES), 0);
    samples->lanes = ~group_bits(useless);
    if (!samples->lanes)
        return;
    for (place at = place_in(recent); at.lane < DW_GROUP; at.lane += LANES) {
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

typedef struct part_range {
    size_t first, end;
} part_range;

/* Lanes are idle before their first rows and after their last. The window holds the features of
 * idle lanes from the start, and again once it has slid past a row's end. */
DW_INLINE part_range parts_at_work(const dw_wavefront *shape, size_t column) {
    const size_t last_lane = (shape->rows - 1) % DW_GROUP, left = shape->columns - column;
    const size_t finishing = (left + REACH + 1) / DW_SKEW;
    return (part_range){(last_lane - DW_MIN(last_lane, finishing)) / LANES,
                        DW_MIN(column / (DW_SKEW * LANES) + 1, PARTS)};
}

/* Returns the lanes that are escapes. `samples` may be NULL. */
DW_INLINE uint64_t describe_column(const model *prepared, const window *recent,
                                   const uint8_t *column, const uint8_t *past, uint8_t *step_bytes,
                                   column_residuals *residuals, dw_gradient_samples *samples,
                                   part_range parts, bool wants_past, dw_gradient_mode mode) {
    flags escaped[PARTS];
    const place first = place_in(recent);
    ROLLED
    for (size_t part = 0; part < PARTS; part++) {
        const place at = part_of(first, part);
        if (PARTS > 1 && __builtin_expect(part < parts.first || part >= parts.end, 0) && !samples) {
            EACH (half, 2)
                vu8_store(step_bytes + half * DW_GROUP + at.lane, (vu8){0});
            escaped[part] = (flags){0};
            continue;
        }
        __asm__ volatile("" : "+r"(prepared)); /* or GCC copies the weights for each column */
        guess guessed;
        vu8_store(step_bytes + at.lane,
                  guess_at(prepared, at, past, recent->busy, wants_past, mode, &guessed));
        pairs level = pairs_in(column, at.lane), residual = residual_of(&guessed, level);
        flags hole = equal_pairs(level, prepared->hole);
        vu8 symbols = symbols_for(&guessed, level, rank_of(residual), hole, mode);
        vu8_store(step_bytes + DW_GROUP + at.lane, symbols);
        vu8_store(residuals->low + at.lane, residual.low);
        vu8_store(residuals->high + at.lane, residual.high);
        vu8_store(residuals->classes + at.lane, class_of(at, &guessed));
        escaped[part] = equal_to(symbols, ESCAPE_SYMBOL);
        set_features(at, &guessed, level, residual, hole, mode);
        if (__builtin_expect(samples != NULL, 0))
            sample(at, &guessed, level, rank_of(residual), hole, samples);
    }
    return group_bits(escaped);
}

DW_INLINE void describe_as(const dw_gradient_layer *layer, const dw_gradient_run *run,
                           dw_gradient_mode mode) {
    model prepared;
    prepare_model(layer, &prepared);
    const dw_wavefront shape = layer->shape;
    window recent;
    open_window(layer, run->first, &recent);
    dw_gradient_samples samples;
    _Alignas(LANES) uint8_t unwanted[DW_COLUMN_BYTES];
    for (size_t column = run->first, sampled = run->sampled.first; column < run->end; column++) {
        const size_t offset = column * DW_COLUMN_BYTES;
        column_residuals residuals;
        take_border(&recent);
        uint64_t escaped = describe_column(
            &prepared, &recent, layer->columns + offset, past_column(layer, &recent, column),
            run->steps ? run->steps + offset : unwanted, &residuals,
            column == sampled ? &samples : NULL, parts_at_work(&shape, column),
            prepared.uses_past || column + REACH > sampled, mode);
        update_busy(&shape, column + 1, &recent);
        if (column == sampled) {
            observe(&recent, run, &samples);
            sampled += run->sampled.stride;
        }
        slide(&recent);
        if (run->escapes)
            list_escapes(&residuals, escaped, run->escapes, mode);
    }
}

static void describe(const dw_gradient_layer *layer, const dw_gradient_run *run) {
    if (!COPY_FOR_EACH_MODE)
        describe_as(layer, run, shared_mode(layer));
    else if (layer->mode == DW_GRADIENT_PLAIN)
        describe_as(layer, run, DW_GRADIENT_PLAIN);
    else if (layer->mode == DW_GRADIENT_STEADY)
        describe_as(layer, run, DW_GRADIENT_STEADY);
    else
        describe_as(layer, run, DW_GRADIENT_WARPED);
}

DW_INLINE step step_at(const uint8_t *steps, size_t column) {
    step group;
    EACH (part, PARTS) {
        pairs both = pairs_in(steps + column * DW_COLUMN_BYTES, part * LANES);
        group.contexts[part] = both.low;
        group.symbols[part] = both.high;
    }
    return group;
}

static void tally(const dw_gradient_layer *layer, const uint8_t *steps, dw_columns columns,
                  dw_tally *counts) {
    for (size_t column = columns.first; column < layer->shape.columns; column += columns.stride) {
        step group = step_at(steps, column);
        tally_step(counts, ALL_CONTEXTS, &group);
    }
}

static void encode(const dw_gradient_layer *layer, const uint8_t *steps, dw_rans_encoder *saved) {
    backlog memory;
    encoder coder;
    if (!open_encoder(saved, layer->cdfs, &memory, &coder))
        return;
    for (size_t column = layer->shape.columns; column-- > 0;) {
        step group = step_at(steps, column);
        encode_step(&coder, ALL_CONTEXTS, &group);
    }
    close_encoder(&coder, saved);
}

/* ---- Decoding ---- */

/* Replaces the residuals of the lanes that are escapes. */
DW_INLINE void take_escapes(place first, const guess guesses[PARTS], uint64_t lanes,
                            dw_sections *escapes, pairs residuals[PARTS], dw_gradient_mode mode) {
    column_residuals column;
    EACH (part, PARTS) {
        const place at = part_of(first, part);
        vu8_store(column.low + at.lane, residuals[part].low);
        vu8_store(column.high + at.lane, residuals[part].high);
        vu8_store(column.classes + at.lane, class_of(at, &guesses[part]));
    }
    for (; lanes; lanes &= lanes - 1) {
        size_t lane = __builtin_ctzll(lanes);
        uint16_t residual =
            dw_unfold_sign(*escapes->start[column.classes[lane]]++ + first_escape(mode));
        column.low[lane] = residual;
        column.high[lane] = residual >> 8;
    }
    EACH (part, PARTS)
        residuals[part] = pairs_in(column.low, part * LANES);
}

DW_INLINE void find_residuals(place first, const guess guesses[PARTS], const vu8 symbols[PARTS],
                              dw_sections *escapes, pairs residuals[PARTS], dw_gradient_mode mode) {
    static const int8_t by_symbol[17] = {0, 0, -1, 1, -2};
    flags escaped[PARTS];
    EACH (part, PARTS) {
        vu8 low =
            look_up((const uint8_t *)by_symbol + (mode != DW_GRADIENT_STEADY), 16, symbols[part]);
        residuals[part] = (pairs){low, signs_of(low)};
        escaped[part] = equal_to(symbols[part], ESCAPE_SYMBOL);
    }
    uint64_t lanes = group_bits(escaped);
    if (lanes)
        take_escapes(first, guesses, lanes, escapes, residuals, mode);
}

DW_INLINE void rebuild(const model *prepared, place at, const guess *guessed, vu8 symbols,
                       pairs residual, uint8_t *column, dw_gradient_mode mode) {
    if (mode == DW_GRADIENT_STEADY)
        residual = pick_pairs(equal_to(symbols, 0), residual_of(guessed, guessed->past), residual);
    pairs level = add_pairs(guessed->upper,
                            (pairs){residual.low ^ guessed->flip, residual.high ^ guessed->flip});
    flags hole = equal_to(symbols, HOLE_SYMBOL) | ~flags_in(guessed->busy) |
                 equal_pairs(level, prepared->hole);
    level = pick_pairs(hole, prepared->hole, level);
    set_features(at, guessed, level, residual, hole, mode);
    vu8_store(column + at.lane, level.low);
    vu8_store(column + DW_GROUP + at.lane, level.high);
}

DW_INLINE void decode_as(const dw_gradient_layer *layer, dw_sections *escapes,
                         dw_rans_decoder *saved, dw_gradient_mode mode) {
    decoder coder = open_decoder(saved);
    model prepared;
    prepare_model(layer, &prepared);
    const dw_wavefront shape = layer->shape;
    window recent;
    open_window(layer, 0, &recent);
    const dw_cdfs cdfs = *layer->cdfs;
    for (size_t column = 0; column < shape.columns; column++) {
        const place first = place_in(&recent);
        const uint8_t *past = past_column(layer, &recent, column);
        guess guesses[PARTS];
        vu8 contexts[PARTS], symbols[PARTS];
        EACH_PART (part)
            contexts[part] = guess_at(&prepared, part_of(first, part), past, recent.busy,
                                      prepared.uses_past, mode, &guesses[part]);
        half_decoded pending;
        decode_even(&coder, &cdfs, ALL_CONTEXTS, contexts, &pending);
        take_border(&recent);
        update_busy(&shape, column + 1, &recent);
        decode_odd(&coder, &pending, symbols);
        EACH (part, PARTS)
            symbols[part] = favour_holes(&guesses[part], symbols[part], mode);
        pairs residuals[PARTS];
        find_residuals(first, guesses, symbols, escapes, residuals, mode);
        EACH_PART (part)
            rebuild(&prepared, part_of(first, part), &guesses[part], symbols[part], residuals[part],
                    layer->columns + column * DW_COLUMN_BYTES, mode);
        slide(&recent);
    }
    close_decoder(&coder, saved);
}

static bool decode(const dw_gradient_layer *layer, dw_sections escapes, dw_rans_decoder *coder) {
    if (!COPY_FOR_EACH_MODE)
        decode_as(layer, &escapes, coder, shared_mode(layer));
    else if (layer->mode == DW_GRADIENT_PLAIN)
        decode_as(layer, &escapes, coder, DW_GRADIENT_PLAIN);
    else if (layer->mode == DW_GRADIENT_STEADY)
        decode_as(layer, &escapes, coder, DW_GRADIENT_STEADY);
    else
        decode_as(layer, &escapes, coder, DW_GRADIENT_WARPED);
    return __builtin_memcmp(escapes.start, escapes.end, sizeof escapes.start) == 0;
}

const dw_gradient_kernels DW_KERNEL_TABLE(dw_gradient) = {
    DW_IF_ENCODING(describe), DW_IF_ENCODING(tally), DW_IF_ENCODING(encode), decode};
