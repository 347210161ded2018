/* The model for structured-light depth, in levels. Such a picture is like a contour map: nearly
 * every pixel is one of the two levels around its prediction, so it takes a single symbol, and the
 * whole model runs on the levels' low bytes. The rare others are escapes, in a list of their own.
 */
#pragma once

#include "common/codec/native/layer.h"

enum {
    DW_MAX_RADIUS = 15,
    DW_CONTOUR_TAPS = 10,
    DW_CONTOUR_UNIT = 32,    /* the weight that stands for 1 */
    DW_NEAREST_RESIDUAL = 1, /* of the level nearest the prediction */
};

/* Signed 16-bit residuals, in two buffers with room for all of a layer's lanes. */
typedef struct dw_escapes {
    uint8_t *low, *high;
} dw_escapes;

typedef struct dw_contour_kernels {
    dw_observe *observe;
    void (*tally)(const dw_layer *layer, dw_columns columns, dw_tally *tally);
    /* Both return the number of escapes. The encoder's end at `escapes`. */
    size_t (*encode)(const dw_layer *layer, dw_escapes escapes, dw_rans_encoder *coder);
    size_t (*decode)(const dw_layer *layer, dw_escapes escapes, dw_rans_decoder *coder);
} dw_contour_kernels;

DW_DECLARE_KERNELS(dw_contour);
