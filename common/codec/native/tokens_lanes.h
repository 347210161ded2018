/* Coding a group of tokens, for kernels: first each token / 6, then what remains. */
#pragma once

#include "common/codec/native/rans_lanes.h"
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
    EACH_PART (part) {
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

DW_INLINE void encode_tokens(encoder *coder, const dw_odds *odds, const token_group *group) {
    step sixes, units;
    split_tokens(group, &sixes, &units);
    encode_step(coder, odds, UNITS_CONTEXTS, &units);
    encode_step(coder, odds, SIXES_CONTEXTS, &sixes);
}

/* Fills in the tokens. */
DW_INLINE void decode_tokens(decoder *coder, const dw_odds *odds, token_group *group) {
    step sixes, units;
    EACH_PART (part)
        sixes.contexts[part] = group->classes[part];
    decode_step(coder, odds, SIXES_CONTEXTS, &sixes);
    EACH_PART (part)
        units.contexts[part] = times(sixes.symbols[part], DW_TOKEN_CLASSES) + group->classes[part];
    decode_step(coder, odds, UNITS_CONTEXTS, &units);
    EACH_PART (part)
        group->tokens[part] = times(sixes.symbols[part], DW_SYMBOLS) + units.symbols[part];
}
