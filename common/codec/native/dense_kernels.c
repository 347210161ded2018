#include "common/codec/native/dense_lanes.h"
#include "common/simd/rgb.h"

/* The tokens that have extra bits. */
DW_INLINE flags is_long(vu8 tokens) {
    return not_below(vu8_splat(DW_NUMBER_TOKENS - 1 - DW_PLAIN_TOKENS), tokens - DW_PLAIN_TOKENS);
}

/* Appends `first` plus each flagged lane to `list`, which has room for a vector more. */
DW_INLINE uint8_t *list_lanes(flags which, unsigned first, uint8_t *list) {
#if defined(DW_ISA_AVX512)
    vu8 lanes = vu8_lane_numbers() + (uint8_t)first;
    vu8_store(list, (vu8)_mm512_maskz_compress_epi8(which, (__m512i)lanes));
    return list + __builtin_popcountll(which);
#else
    for (uint64_t bits = flag_bits(which); bits; bits &= bits - 1)
        *list++ = first + __builtin_ctzll(bits);
    return list;
#endif
}

DW_INLINE pairs pairs_at(const uint8_t *at, unsigned bytes) {
    return (pairs){vu8_load(at), bytes == 2 ? vu8_load(at + DW_SHEET_LANES) : (vu8){0}};
}

DW_INLINE pairs hole_of(const model *prepared) {
    return (pairs){vu8_splat(prepared->hole), vu8_splat(prepared->hole >> 8)};
}

/* Tokens before the first column count as 0. */
static void clear_margin(uint8_t *tokens) {
    __builtin_memset(tokens - DW_SHEET_MARGIN * DW_SHEET_LANES, 0,
                     DW_SHEET_MARGIN * DW_SHEET_LANES);
}

/* ---- Encoding ---- */

DW_INLINE void observe_as(const dw_layer *layer, uint32_t column, unsigned half,
                          dw_samples *samples, size_t first, unsigned bytes) {
    model prepared;
    find_taps(layer, &prepared);
    for (unsigned lane = 0; lane < dw_sheet_lanes(layer->shape); lane += LANES) {
        size_t offset = column * dw_sheet_pitch(bytes) + lane;
        vu16 base = find_base(&prepared, offset, bytes).half[half];
        vu16 own = words_at(layer->sheet + offset, bytes).half[half];
        vu16 useful = (vu16)(widen(vu8_load(prepared.busy + lane), half) != 0);
        if (bytes == 2)
            useful &= (vu16)(own != layer->hole) & is_near(own - base);
        if (layer->steady)
            useful &= (vu16)(own != words_at(layer->past + offset, bytes).half[half]);
        for (unsigned i = 0; i <= prepared.tap_count; i++) {
            vu16 tap = i < prepared.tap_count
                           ? words_at(prepared.taps[i] + offset, bytes).half[half]
                           : own;
            vu16_store(samples->rows[i] + first + lane / 2,
                       difference_from(base, tap, bytes) & useful);
        }
    }
}

static void observe(const dw_layer *layer, uint32_t column, unsigned half, dw_samples *samples,
                    size_t first) {
    observe_as(layer, column, half, samples, first, layer->shape.bytes);
}

DW_INLINE pairs folded_residuals(words own, words predicted) {
    EACH (h, 2) {
        vu16 residual = own.half[h] - predicted.half[h];
        own.half[h] = residual << 1 ^ (vu16)((vi16)residual >> 15);
    }
    return pairs_of(own);
}

/* All long tokens come out as the first of them. */
DW_INLINE vu8 rough_tokens(const model *prepared, size_t offset, pairs numbers, bool steady,
                           unsigned bytes) {
    pairs own = pairs_at(prepared->now + offset, bytes);
    vu8 longest = vu8_splat(DW_PLAIN_TOKENS);
    vu8 tokens = pick(equal_to(numbers.high, 0), vu8_min(numbers.low, longest), longest);
    if (steady)
        tokens = pick(equal_pairs(own, pairs_at(prepared->past + offset, bytes)),
                      vu8_splat(DW_TOKEN_SAME), tokens);
    if (bytes == 2)
        tokens = pick(equal_pairs(own, hole_of(prepared)), vu8_splat(DW_TOKEN_HOLE), tokens);
    return tokens;
}

DW_INLINE void tokenize_as(const dw_layer *layer, uint8_t *tokens, dw_bit_writer *saved,
                           unsigned bytes) {
    model prepared;
    prepare_model(layer, &prepared);
    clear_margin(tokens);
    dw_bit_writer bits = *saved;
    const unsigned lanes = dw_sheet_lanes(layer->shape);
    for (uint32_t column = 0; column < layer->shape.columns; column++, tokens += DW_SHEET_LANES) {
        uint8_t low[DW_SHEET_LANES], high[DW_SHEET_LANES];
        uint8_t long_lanes[DW_SHEET_LANES + LANES], *end = long_lanes;
        for (unsigned lane = 0; lane < lanes; lane += LANES) {
            size_t offset = column * dw_sheet_pitch(bytes) + lane;
            pairs numbers = folded_residuals(words_at(prepared.now + offset, bytes),
                                             predict(&prepared, column, lane, bytes));
            vu8 rough = rough_tokens(&prepared, offset, numbers, layer->steady, bytes) &
                        vu8_load(prepared.busy + lane);
            vu8_store(tokens + lane, rough);
            vu8_store(low + lane, numbers.low);
            vu8_store(high + lane, numbers.high);
            end = list_lanes(is_long(rough), lane, end);
        }
        for (const uint8_t *lane = long_lanes; lane < end; lane++)
            tokens[*lane] = dw_put_number(&bits, low[*lane] | high[*lane] << 8);
    }
    *saved = bits;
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
    encoder coder;
    if (!open_encoder(saved, &coder))
        return;
    const uint8_t *busy = layer->busy;
    const dw_odds odds = *layer->odds;
    for (uint32_t column = layer->shape.columns; column-- > 0;)
        for (unsigned after = dw_sheet_lanes(layer->shape); after > 0; after -= DW_GROUP) {
            token_group group = group_at(tokens, column, after - DW_GROUP, busy);
            encode_tokens(&coder, &odds, &group);
        }
    close_encoder(&coder, saved);
}

/* ---- Decoding ---- */

/* A pixel with a long token comes out as its prediction. */
DW_INLINE pairs rough_pixels(const model *prepared, uint32_t column, unsigned lane, vu8 tokens,
                             unsigned bytes) {
    words pixels = predict(prepared, column, lane, bytes);
    vu8 numbers = only_where(not_below(vu8_splat(DW_PLAIN_TOKENS - 1), tokens), tokens);
    EACH (h, 2)
        pixels.half[h] += widen(numbers, h) >> 1 ^ -(widen(numbers, h) & 1);

    flags same = equal_to(tokens, DW_TOKEN_SAME) | equal_to(vu8_load(prepared->busy + lane), 0);
    pairs past = pairs_at(prepared->past + column * dw_sheet_pitch(bytes) + lane, bytes);
    return pick_pairs(equal_to(tokens, DW_TOKEN_HOLE), hole_of(prepared),
                      pick_pairs(same, past, pairs_of(pixels)));
}

DW_INLINE void add_residual(uint8_t *pixel, uint16_t residual, unsigned bytes) {
    uint16_t sum = pixel[0] + (bytes == 2 ? pixel[DW_SHEET_LANES] << 8 : 0) + residual;
    pixel[0] = sum;
    if (bytes == 2)
        pixel[DW_SHEET_LANES] = sum >> 8;
}

DW_INLINE void rebuild_as(const dw_layer *layer, const uint8_t *tokens, dw_bit_reader *saved,
                          unsigned bytes) {
    model prepared;
    prepare_model(layer, &prepared);
    dw_bit_reader bits = *saved;
    const unsigned lanes = dw_sheet_lanes(layer->shape);
    for (uint32_t column = 0; column < layer->shape.columns; column++, tokens += DW_SHEET_LANES) {
        uint8_t *pixels = layer->sheet + column * dw_sheet_pitch(bytes);
        uint8_t long_lanes[DW_SHEET_LANES + LANES], *end = long_lanes;
        for (unsigned lane = 0; lane < lanes; lane += LANES) {
            pairs rough = rough_pixels(&prepared, column, lane, vu8_load(tokens + lane), bytes);
            vu8_store(pixels + lane, rough.low);
            if (bytes == 2)
                vu8_store(pixels + lane + DW_SHEET_LANES, rough.high);
            end = list_lanes(is_long(vu8_load(tokens + lane)), lane, end);
        }
        for (const uint8_t *lane = long_lanes; lane < end; lane++)
            add_residual(pixels + *lane, dw_unfold_sign(dw_take_number(&bits, tokens[*lane])),
                         bytes);
    }
    *saved = bits;
}

static void decode_all_tokens(const dw_layer *layer, uint8_t *tokens, dw_rans_decoder *saved) {
    decoder coder = open_decoder(saved);
    const uint8_t *busy = layer->busy;
    clear_margin(tokens);
    const dw_odds odds = *layer->odds;
    for (uint32_t column = 0; column < layer->shape.columns; column++, tokens += DW_SHEET_LANES)
        for (unsigned lane = 0; lane < dw_sheet_lanes(layer->shape); lane += DW_GROUP) {
            token_group group;
            set_classes(tokens + lane, busy + lane, &group);
            decode_tokens(&coder, &odds, &group);
            EACH_PART (part) {
                unsigned first = lane + part * LANES;
                vu8_store(tokens + first, group.tokens[part] & vu8_load(busy + first));
            }
        }
    close_decoder(&coder, saved);
}

static void decode(const dw_layer *layer, uint8_t *tokens, dw_bit_reader *bits,
                   dw_rans_decoder *coder) {
    decode_all_tokens(layer, tokens, coder);
    if (layer->shape.bytes == 2)
        rebuild_as(layer, tokens, bits, 2);
    else
        rebuild_as(layer, tokens, bits, 1);
}

const dw_dense_kernels DW_KERNEL_TABLE(dw_dense) = {DW_IF_ENCODING(observe),
                                                    DW_IF_ENCODING(tokenize), DW_IF_ENCODING(tally),
                                                    DW_IF_ENCODING(encode), decode};
