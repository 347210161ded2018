/* Coding a group of tokens, for kernels: first each token / 6, then what remains. */
#pragma once

#include "common/codec/native/rans_decoder_lanes.h"
#include "common/codec/native/rans_encoder_lanes.h"
#include "common/codec/native/tokens.h"

typedef struct token_group {
    vu8 classes[PARTS], tokens[PARTS];
} token_group;

#define SIXES_CONTEXTS ((context_range){DW_SYMBOLS * DW_TOKEN_CLASSES, DW_TOKEN_CLASSES})
#define UNITS_CONTEXTS ((context_range){0, DW_SYMBOLS * DW_TOKEN_CLASSES})

/* For products that fit a byte. */
DW_INLINE vu8 times(vu8 bytes, uint16_t factor) {
    return (vu8)((vu16)bytes * factor);
}

DW_INLINE void split_tokens(const token_group *group, step *sixes, step *units) {
    static const uint8_t thirds[16] = {0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5};
    EACH (part, PARTS) {
        vu8 six = look_up(thirds, 16, vu8_min(group->tokens[part] >> 1, vu8_splat(15)));
        sixes->contexts[part] = group->classes[part];
        sixes->symbols[part] = six;
        units->contexts[part] = times(six, DW_TOKEN_CLASSES) + group->classes[part];
        units->symbols[part] = group->tokens[part] - times(six, DW_SYMBOLS);
    }
}

DW_INLINE void tally_tokens(dw_tally *tally, const token_group *group) {
    step sixes, units;
    split_tokens(group, &sixes, &units);
    tally_step(tally, SIXES_CONTEXTS, &sixes);
    tally_step(tally, UNITS_CONTEXTS, &units);
}

DW_INLINE void encode_tokens(encoder *coder, const token_group *group) {
    step sixes, units;
    split_tokens(group, &sixes, &units);
    encode_step(coder, UNITS_CONTEXTS, &units);
    encode_step(coder, SIXES_CONTEXTS, &sixes);
}

/* A group is decoded in three calls. Each leaves the processor waiting, so a kernel does well to
 * put other work after it. */
typedef struct partly_decoded {
    half_decoded step;
    vu8 sixes[PARTS];
} partly_decoded;

DW_INLINE void begin_tokens(decoder *coder, const dw_cdfs *cdfs, const vu8 classes[PARTS],
                            partly_decoded *pending) {
    decode_even(coder, cdfs, SIXES_CONTEXTS, classes, &pending->step);
}

DW_INLINE void continue_tokens(decoder *coder, const dw_cdfs *cdfs, const vu8 classes[PARTS],
                               partly_decoded *pending) {
    decode_odd(coder, &pending->step, pending->sixes);
    vu8 contexts[PARTS];
    EACH (part, PARTS)
        contexts[part] = times(pending->sixes[part], DW_TOKEN_CLASSES) + classes[part];
    decode_even(coder, cdfs, UNITS_CONTEXTS, contexts, &pending->step);
}

DW_INLINE void finish_tokens(decoder *coder, const partly_decoded *pending, vu8 tokens[PARTS]) {
    decode_odd(coder, &pending->step, tokens);
    EACH (part, PARTS)
        tokens[part] += times(pending->sixes[part], DW_SYMBOLS);
}
