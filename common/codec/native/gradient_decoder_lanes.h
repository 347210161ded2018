/* The gradient model's run in the decoder: from symbols and escapes to levels. */
#pragma once

#include "common/codec/native/gradient_batch_lanes.h"
#include "common/codec/native/rans_decoder_lanes.h"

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
        const place at = {recent, column};
        prefetch_columns(&work->layer, column);
        predict_batch(kind, work, at, &upper);
        if (two)
            begin_batch(kind, work, part_of(at, BATCH_PARTS), &lower);
        decode_batch(table, &coder, &upper);
        take_border(at, border_features(kind));
        update_busy(&work->layer.shape, column + 1, recent);
        if (two)
            predict_batch(kind, work, part_of(at, BATCH_PARTS), &lower);
        rebuild_batch(kind, work, at, &upper, escapes);
        if (two)
            decode_batch(table, &coder, &lower);
        begin_batch(kind, work, (place){recent, column + 1}, &upper);
        if (two)
            rebuild_batch(kind, work, part_of(at, BATCH_PARTS), &lower, escapes);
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
