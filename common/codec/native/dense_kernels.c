#include "common/codec/native/dense_lanes.h"
#include "common/codec/native/numbers_lanes.h"

/* Tokens before the first column count as 0. */
static void clear_margin(uint8_t *tokens) {
    __builtin_memset(tokens - DW_SKEWED_MARGIN * DW_SKEWED_LANES, 0,
                     DW_SKEWED_MARGIN * DW_SKEWED_LANES);
}

/* ---- Encoding, which is of bytes alone: only old packets hold depth in a dense layer ---- */

static void observe(const dw_layer *layer, uint32_t column, unsigned half, dw_samples *samples,
                    size_t first) {
    model prepared;
    find_skewed_planes(layer, &prepared);
    for (unsigned lane = 0; lane < dw_skewed_lanes(layer->shape); lane += LANES) {
        size_t offset = column * dw_skewed_pitch(1) + lane, at = first + lane / 2;
        vu8 own = vu8_load(prepared.now + offset), useful = vu8_load(prepared.busy + lane);
        if (layer->steady)
            useful = only_where(~equal(own, vu8_load(prepared.past + offset)), useful);
        vu16 mask = widen(useful, half),
             origin = widen(find_base(&prepared, offset, 1).low, half) & mask;
        const unsigned taps = dw_dense_taps(layer);
        EACH (tap, DW_MAX_TAPS)
            if (tap < OWN_TAPS || tap < taps) {
                vu8 term = tap_at(&prepared, offset, tap, 1).low;
                vu16_store(samples->rows[tap] + at, ((vu16)term >> 8 * half & mask) - origin);
            }
        vu16_store(samples->rows[taps] + at, (widen(own, half) & mask) - origin);
    }
}

static void tokenize(const dw_layer *layer, uint8_t *tokens, dw_bit_writer *bits) {
    model prepared;
    prepare_model(layer, &prepared);
    clear_margin(tokens);
    const unsigned lanes = dw_skewed_lanes(layer->shape);
    const bool steady = layer->steady;
    for (uint32_t column = 0; column < layer->shape.columns; column++, tokens += DW_SKEWED_LANES) {
        number_run found;
        for (unsigned lane = 0; lane < lanes; lane += LANES) {
            size_t offset = column * dw_skewed_pitch(1) + lane;
            vu8 own = vu8_load(prepared.now + offset);
            vu8 residual = own - predict(&prepared, column, lane, 1).low;
            pairs numbers = {(residual + residual) ^ signs_of(residual)};
            vu8 rough = rough_tokens(numbers);
            if (steady)
                rough = pick(equal(own, vu8_load(prepared.past + offset)), vu8_splat(DW_TOKEN_SAME),
                             rough);
            vu8_store(tokens + lane, rough & vu8_load(prepared.busy + lane));
            store_numbers(&found, lane, numbers);
        }
        put_long_numbers(&found, lanes, tokens, bits);
    }
}

DW_INLINE void find_classes(const uint8_t *tokens, const uint8_t *busy, vu8 classes[PARTS]) {
    EACH_PART (part)
        classes[part] = class_at(tokens + part * LANES, vu8_load(busy + part * LANES));
}

DW_INLINE token_group group_at(const uint8_t *tokens, uint32_t column, unsigned lane,
                               const uint8_t *busy) {
    token_group group;
    tokens += (size_t)column * DW_SKEWED_LANES + lane;
    find_classes(tokens, busy + lane, group.classes);
    EACH_PART (part)
        group.tokens[part] = vu8_load(tokens + part * LANES);
    return group;
}

static void tally(const dw_layer *layer, const uint8_t *tokens, dw_columns columns,
                  dw_tally *counts) {
    const uint8_t *busy = layer->busy;
    for (uint32_t column = columns.first; column < layer->shape.columns; column += columns.stride)
        for (unsigned lane = 0; lane < dw_skewed_lanes(layer->shape); lane += DW_GROUP) {
            token_group group = group_at(tokens, column, lane, busy);
            tally_tokens(counts, &group);
        }
}

static void encode(const dw_layer *layer, const uint8_t *tokens, dw_rans_encoder *saved) {
    backlog memory;
    encoder coder;
    if (!open_encoder(saved, layer->cdfs, &memory, &coder))
        return;
    const uint8_t *busy = layer->busy;
    for (uint32_t column = layer->shape.columns; column-- > 0;)
        for (unsigned after = dw_skewed_lanes(layer->shape); after > 0; after -= DW_GROUP) {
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

/* The column that is being rebuilt. */
typedef struct known_column {
    const number_run *numbers;
    const uint8_t *tokens;
    uint32_t index;
} known_column;

DW_INLINE void rebuild(const model *prepared, const known_column *column, unsigned lane,
                       unsigned bytes) {
    size_t offset = column->index * dw_skewed_pitch(bytes) + lane;
    vu8 token = vu8_load(column->tokens + lane);
    pairs pixels = add_pairs(predict(prepared, column->index, lane, bytes),
                             unfolded(load_numbers(column->numbers, lane)));
    flags same = equal_to(token, DW_TOKEN_SAME) | equal_to(vu8_load(prepared->busy + lane), 0);
    pixels = pick_pairs(same, pairs_at(prepared->past + offset, bytes), pixels);
    pixels = pick_pairs(equal_to(token, DW_TOKEN_HOLE), prepared->hole, pixels);
    vu8_store(prepared->now + offset, pixels.low);
    if (bytes == 2)
        vu8_store(prepared->now + offset + DW_SKEWED_LANES, pixels.high);
}

DW_INLINE void rebuild_lanes(const model *prepared, const known_column *column, unsigned first,
                             unsigned end, unsigned bytes) {
    ROLLED
    for (unsigned lane = first; lane != end; lane += LANES)
        rebuild(prepared, column, lane, bytes);
}

/* Narrow vectors make long code, of which one copy is enough. So is one for old packets' depth. */
static __attribute__((noinline)) void rebuild_apart(const model *prepared,
                                                    const known_column *column, unsigned first,
                                                    unsigned end, unsigned bytes) {
    if (bytes == 2)
        rebuild_lanes(prepared, column, first, end, 2);
    else
        rebuild_lanes(prepared, column, first, end, 1);
}

/* One of two shares of the group at `lane`; or nothing, before any column is known. */
DW_INLINE void rebuild_share(const model *prepared, const known_column *column, unsigned lane,
                             bool second, unsigned bytes) {
    const unsigned middle = lane + PARTS / 2 * LANES;
    const unsigned first = second ? middle : lane, end = second ? lane + DW_GROUP : middle;
    if (!column->tokens)
        return;
    if (LANES == 16 || bytes == 2)
        rebuild_apart(prepared, column, first, end, bytes);
    else
        rebuild_lanes(prepared, column, first, end, 1);
}

/* The pixels of the column before, and the classes of the next group, are work to do while the
 * coder waits. `classes` are those of this column's first group, and become those of the next
 * column's. */
DW_INLINE void decode_column(decoder *coder, const dw_cdfs *cdfs, const model *prepared,
                             const known_column *before, unsigned lanes, uint8_t *tokens,
                             vu8 classes[PARTS], unsigned bytes) {
    for (unsigned lane = 0; lane < lanes; lane += DW_GROUP) {
        partly_decoded pending;
        begin_tokens(coder, cdfs, classes, &pending);
        rebuild_share(prepared, before, lane, false, bytes);
        continue_tokens(coder, cdfs, classes, &pending);
        rebuild_share(prepared, before, lane, true, bytes);
        vu8 found[PARTS];
        finish_tokens(coder, &pending, found);
        unsigned next = lane + DW_GROUP < lanes ? lane + DW_GROUP : DW_SKEWED_LANES;
        find_classes(tokens + next, prepared->busy + next % DW_SKEWED_LANES, classes);
        EACH (part, PARTS)
            vu8_store(tokens + lane + part * LANES,
                      found[part] & vu8_load(prepared->busy + lane + part * LANES));
    }
}

DW_INLINE void decode_as(const dw_layer *layer, uint8_t *tokens, dw_bit_reader *bits,
                         dw_rans_decoder *saved, unsigned bytes) {
    decoder coder = open_decoder(saved);
    model prepared;
    prepare_model(layer, &prepared);
    clear_margin(tokens);
    const dw_cdfs cdfs = *layer->cdfs;
    const unsigned lanes = dw_skewed_lanes(layer->shape);
    vu8 classes[PARTS] = {0};
    number_run numbers;
    known_column last = {&numbers};
    for (uint32_t column = 0; column < layer->shape.columns; column++, tokens += DW_SKEWED_LANES) {
        decode_column(&coder, &cdfs, &prepared, &last, lanes, tokens, classes, bytes);
        take_numbers(tokens, lanes, bits, &numbers);
        last = (known_column){&numbers, tokens, column};
    }
    close_decoder(&coder, saved);
    if (last.tokens)
        rebuild_apart(&prepared, &last, 0, lanes, bytes);
}

static void decode(const dw_layer *layer, uint8_t *tokens, dw_bit_reader *bits,
                   dw_rans_decoder *coder) {
    if (LANES == 16 || layer->shape.bytes == 2)
        decode_as(layer, tokens, bits, coder, layer->shape.bytes);
    else
        decode_as(layer, tokens, bits, coder, 1);
}

const dw_dense_kernels DW_KERNEL_TABLE(dw_dense) = {DW_IF_ENCODING(observe),
                                                    DW_IF_ENCODING(tokenize), DW_IF_ENCODING(tally),
                                                    DW_IF_ENCODING(encode), decode};
