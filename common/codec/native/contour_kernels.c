#include "common/codec/native/contour_lanes.h"
#include "common/codec/native/escapes_lanes.h"
#include "common/codec/native/rans_decoder_lanes.h"
#include "common/codec/native/rans_encoder_lanes.h"

enum { PREFETCH_DISTANCE = 12 * PITCH };

DW_INLINE void prefetch(const model *prepared, ptrdiff_t offset) {
    for (unsigned byte = 0; byte < 2; byte++, offset += DW_SKEWED_LANES) {
        __builtin_prefetch(prepared->now + offset);
        __builtin_prefetch(prepared->past + offset);
    }
}

/* ---- Encoding ---- */

static void observe(const dw_layer *layer, uint32_t column, unsigned half, dw_samples *samples,
                    size_t first) {
    uint8_t clamped[16];
    fill_terms(1, clamped);
    for (unsigned lane = 0; lane < dw_skewed_lanes(layer->shape); lane += LANES) {
        ptrdiff_t offset = (size_t)column * PITCH + lane;
        place at = {layer->skewed + offset, layer->past + offset};
        vu8 holes, base = find_base(at, &holes).low;
        pairs level = pairs_at(at.now, 0, 0);
        vu8 own = difference_index(level.low, base);
        flags useless = looks_empty(level) | not_below(own, vu8_splat(15)) |
                        equal_to(vu8_load(layer->busy + lane), 0);
        if (layer->steady)
            useless |= is_unchanged(at, 0, 0) & is_unchanged(at, -1, 0) & is_unchanged(at, 0, -1);
        for (unsigned tap = 0; tap <= DW_CONTOUR_TAPS; tap++) {
            vu8 index = tap < DW_CONTOUR_TAPS ? difference_index(tap_at(at, tap), base) : own;
            vu16 wide = widen(only_where(~useless, shuffle(load_repeated(clamped), index)), half);
            vi16_store(samples->rows[tap] + first + lane / 2, (vi16)(wide << 8) >> 8);
        }
    }
}

DW_INLINE vu8 symbols_for(place at, const guess *guessed, pairs residual, bool steady) {
    pairs level = pairs_at(at.now, 0, 0), past = pairs_at(at.past, 0, 0);
    flags same = equal_pairs(level, past), empty = equal_pairs(level, hole_level());
    vu8 symbols = symbol_of(residual, steady);
    if (!steady)
        return pick(equal_to(symbols, ESCAPE),
                    pick(empty, vu8_splat(HOLE), pick(same, vu8_splat(SAME), symbols)), symbols);
    symbols =
        pick(equal_to(residual.low & residual.high, 255), spare_symbol(guessed, past), symbols);
    return only_where(~same, pick(empty, vu8_splat(1 + HOLE), symbols));
}

DW_INLINE void describe(const model *prepared, ptrdiff_t offset, bool steady, step *group,
                        pairs residuals[PARTS]) {
    EACH_PART (part) {
        place at = place_at(prepared, offset);
        guess guessed = guess_at(prepared, offset, steady, &group->contexts[part]);
        pairs residual = residuals[part] = residual_of(&guessed, pairs_at(at.now, 0, 0));
        group->symbols[part] =
            busy_at(prepared, offset) & symbols_for(at, &guessed, residual, steady);
        offset += LANES;
    }
}

DW_INLINE void tally_as(const dw_layer *layer, dw_columns columns, dw_tally *counts, bool steady) {
    model prepared;
    prepare_model(layer, &prepared);
    for (size_t column = columns.first; column < layer->shape.columns; column += columns.stride)
        for (unsigned lane = 0; lane < prepared.lanes; lane += DW_GROUP) {
            step group;
            pairs residuals[PARTS];
            describe(&prepared, column * PITCH + lane, steady, &group, residuals);
            tally_step(counts, contexts_of(steady), &group);
        }
}

static void tally(const dw_layer *layer, dw_columns columns, dw_tally *counts) {
    if (layer->steady)
        tally_as(layer, columns, counts, true);
    else
        tally_as(layer, columns, counts, false);
}

/* At an edge, a pixel is often on the surface that is up and to the right. Residuals 0 to 2 are
 * free to say so in an escape. */
DW_INLINE pairs escape_for(const uint8_t *at, pairs residual) {
    pairs level = pairs_at(at, 0, 0), other = pairs_at(at, 1, -1);
    vu8 code = level.low - other.low + 1;
    flags beside = equal(level.high, other.high) & not_below(vu8_splat(2), code) &
                   not_below(residual.low + 2, vu8_splat(7));
    return (pairs){pick(beside, code, residual.low), only_where(~beside, residual.high)};
}

/* A group's residuals, and the lanes that are escapes. */
typedef struct escape_group {
    pairs residuals[PARTS];
    uint64_t lanes;
    const uint8_t *at; /* in the skewed plane */
} escape_group;

/* Puts the groups' escapes before the others. */
DW_INLINE void list_escapes(escape_group *first, const escape_group *end, dw_escapes *escapes) {
    dw_escapes list = *escapes;
    for (escape_group *group = first; group < end; group++)
        EACH (part, PARTS)
            group->residuals[part] = escape_for(group->at + part * LANES, group->residuals[part]);
#if defined(DW_ISA_AVX512)
    for (const escape_group *group = first; group < end; group++) {
        size_t count = __builtin_popcountll(group->lanes);
        pairs codes = *group->residuals;
        store_before(list.low, _mm512_maskz_compress_epi8(group->lanes, (__m512i)codes.low), count);
        store_before(list.high, _mm512_maskz_compress_epi8(group->lanes, (__m512i)codes.high),
                     count);
        list = (dw_escapes){list.low - count, list.high - count};
    }
#else
    uint64_t waiting = UINT64_MAX;
    for (const escape_group *group = first; group < end;) {
        uint64_t lanes = group->lanes & waiting;
        unsigned lane = 63 - __builtin_clzll(lanes);
        const uint8_t *low = (const uint8_t *)&group->residuals[lane / LANES] + lane % LANES;
        *--list.low = low[0];
        *--list.high = low[LANES];
        bool last = (lanes & (lanes - 1)) == 0;
        waiting = ((UINT64_C(1) << lane) - 1) | -(uint64_t)last;
        group += last;
    }
#endif
    *escapes = list;
}

DW_INLINE void encode_group(const model *prepared, ptrdiff_t offset, bool steady, encoder *coder,
                            escape_group *found) {
    step group;
    describe(prepared, offset, steady, &group, found->residuals);
    flags escaped[PARTS];
    EACH (part, PARTS)
        escaped[part] = equal_to(group.symbols[part], ESCAPE);
    found->lanes = group_bits(escaped);
    found->at = prepared->now + offset;
    encode_step(coder, contexts_of(steady), &group);
}

/* Where escapes are listed one by one, the groups that have any are put aside for a single loop: a
 * loop for each would mostly be mispredicted. */
DW_INLINE size_t encode_as(const dw_layer *layer, dw_escapes escapes, dw_rans_encoder *saved,
                           bool steady) {
    backlog memory;
    encoder coder;
    if (!open_encoder(saved, layer->cdfs, &memory, &coder))
        return 0;
    model prepared;
    prepare_model(layer, &prepared);
    const uint8_t *end = escapes.low;
    escape_group aside[32], *next = aside;
    for (ptrdiff_t column = layer->shape.columns; column-- > 0;) {
        for (unsigned after = prepared.lanes; after > 0; after -= DW_GROUP) {
            ptrdiff_t offset = column * PITCH + after - DW_GROUP;
            prefetch(&prepared, offset - PREFETCH_DISTANCE);
            escape_group own;
            encode_group(&prepared, offset, steady, &coder, PARTS == 1 ? &own : next);
            if (PARTS == 1)
                list_escapes(&own, &own + 1, &escapes);
            else
                next += next->lanes != 0;
        }
        if (column == 0 || next > aside + DW_COUNT(aside) - DW_SKEWED_LANES / DW_GROUP) {
            list_escapes(aside, next, &escapes);
            next = aside;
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

/* The guesses for the group at `offset` in the skewed plane. */
typedef struct forecast {
    ptrdiff_t offset;
    guess guesses[PARTS];
    vu8 contexts[PARTS];
} forecast;

DW_INLINE void forecast_at(const model *prepared, ptrdiff_t offset, bool steady, forecast *made) {
    made->offset = offset;
    EACH_PART (part)
        made->guesses[part] =
            guess_at(prepared, offset + part * LANES, steady, &made->contexts[part]);
}

DW_INLINE pairs level_for(const model *prepared, ptrdiff_t offset, const guess *guessed,
                          vu8 symbols, dw_escapes *escapes, bool steady) {
    static const uint8_t residuals[17] = {[1 + NEAREST] = 1, [1 + THIRD] = 2};
    place at = place_at(prepared, offset);
    flags escaped = equal_to(symbols, ESCAPE);
    pairs past = pairs_at(at.past, 0, 0), residual = {look_up(residuals + !steady, 16, symbols)};
    if (steady)
        residual = pick_pairs(equal(symbols, spare_symbol(guessed, past)) & ~escaped,
                              (pairs){vu8_splat(255), vu8_splat(255)}, residual);
    pairs level;
    /* Only narrow vectors lack escapes often enough for a branch to pay. */
    if (LANES == 16 && !any_flag(escaped)) {
        level = add_pairs(guessed->anchor, flipped(residual, guessed->flip));
    } else {
        pairs taken = take_escapes(escapes, escaped);
        residual = (pairs){residual.low | taken.low, residual.high | taken.high};
        flags beside = escaped & equal_to(residual.high, 0) & not_below(vu8_splat(2), residual.low);
        pairs other = pairs_at(at.now, 1, -1);
        level = pick_pairs(beside, (pairs){other.low + residual.low - 1, other.high},
                           add_pairs(guessed->anchor, flipped(residual, guessed->flip)));
    }
    level = pick_pairs(equal_to(symbols, HOLE + steady), hole_level(), level);
    flags same = equal_to(symbols, steady ? 0 : SAME) | equal_to(busy_at(prepared, offset), 0);
    return pick_pairs(same, past, level);
}

DW_INLINE void rebuild(const model *prepared, const forecast *ahead, const vu8 *symbols,
                       dw_escapes *escapes, bool steady) {
    EACH_PART (part) {
        ptrdiff_t offset = ahead->offset + part * LANES;
        pairs level =
            level_for(prepared, offset, &ahead->guesses[part], symbols[part], escapes, steady);
        vu8_store(prepared->now + offset, level.low);
        vu8_store(prepared->now + offset + DW_SKEWED_LANES, level.high);
    }
}

/* A forecast of few vectors stays in registers if it is copied. A longer one is in memory. */
DW_INLINE void move_on(forecast **ahead, forecast **behind) {
    forecast *spare = *behind;
    if (LANES == 16) {
        *behind = *ahead;
        *ahead = spare;
    } else {
        *spare = **ahead;
    }
}

/* Three groups are under way at once: one being forecast, one decoded and one rebuilt. Each of
 * those is a long chain of instructions, which a processor overlaps only if they come in turns. The
 * last two forecasts are of the margin, and go unused. */
DW_INLINE size_t decode_as(const dw_layer *layer, dw_escapes escapes, dw_rans_decoder *saved,
                           bool steady) {
    decoder coder = open_decoder(saved);
    model prepared;
    prepare_model(layer, &prepared);
    const dw_cdfs cdfs = *layer->cdfs;
    const uint8_t *start = escapes.low;
    size_t groups = layer->shape.columns * (prepared.lanes / DW_GROUP);
    ptrdiff_t offset = 0;
    forecast slots[2] = {0}, *ahead = &slots[0], *behind = &slots[1];
    half_decoded pending = {0};
    vu8 symbols[PARTS] = {0};
    for (size_t turn = 0; turn < groups + 2; turn++) {
        bool decoding = turn >= 1 && turn <= groups;
        if (turn >= 2)
            rebuild(&prepared, behind, symbols, &escapes, steady);
        if (decoding)
            decode_even(&coder, &cdfs, contexts_of(steady), ahead->contexts, &pending);
        move_on(&ahead, &behind);
        prefetch(&prepared, offset + PREFETCH_DISTANCE);
        forecast_at(&prepared, offset, steady, ahead);
        if (decoding)
            decode_odd(&coder, &pending, symbols);
        offset += DW_GROUP;
        offset += lane_of(offset) == prepared.lanes ? PITCH - prepared.lanes : 0;
    }
    close_decoder(&coder, saved);
    return escapes.low - start;
}

static size_t decode(const dw_layer *layer, dw_escapes escapes, dw_rans_decoder *coder) {
    return layer->steady ? decode_as(layer, escapes, coder, true)
                         : decode_as(layer, escapes, coder, false);
}

const dw_contour_kernels DW_KERNEL_TABLE(dw_contour) = {
    DW_IF_ENCODING(observe), DW_IF_ENCODING(tally), DW_IF_ENCODING(encode), decode};
