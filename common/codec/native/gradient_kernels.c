#include "common/codec/native/gradient_decoder_lanes.h"
#include "common/codec/native/gradient_encoder_lanes.h"
#include "common/codec/native/rans_encoder_lanes.h"

#define ALL_CONTEXTS ((context_range){0, DW_CONTEXTS})

static bool is_empty(const dw_gradient_layer *layer, size_t column, unsigned half) {
    const uint8_t *low = layer->columns + column * DW_COLUMN_BYTES + half * DW_HALF;
    const uint64_t each_byte = UINT64_MAX / UINT8_MAX, hole = layer->shape.hole;
    uint64_t unlike = 0;
    for (size_t i = 0; i < DW_HALF; i += sizeof unlike)
        unlike |= (dw_load64(low + i) ^ hole % 256 * each_byte) |
                  (dw_load64(low + DW_GROUP + i) ^ hole / 256 * each_byte);
    return !unlike;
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

const dw_gradient_kernels DW_KERNEL_TABLE(dw_gradient) = {
    DW_IF_ENCODING(is_empty), DW_IF_ENCODING(describe), DW_IF_ENCODING(tally),
    DW_IF_ENCODING(encode), decode};
