/* The model for colour whose components lie side by side: RGB, or the four bytes of a pair of YUYV.
 *
 * A column of the skewed plane holds one line of lanes for each component. A sample takes a single
 * step of the entropy coder, and the rare residuals that are too large for it are escapes in a
 * list. proto/native-color.md has the details. */
#pragma once

#include "common/codec/native/layer.h"

enum {
    DW_PACKED_UNIT = 64, /* the weight that stands for 1, and the largest */
    DW_PACKED_OWN_TAPS = 12,
    DW_PACKED_GUIDE_TAPS = 4,
    DW_YUYV_COMPONENTS = 4,
};

/* In RGB, each component is also guided by those before it. */
static inline unsigned dw_packed_taps(unsigned components, unsigned component) {
    unsigned guides = components == DW_YUYV_COMPONENTS ? 0 : component;
    return DW_PACKED_OWN_TAPS + guides * DW_PACKED_GUIDE_TAPS;
}

/* Two skewed planes in the layer's shape. */
typedef struct dw_packed_scratch {
    uint8_t *residuals; /* folded */
    uint8_t *codes;     /* each sample's context; when decoding, the escapes */
} dw_packed_scratch;

typedef struct dw_packed_kernels {
    dw_observe *observe;
    /* Fills the scratch skewed planes and lists the escapes. It stops once they are more than
     * `limit`, so the list needs room for a column and a group more. */
    size_t (*describe)(const dw_layer *layer, dw_packed_scratch scratch, uint16_t *escapes,
                       size_t limit);
    void (*tally)(const dw_layer *layer, dw_packed_scratch scratch, dw_columns columns,
                  dw_tally *tally);
    void (*encode)(const dw_layer *layer, dw_packed_scratch scratch, dw_rans_encoder *coder);
    /* Returns how many escapes it used. */
    size_t (*decode)(const dw_layer *layer, dw_packed_scratch scratch, dw_rans_decoder *coder);
} dw_packed_kernels;

DW_DECLARE_KERNELS(dw_packed);
