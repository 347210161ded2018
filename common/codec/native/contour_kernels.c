#include "common/codec/native/contour_lanes.h"

/* The symbols. Symbol 0 must be the one that can be nearly certain, so in a steady layer it trades
 * places with SAME. */
enum { NEAREST, SECOND, THIRD, HOLE, SAME, ESCAPE };

DW_INLINE uint8_t nearest_symbol(bool steady) {
    return steady ? SAME : NEAREST;
}

DW_INLINE uint8_t same_symbol(bool steady) {
    return steady ? NEAREST : SAME;
}

DW_INLINE pairs hole_level(void) {
    return (pairs){vu8_splat(DW_HOLE_LEVEL & 255), vu8_splat(DW_HOLE_LEVEL >> 8)};
}

DW_INLINE pairs flipped(pairs numbers, vu8 flip) {
    return (pairs){numbers.low ^ flip, numbers.high ^ flip};
}

DW_INLINE flags busy_at(const model *prepared, unsigned lane) {
    return equal_to(vu8_load(prepared->busy + lane), 255);
}

/* ---- Encoding ---- */

static void observe(const dw_layer *layer, uint32_t column, unsigned half, dw_samples *samples,
                    size_t first) {
    uint8_t busy[DW_SHEET_LANES], clamped[16];
    dw_mark_busy_lanes(layer->shape, busy);
    fill_terms(1, clamped);
    for (unsigned lane = 0; lane < dw_sheet_lanes(layer->shape); lane += LANES) {
        size_t offset = (size_t)column * PITCH + lane;
        place at = {layer->sheet + offset, layer->past + offset};
        vu8 holes, base = find_base(at, &holes).low;
        pairs level = pairs_at(at.now, 0, 0);
        vu8 own = difference_index(level.low, base);
        flags useless = looks_empty(level) | equal_to(own, 15) | equal_to(vu8_load(busy + lane), 0);
        if (layer->steady)
            useless |= is_unchanged(at, 0, 0);
        for (unsigned tap = 0; tap <= DW_CONTOUR_TAPS; tap++) {
            vu8 index = tap < DW_CONTOUR_TAPS ? difference_index(tap_at(at, tap), base) : own;
            vu16 words = widen(only_where(~useless, look_up(clamped, 16, index)), half);
            vi16_store(samples->rows[tap] + first + lane / 2, (vi16)(words << 8) >> 8);
        }
    }
}

DW_INLINE vu8 symbols_for(place at, pairs residual, bool steady) {
    pairs level = pairs_at(at.now, 0, 0);
    flags same = equal_pairs(level, pairs_at(at.past, 0, 0));
    flags empty = equal_pairs(level, hole_level());
    vu8 sign = signs_of(residual.low);
    vu8 rank =
        pick(equal(residual.high, sign), (residual.low + residual.low) ^ sign, vu8_splat(255));

    vu8 symbols = steady ? vu8_splat(ESCAPE) : add_where(same, vu8_splat(ESCAPE), SAME - ESCAPE);
    symbols = pick(not_below(vu8_splat(THIRD), rank), rank, symbols);
    symbols = pick(empty, vu8_splat(HOLE), symbols);
    symbols = pick(equal_to(rank, 0), vu8_splat(nearest_symbol(steady)), symbols);
    return steady ? only_where(~same, symbols) : symbols;
}

/* The contexts, symbols and residuals of the group that starts at `lane`. */
DW_INLINE void describe(const model *prepared, place column, unsigned lane, bool steady,
                        step *group, pairs residuals[PARTS]) {
    EACH_PART(part) {
        unsigned first = lane + part * LANES;
        place at = {column.now + first, column.past + first};
        flags busy = busy_at(prepared, first);
        guess made = guess_at(prepared, at, busy, steady);
        residuals[part] = flipped(subtract_pairs(pairs_at(at.now, 0, 0), made.above), made.flip);
        group->contexts[part] = made.context;
        group->symbols[part] = only_where(busy, symbols_for(at, residuals[part], steady));
    }
}

DW_INLINE place column_of(const dw_layer *layer, uint32_t column) {
    return (place){layer->sheet + (size_t)column * PITCH, layer->past + (size_t)column * PITCH};
}

DW_INLINE void tally_as(const dw_layer *layer, dw_columns columns, dw_tally *counts, bool steady) {
    model prepared;
    prepare_model(layer, &prepared);
    for (uint32_t column = columns.first; column < layer->shape.columns; column += columns.stride)
        for (unsigned lane = 0; lane < dw_sheet_lanes(layer->shape); lane += DW_GROUP) {
            step group;
            pairs residuals[PARTS];
            describe(&prepared, column_of(layer, column), lane, steady, &group, residuals);
            tally_step(counts, contexts_of(steady), &group);
        }
}

static void tally(const dw_layer *layer, dw_columns columns, dw_tally *counts) {
    if (layer->steady)
        tally_as(layer, columns, counts, true);
    else
        tally_as(layer, columns, counts, false);
}

/* Puts a group's escapes before the others. */
DW_INLINE void prepend_escapes(dw_escapes *escapes, const step *group, const pairs *residuals) {
    uint64_t bits = 0;
    EACH_PART(part) bits |= flag_bits(equal_to(group->symbols[part], ESCAPE)) << part * LANES;
    unsigned count = __builtin_popcountll(bits);
    escapes->low -= count;
    escapes->high -= count;
#if defined(DW_ISA_AVX512)
    uint64_t first = _bzhi_u64(UINT64_MAX, count);
    _mm512_mask_storeu_epi8(escapes->low, first,
                            _mm512_maskz_compress_epi8(bits, (__m512i)residuals->low));
    _mm512_mask_storeu_epi8(escapes->high, first,
                            _mm512_maskz_compress_epi8(bits, (__m512i)residuals->high));
#else
    uint8_t low[DW_GROUP], high[DW_GROUP];
    EACH_PART(part) {
        vu8_store(low + part * LANES, residuals[part].low);
        vu8_store(high + part * LANES, residuals[part].high);
    }
    for (unsigned i = 0; bits; i++, bits &= bits - 1) {
        escapes->low[i] = low[__builtin_ctzll(bits)];
        escapes->high[i] = high[__builtin_ctzll(bits)];
    }
#endif
}

DW_INLINE size_t encode_as(const dw_layer *layer, dw_escapes escapes, dw_rans_encoder *saved,
                           bool steady) {
    encoder coder;
    if (!open_encoder(saved, &coder))
        return 0;
    model prepared;
    prepare_model(layer, &prepared);
    const dw_odds odds = *layer->odds;
    const uint8_t *end = escapes.low;
    const unsigned lanes = dw_sheet_lanes(layer->shape);
    for (uint32_t index = layer->shape.columns; index-- > 0;) {
        place column = column_of(layer, index);
        for (unsigned after = lanes; after > 0; after -= DW_GROUP) {
            step group;
            pairs residuals[PARTS];
            describe(&prepared, column, after - DW_GROUP, steady, &group, residuals);
            encode_step(&coder, &odds, contexts_of(steady), &group);
            prepend_escapes(&escapes, &group, residuals);
        }
    }
    close_encoder(&coder, saved);
    return end - escapes.low;
}

static size_t encode(const dw_layer *layer, dw_escapes escapes, dw_rans_encoder *coder) {
    return layer->steady ? encode_as(layer, escapes, coder, true)
                         : encode_as(layer, escapes, coder, false);
}

/* ---- Decoding ---- */

#if !defined(DW_ISA_AVX512)
/* Moves the bytes in each 16 lanes up by a constant, with zeros coming in. */
#if defined(DW_ISA_AVX2)
#define MOVED_UP(bytes, by) ((vu8)_mm256_slli_si256((__m256i)(bytes), by))
#else
#define FOUR_FROM(i) (i), (i) + 1, (i) + 2, (i) + 3
#define MOVED_UP(bytes, by)                                                                        \
    __builtin_shufflevector((vu8){0}, bytes, FOUR_FROM(16 - by), FOUR_FROM(20 - by),               \
                            FOUR_FROM(24 - by), FOUR_FROM(28 - by))
#endif
#endif

/* The next escapes, in the flagged lanes; 0 elsewhere. */
DW_INLINE pairs take_escapes(dw_escapes *escapes, flags which) {
#if defined(DW_ISA_AVX512)
    pairs taken = {(vu8)_mm512_maskz_expand_epi8(which, (__m512i)vu8_load(escapes->low)),
                   (vu8)_mm512_maskz_expand_epi8(which, (__m512i)vu8_load(escapes->high))};
    unsigned count = __builtin_popcountll(which);
#else
    vu8 counted = which; /* minus the number of flags up to each lane */
    counted += MOVED_UP(counted, 1);
    counted += MOVED_UP(counted, 2);
    counted += MOVED_UP(counted, 4);
    counted += MOVED_UP(counted, 8);
    vu8 indexes = ~(counted & which);
    unsigned in_piece = (uint8_t)-counted[15];
    pairs taken = {shuffle(load_pieces(escapes->low, in_piece), indexes),
                   shuffle(load_pieces(escapes->high, in_piece), indexes)};
    unsigned count = LANES == 16 ? in_piece : (unsigned)__builtin_popcountll(flag_bits(which));
#endif
    escapes->low += count;
    escapes->high += count;
    return taken;
}

DW_INLINE pairs level_for(const guess *made, vu8 symbols, flags busy, pairs past,
                          dw_escapes *escapes, bool steady) {
    static const uint8_t lows[16] = {[SECOND] = 255, [THIRD] = 1}, highs[16] = {[SECOND] = 255};
    pairs residual = take_escapes(escapes, equal_to(symbols, ESCAPE));
    residual.low |= look_up(lows, 16, symbols);
    residual.high |= look_up(highs, 16, symbols);
    pairs level = add_pairs(made->above, flipped(residual, made->flip));
    level = pick_pairs(equal_to(symbols, HOLE), hole_level(), level);
    return pick_pairs(equal_to(symbols, same_symbol(steady)) | ~busy, past, level);
}

DW_INLINE size_t decode_as(const dw_layer *layer, dw_escapes escapes, dw_rans_decoder *saved,
                           bool steady) {
    decoder coder = open_decoder(saved);
    model prepared;
    prepare_model(layer, &prepared);
    const dw_odds odds = *layer->odds;
    const uint8_t *start = escapes.low, *past = layer->past;
    const unsigned lanes = dw_sheet_lanes(layer->shape);
    uint8_t *now = layer->sheet, *end = now + (size_t)layer->shape.columns * PITCH;
    for (; now < end; now += PITCH, past += PITCH)
        for (unsigned lane = 0; lane < lanes; lane += DW_GROUP) {
            step group;
            guess made[PARTS];
            EACH_PART(part) {
                unsigned first = lane + part * LANES;
                made[part] = guess_at(&prepared, (place){now + first, past + first},
                                      busy_at(&prepared, first), steady);
                group.contexts[part] = made[part].context;
            }
            decode_step(&coder, &odds, contexts_of(steady), &group);
            EACH_PART(part) {
                unsigned first = lane + part * LANES;
                pairs level = level_for(&made[part], group.symbols[part], busy_at(&prepared, first),
                                        pairs_at(past + first, 0, 0), &escapes, steady);
                vu8_store(now + first, level.low);
                vu8_store(now + first + DW_SHEET_LANES, level.high);
            }
        }
    close_decoder(&coder, saved);
    return escapes.low - start;
}

static size_t decode(const dw_layer *layer, dw_escapes escapes, dw_rans_decoder *coder) {
    return layer->steady ? decode_as(layer, escapes, coder, true)
                         : decode_as(layer, escapes, coder, false);
}

const dw_contour_kernels DW_KERNEL_TABLE(dw_contour) = {observe, tally, encode, decode};
