#include "common/codec/native/list.h"
#include "common/codec/native/numbers_lanes.h"
#include "common/codec/native/tokens_lanes.h"

/* Lanes past the end of the list are idle, with class 0 and token 0. */
DW_INLINE vu8 only_busy(dw_list list, size_t first, unsigned part, vu8 bytes) {
    static const uint8_t busy_then_idle[2 * DW_GROUP] = {
#define EIGHT 255, 255, 255, 255, 255, 255, 255, 255
        EIGHT, EIGHT, EIGHT, EIGHT, EIGHT, EIGHT, EIGHT, EIGHT};
    const uint8_t *busy = busy_then_idle + DW_GROUP - DW_MIN(list.count - first, DW_GROUP);
    return bytes & vu8_load(busy + part * LANES);
}

DW_INLINE void set_classes(dw_list list, size_t first, token_group *group) {
    vu8 in_turn = narrow(vu16_splat(1), vu16_splat(list.kinds));
    EACH_PART (part)
        group->classes[part] =
            only_busy(list, first, part,
                      list.kinds ? in_turn : vu8_load(list.classes + first + part * LANES));
}

DW_INLINE token_group group_at(dw_list list, size_t first) {
    token_group group;
    set_classes(list, first, &group);
    EACH_PART (part)
        group.tokens[part] =
            only_busy(list, first, part, vu8_load(list.tokens + first + part * LANES));
    return group;
}

static void tokenize(dw_list list, const uint16_t *numbers, dw_bit_writer *bits) {
    for (size_t first = 0; first < list.count; first += RUN) {
        unsigned count = DW_MIN(list.count - first, RUN), padded = DW_ROUND_UP(count, DW_GROUP);
        number_run run = {0};
        for (size_t i = 0; i < count; i++) {
            run.low[i] = numbers[first + i];
            run.high[i] = numbers[first + i] >> 8;
        }
        for (unsigned i = 0; i < padded; i += LANES)
            vu8_store(list.tokens + first + i, rough_tokens(load_numbers(&run, i)));
        put_long_numbers(&run, padded, list.tokens + first, bits);
    }
}

static void tally(dw_list list, unsigned stride, dw_tally *counts) {
    for (size_t first = 0; first < list.count; first += (size_t)stride * DW_GROUP) {
        token_group group = group_at(list, first);
        tally_tokens(counts, &group);
    }
}

static void encode(dw_list list, const dw_cdfs *cdfs, dw_rans_encoder *saved) {
    backlog memory;
    encoder coder;
    if (!open_encoder(saved, cdfs, &memory, &coder))
        return;
    for (size_t after = DW_ROUND_UP(list.count, DW_GROUP); after > 0; after -= DW_GROUP) {
        token_group group = group_at(list, after - DW_GROUP);
        encode_tokens(&coder, &group);
    }
    close_encoder(&coder, saved);
}

static void decode(dw_list list, const dw_cdfs *cdfs, dw_rans_decoder *saved) {
    decoder coder = open_decoder(saved);
    for (size_t first = 0; first < list.count; first += DW_GROUP) {
        token_group group;
        set_classes(list, first, &group);
        partly_decoded pending;
        begin_tokens(&coder, cdfs, group.classes, &pending);
        continue_tokens(&coder, cdfs, group.classes, &pending);
        finish_tokens(&coder, &pending, group.tokens);
        EACH_PART (part)
            vu8_store(list.tokens + first + part * LANES,
                      only_busy(list, first, part, group.tokens[part]));
    }
    close_decoder(&coder, saved);
}

static void untokenize(dw_list list, dw_bit_reader *bits, uint16_t *numbers) {
    for (size_t first = 0; first < list.count; first += RUN) {
        unsigned count = DW_MIN(list.count - first, RUN);
        number_run run = {0};
        take_numbers(list.tokens + first, DW_ROUND_UP(count, DW_GROUP), bits, &run);
        for (size_t i = 0; i < count; i++)
            numbers[first + i] = run.low[i] | run.high[i] << 8;
    }
}

const dw_list_kernels DW_KERNEL_TABLE(dw_list) = {DW_IF_ENCODING(tokenize), DW_IF_ENCODING(tally),
                                                  DW_IF_ENCODING(encode), decode, untokenize};
