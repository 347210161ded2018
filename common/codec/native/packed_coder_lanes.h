/* The packed model's steps of the entropy coder. Where residuals are large, a symbol stands for 2,
 * 4 or 8 of them, and as many equal parts of the slots tell those apart. So one step codes a value
 * of up to 47, at little more cost than one of up to 5. */
#pragma once

#include "common/codec/native/rans_decoder_lanes.h"
#include "common/codec/native/rans_encoder_lanes.h"

enum { CONTEXTS = 32 /* for each component */ };

/* These tables are for contexts 16 to 31. The first 16 are as number 16. */
#define BY_PLAIN_BITS(none, one, two, three)                                                       \
    { none, none, none, none, one, one, one, one, one, one, two, two, two, three, three, three }

static const uint8_t plain_bits[16] = BY_PLAIN_BITS(0, 1, 2, 3);

DW_INLINE vu8 by_context(const uint8_t table[16], vu8 contexts) {
    return look_up(table, 16, vu8_sub_saturate(contexts, vu8_splat(16)));
}

DW_INLINE unsigned plain_bits_of(unsigned context) {
    return context % CONTEXTS < 16 ? 0 : plain_bits[context % 16];
}

/* The greatest value, which stands for all residuals from there on. */
DW_INLINE vu8 escape_of(vu8 contexts) {
    static const uint8_t greatest[16] = BY_PLAIN_BITS(5, 11, 23, 47);
    return by_context(greatest, contexts);
}

/* A look-up in the last component's contexts may load bytes past them. */
typedef struct padded_cdfs {
    dw_cdfs cdfs;
    uint8_t slack[DW_CONTEXTS];
} padded_cdfs;

/* Scales each context's bounds to one part of its slots. */
static void scale_cdfs(const dw_cdfs *cdfs, padded_cdfs *scaled) {
    static const uint16_t factors[] = {256, 181, 128, 90};
    *scaled = (padded_cdfs){0};
    for (unsigned context = 0; context < DW_CONTEXTS; context++) {
        const unsigned factor = factors[plain_bits_of(context)];
        for (unsigned i = DW_SYMBOLS - 1, least = DW_LEAST_BOUND; i-- > 0; least++) {
            least = DW_CLAMP(cdfs->bounds[i][context] * factor / 256, least, factor - 1 - i);
            scaled->cdfs.bounds[i][context] = least;
        }
    }
}

/* ---- Encoding ---- */

DW_INLINE bool open_packed_encoder(dw_rans_encoder *saved, const dw_cdfs *cdfs, backlog *memory,
                                   encoder *opened) {
    padded_cdfs scaled;
    scale_cdfs(cdfs, &scaled);
    if (!open_encoder(saved, &scaled.cdfs, memory, opened))
        return false;
    for (unsigned context = 0; context < DW_CONTEXTS; context++)
        if (plain_bits_of(context) > 0)
            split_slots(memory, context, plain_bits_of(context));
    return true;
}

/* ---- Decoding ---- */

typedef struct half_decoded_values {
    half_decoded step;
    vu8 masks[PARTS]; /* of the plain bits in a slot's high byte */
    vu8 parts[PARTS]; /* how many there are of the slots */
} half_decoded_values;

DW_INLINE vu16 pop_value(decoder *coder, unsigned part, const half_decoded_values *pending,
                         unsigned half) {
    const vu16 mask = half ? (vu16)pending->masks[part] & 0xff00 : (vu16)pending->masks[part] << 8;
    const vu16 plain = (coder->low[part] ^ SIGN) & mask, slot = coder->low[part] - plain;
    vu16 symbols = pop_at(coder, part, pending->step.bounds[part], half, slot, slot + mask);
    return (symbols << 3 | plain >> 13) * widen(pending->parts[part], half) >> 3;
}

DW_INLINE void decode_even_values(decoder *coder, const dw_cdfs *scaled, context_range range,
                                  const vu8 contexts[PARTS], half_decoded_values *pending) {
    static const uint8_t masks[16] = BY_PLAIN_BITS(0, 0x80, 0xc0, 0xe0);
    static const uint8_t parts[16] = BY_PLAIN_BITS(1, 2, 4, 8);
    EACH_PART (part) {
        find_bounds(coder, scaled, range, &contexts[part], pending->step.bounds[part]);
        pending->masks[part] = by_context(masks, contexts[part]);
        pending->parts[part] = by_context(parts, contexts[part]);
        pending->step.even[part] = pop_value(coder, part, pending, 0);
    }
    refill(coder);
}

DW_INLINE void decode_odd_values(decoder *coder, const half_decoded_values *pending,
                                 vu8 values[PARTS]) {
    EACH (part, PARTS)
        values[part] = narrow(pending->step.even[part], pop_value(coder, part, pending, 1));
    refill(coder);
    coder->at = DW_MIN(coder->at, coder->end);
}
