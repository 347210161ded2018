#include "common/codec/native/dense_lanes.h"

/* Tokens before the first column count as 0. */
static void clear_margin(uint8_t *tokens) {
    __builtin_memset(tokens - DW_SHEET_MARGIN * DW_SHEET_LANES, 0,
                     DW_SHEET_MARGIN * DW_SHEET_LANES);
}

/* ---- Encoding ---- */

DW_INLINE void observe_as(const dw_layer *layer, uint32_t column, unsigned half,
                          dw_samples *samples, size_t first, unsigned bytes) {
    model prepared;
    find_sheets(layer, &prepared);
    for (unsigned lane = 0; lane < dw_sheet_lanes(layer->shape); lane += LANES) {
        size_t offset = column * dw_sheet_pitch(bytes) + lane, at = first + lane / 2;
        pairs base = find_base(&prepared, offset, bytes), least = least_near(base);
        pairs own = pairs_at(prepared.now + offset, bytes);
        vu8 useful = vu8_load(prepared.busy + lane);
        if (bytes == 2)
            useful = only_where(is_near(least, own) & ~equal_pairs(own, prepared.hole), useful);
        if (layer->steady)
            useful = only_where(~equal_pairs(own, pairs_at(prepared.past + offset, bytes)), useful);
        vu16 mask = widen(useful, half), origin = widen(term_of_base(base, bytes), half) & mask;
        const unsigned taps = dw_dense_taps(layer);
        EACH (tap, DW_MAX_TAPS)
            if (tap < OWN_TAPS || (bytes == 1 && tap < taps)) {
                vu8 term = term_of(least, tap_at(&prepared, offset, tap, bytes), bytes);
                vu16_store(samples->rows[tap] + at, ((vu16)term >> 8 * half & mask) - origin);
            }
        vu16_store(samples->rows[taps] + at,
                   (widen(term_of(least, own, bytes), half) & mask) - origin);
    }
}

static void observe(const dw_layer *layer, uint32_t column, unsigned half, dw_samples *samples,
                    size_t first) {
    if (layer->shape.bytes == 2)
        observe_as(layer, column, half, samples, first, 2);
    else
        observe_as(layer, column, half, samples, first, 1);
}

DW_INLINE pairs folded_residuals(pairs own, pairs predicted, unsigned bytes) {
    pairs residual = subtract_pairs(own, predicted);
    if (bytes == 1)
        return (pairs){(residual.low + residual.low) ^ signs_of(residual.low)};
    vu8 signs = signs_of(residual.high);
    return (pairs){(residual.low + residual.low) ^ signs,
                   (residual.high + residual.high - signs_of(residual.low)) ^ signs};
}

DW_INLINE vu8 tokens_for(const model *prepared, size_t offset, pairs numbers, bool steady,
                         unsigned bytes) {
    pairs own = pairs_at(prepared->now + offset, bytes);
    vu8 tokens = rough_tokens(numbers);
    if (steady)
        tokens = pick(equal_pairs(own, pairs_at(prepared->past + offset, bytes)),
                      vu8_splat(DW_TOKEN_SAME), tokens);
    if (bytes == 2)
        tokens = pick(equal_pairs(own, prepared->hole), vu8_splat(DW_TOKEN_HOLE), tokens);
    return tokens;
}

DW_INLINE void tokenize_as(const dw_layer *layer, uint8_t *tokens, dw_bit_writer *bits,
                           unsigned bytes) {
    model prepared;
    prepare_model(layer, &prepared);
    clear_margin(tokens);
    const unsigned lanes = dw_sheet_lanes(layer->shape);
    const bool steady = layer->steady;
    for (uint32_t column = 0; column < layer->shape.columns; column++, tokens += DW_SHEET_LANES) {
        number_run found;
        for (unsigned lane = 0; lane < lanes; lane += LANES) {
            size_t offset = column * dw_sheet_pitch(bytes) + lane;
            pairs numbers = folded_residuals(pairs_at(prepared.now + offset, bytes),
                                             predict(&prepared, column, lane, bytes), bytes);
            vu8_store(tokens + lane, tokens_for(&prepared, offset, numbers, steady, bytes) &
                                         vu8_load(prepared.busy + lane));
            store_numbers(&found, lane, numbers);
        }
        put_long_numbers(&found, lanes, tokens, bits);
    }
}

static void tokenize(const dw_layer *layer, uint8_t *tokens, dw_bit_writer *bits) {
    if (layer->shape.bytes == 2)
        tokenize_as(layer, tokens, bits, 2);
    else
        tokenize_as(layer, tokens, bits, 1);
}

DW_INLINE void set_classes(const uint8_t *tokens, const uint8_t *busy, token_group *group) {
    EACH_PART (part)
        group->classes[part] = class_at(tokens + part * LANES, vu8_load(busy + part * LANES));
}

DW_INLINE token_group group_at(const uint8_t *tokens, uint32_t column, unsigned lane,
                               const uint8_t *busy) {
    token_group group;
    tokens += (size_t)column * DW_SHEET_LANES + lane;
    set_classes(tokens, busy + lane, &group);
    EACH_PART (part)
        group.tokens[part] = vu8_load(tokens + part * LANES);
    return group;
}

static void tally(const dw_layer *layer, const uint8_t *tokens, dw_columns columns,
                  dw_tally *counts) {
    const uint8_t *busy = layer->busy;
    for (uint32_t column = columns.first; column < layer->shape.columns; column += columns.stride)
        for (unsigned lane = 0; lane < dw_sheet_lanes(layer->shape); lane += DW_GROUP) {
            token_group group = group_at(tokens, column, lane, busy);
            tally_tokens(counts, &group);
        }
}

static void encode(const dw_layer *layer, const uint8_t *tokens, dw_rans_encoder *saved) {
    backlog memory;
    encoder coder;
    if (!open_encoder(saved, layer->odds, &memory, &coder))
        return;
    const uint8_t *busy = layer->busy;
    for (uint32_t column = layer->shape.columns; column-- > 0;)
        for (unsigned after = dw_sheet_lanes(layer->shape); after > 0; after -= DW_GROUP) {
            token_group group = group_at(tokens, column, after - DW_GROUP, busy);
            encode_tokens(&coder, &group);
        }
    close_encoder(&coder, saved);
}

/* ---- Decoding ---- */

DW_INLINE pairs unfolded(pairs numbers) {
    vu8 signs = -(numbers.low & 1);
    return (pairs){(numbers.low >> 1 | numbers.high << 7) ^ signs, numbers.high >> 1 ^ signs};
}

DW_INLINE void rebuild(const model *prepared, uint32_t column, unsigned lane, const uint8_t *tokens,
                       const number_run *found, unsigned bytes) {
    size_t offset = column * dw_sheet_pitch(bytes) + lane;
    vu8 token = vu8_load(tokens + (size_t)column * DW_SHEET_LANES + lane);
    pairs pixels =
        add_pairs(predict(prepared, column, lane, bytes), unfolded(load_numbers(found, lane)));
    flags same = equal_to(token, DW_TOKEN_SAME) | equal_to(vu8_load(prepared->busy + lane), 0);
    pixels = pick_pairs(same, pairs_at(prepared->past + offset, bytes), pixels);
    pixels = pick_pairs(equal_to(token, DW_TOKEN_HOLE), prepared->hole, pixels);
    vu8_store(prepared->now + offset, pixels.low);
    if (bytes == 2)
        vu8_store(prepared->now + offset + DW_SHEET_LANES, pixels.high);
}

DW_INLINE void decode_group(decoder *coder, const dw_odds *odds, const uint8_t *busy,
                            uint8_t *tokens) {
    token_group group;
    set_classes(tokens, busy, &group);
    decode_tokens(coder, odds, &group);
    EACH (part, PARTS)
        vu8_store(tokens + part * LANES, group.tokens[part] & vu8_load(busy + part * LANES));
}

/* The pixels follow a column behind the tokens: they are work to do while the coder waits. */
DW_INLINE void decode_as(const dw_layer *layer, uint8_t *tokens, dw_bit_reader *bits,
                         dw_rans_decoder *saved, unsigned bytes) {
    decoder coder = open_decoder(saved);
    model prepared;
    prepare_model(layer, &prepared);
    clear_margin(tokens);
    const dw_odds odds = *layer->odds;
    const unsigned lanes = dw_sheet_lanes(layer->shape), columns = layer->shape.columns;
    number_run found;
    for (uint32_t column = 0; column <= columns; column++) {
        uint8_t *own = tokens + (size_t)column * DW_SHEET_LANES;
        for (unsigned lane = 0; lane < lanes; lane += DW_GROUP) {
            if (column < columns)
                decode_group(&coder, &odds, prepared.busy + lane, own + lane);
            if (column > 0)
                EACH_PART (part)
                    rebuild(&prepared, column - 1, lane + part * LANES, tokens, &found, bytes);
        }
        if (column < columns)
            take_numbers(own, lanes, bits, &found);
    }
    close_decoder(&coder, saved);
}

static void decode(const dw_layer *layer, uint8_t *tokens, dw_bit_reader *bits,
                   dw_rans_decoder *coder) {
    if (layer->shape.bytes == 2)
        decode_as(layer, tokens, bits, coder, 2);
    else
        decode_as(layer, tokens, bits, coder, 1);
}

const dw_dense_kernels DW_KERNEL_TABLE(dw_dense) = {DW_IF_ENCODING(observe),
                                                    DW_IF_ENCODING(tokenize), DW_IF_ENCODING(tally),
                                                    DW_IF_ENCODING(encode), decode};
