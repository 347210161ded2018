/* A list of numbers, coded as tokens whose classes are known beforehand. */
#pragma once

#include "common/codec/native/rans.h"
#include "common/codec/native/tokens.h"
#include "common/simd/cpu.h"

/* A list's tokens, in an array with room for whole groups. They take turns among `kinds` classes,
 * which is 1 or 2; or it is 0, and each has its own in `classes`. */
typedef struct dw_list {
    uint8_t *tokens;
    size_t count;
    unsigned kinds;
    const uint8_t *classes;
} dw_list;

typedef struct dw_list_kernels {
    /* From numbers to tokens and extra bits; `untokenize` is the reverse. */
    void (*tokenize)(dw_list list, const uint16_t *numbers, dw_bit_writer *bits);
    void (*tally)(dw_list list, unsigned stride /* in groups */, dw_tally *tally);
    void (*encode)(dw_list list, const dw_cdfs *cdfs, dw_rans_encoder *coder);
    void (*decode)(dw_list list, const dw_cdfs *cdfs, dw_rans_decoder *coder);
    void (*untokenize)(dw_list list, dw_bit_reader *bits, uint16_t *numbers);
} dw_list_kernels;

DW_DECLARE_KERNELS(dw_list);
