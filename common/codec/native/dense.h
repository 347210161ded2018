/* The model for noisy colour planes and mosaics; and, in old packets, for depth whose noise spans
 * many values. Each pixel's residual is a token, whose class is how large the tokens around it
 * were.
 */
#pragma once

#include "common/codec/native/layer.h"
#include "common/codec/native/tokens.h"

enum { DW_DENSE_UNIT = 64 /* the weight that stands for 1 */, DW_GUIDE_TAPS = 6 };

static inline unsigned dw_dense_taps(const dw_layer *layer) {
    return layer->guide ? DW_MAX_TAPS : DW_MAX_TAPS - DW_GUIDE_TAPS;
}

/* `tokens` is a skewed plane of bytes, in the layer's shape. */
typedef struct dw_dense_kernels {
    dw_observe *observe;
    void (*tokenize)(const dw_layer *layer, uint8_t *tokens, dw_bit_writer *bits);
    void (*tally)(const dw_layer *layer, const uint8_t *tokens, dw_columns columns,
                  dw_tally *tally);
    void (*encode)(const dw_layer *layer, const uint8_t *tokens, dw_rans_encoder *coder);
    void (*decode)(const dw_layer *layer, uint8_t *tokens, dw_bit_reader *bits,
                   dw_rans_decoder *coder);
} dw_dense_kernels;

DW_DECLARE_KERNELS(dw_dense);
