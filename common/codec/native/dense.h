/* The model for everything but contours: colour planes, mosaics, and depth from sensors whose noise
 * spans many values. Each pixel's residual is a token, whose class is how large the tokens around
 * it were. Lists of numbers use the same tokens, with fixed classes. */
#pragma once

#include "common/codec/native/layer.h"
#include "common/codec/native/tokens.h"

enum { DW_DENSE_UNIT = 64 /* the weight that stands for 1 */, DW_GUIDE_TAPS = 6 };

static inline unsigned dw_dense_taps(const dw_layer *layer) {
    return layer->guide ? DW_MAX_TAPS : DW_MAX_TAPS - DW_GUIDE_TAPS;
}

/* A list's tokens, in an array with room for whole groups. They take turns among `kinds` classes,
 * which is 1 or 2; or it is 0, and each has its own in `classes`. */
typedef struct dw_list {
    uint8_t *tokens;
    size_t count;
    unsigned kinds;
    const uint8_t *classes;
} dw_list;

/* `tokens` is a sheet of bytes, in the layer's shape. */
typedef struct dw_dense_kernels {
    dw_observe *observe;
    void (*tokenize)(const dw_layer *layer, uint8_t *tokens, dw_bit_writer *bits);
    void (*tally)(const dw_layer *layer, const uint8_t *tokens, dw_columns columns,
                  dw_tally *tally);
    void (*encode)(const dw_layer *layer, const uint8_t *tokens, dw_rans_encoder *coder);
    void (*decode)(const dw_layer *layer, uint8_t *tokens, dw_bit_reader *bits,
                   dw_rans_decoder *coder);
} dw_dense_kernels;

typedef struct dw_list_kernels {
    void (*tokenize)(dw_list list, const uint16_t *numbers, dw_bit_writer *bits);
    void (*tally)(dw_list list, dw_tally *tally);
    void (*encode)(dw_list list, const dw_odds *odds, dw_rans_encoder *coder);
    void (*decode)(dw_list list, const dw_odds *odds, dw_rans_decoder *coder);
    void (*untokenize)(dw_list list, dw_bit_reader *bits, uint16_t *numbers);
} dw_list_kernels;

DW_DECLARE_KERNELS(dw_dense);
DW_DECLARE_KERNELS(dw_list);
