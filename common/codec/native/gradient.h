/* The model for depth that is smooth over many levels: stereo, time of flight, and renders. A pixel
 * is its left neighbour plus a weighted sum of the gradients around it. Each pixel's gradients are
 * worked out once, as bytes, so that a tap is a plain load. One symbol covers the four levels
 * nearest the prediction; the others are escapes, in the sections of a list. */
#pragma once

#include "common/codec/native/changes.h"
#include "common/codec/native/layer.h"
#include "common/codec/native/wavefront.h"

enum {
    DW_SPATIAL_TAPS = 14,
    DW_PAST_TAPS = 4, /* in the previous image */
    DW_GRADIENT_TAPS = DW_SPATIAL_TAPS + DW_PAST_TAPS,
    DW_GRADIENT_SETS = 8, /* of weights; a pixel's neighbourhood picks one */
    DW_SET_BELOW_HOLE = 6,
    DW_SET_AFTER_HOLE = 7,
    DW_GRADIENT_UNIT = 64,  /* the weight that stands for 1, which is also the largest */
    DW_HALF = DW_GROUP / 2, /* the lanes that are coded, or skipped, together */
    DW_BORDER_BYTES = 16,   /* what the last lane hands to the first, for each column */
};

/* What a pixel tends to be a copy of. It is the layout's variant. */
typedef enum dw_gradient_mode {
    DW_GRADIENT_PLAIN,    /* nothing */
    DW_GRADIENT_WARPED,   /* a neighbour: rows and columns repeat, in depth aligned to colour */
    DW_GRADIENT_STEADY,   /* itself in the previous image */
    DW_GRADIENT_RENDERED, /* as when warped, but one repeat is proof enough: there is no noise */
    DW_GRADIENT_MODES
} dw_gradient_mode;

static inline unsigned dw_gradient_slot(dw_gradient_mode mode) {
    return mode == DW_GRADIENT_RENDERED ? DW_GRADIENT_WARPED : mode;
}

typedef struct dw_gradient_weights {
    int8_t sets[DW_GRADIENT_SETS][DW_GRADIENT_TAPS];
} dw_gradient_weights;

/* A set starts with this one tap, whose weight is 1. That gives the plane through the neighbours
 * left, above and above left; or beside a hole, the line through the two on the other side. */
static inline unsigned dw_gradient_first_tap(unsigned set) {
    enum { X_ABOVE = 4, Y_ABOVE = 5, X_LEFT = 10 };
    return set == DW_SET_AFTER_HOLE ? Y_ABOVE : set == DW_SET_BELOW_HOLE ? X_LEFT : X_ABOVE;
}

/* A moving camera's past is of little use, and a layer is quicker without it. */
static inline bool dw_gradient_set_uses_past(const int8_t set[DW_GRADIENT_TAPS]) {
    _Static_assert(DW_GRADIENT_TAPS - DW_SPATIAL_TAPS == sizeof(uint32_t), "one load has them all");
    return dw_load32(set + DW_SPATIAL_TAPS) != 0;
}

typedef struct dw_gradient_layer {
    dw_wavefront shape;
    dw_gradient_mode mode;
    uint8_t *columns;
    const uint8_t *past; /* NULL in a key packet */
    const dw_gradient_weights *weights;
    uint8_t *skips;  /* for each column, a bit for each half that is skipped */
    uint8_t *border; /* working memory: DW_BORDER_BYTES for each column of a period */
} dw_gradient_layer;

/* A column as the encoder learns from it. */
typedef struct dw_gradient_samples {
    /* For each lane: the taps, then level - base, then the importance. */
    _Alignas(64) uint8_t each[DW_GROUP][DW_SAMPLE_BYTES];
    int8_t rises[DW_GROUP];
    uint8_t sets[DW_GROUP];
    uint8_t importance[DW_GROUP]; /* a factor of up to 8; 0 for a pixel that says nothing */
    uint64_t lanes;               /* a bit for each of the others */
} dw_gradient_samples;

/* One run of the encoder's model, over the columns from `first` to before `end`. */
typedef struct dw_gradient_run {
    uint32_t first, end;
    dw_columns sampled; /* these are given to `observe` */
    void (*observe)(void *context, const dw_gradient_samples *samples);
    void *context;
    uint8_t *steps;       /* for each half that is not skipped: its contexts, then its symbols */
    dw_sections *escapes; /* NULL for a run that only samples */
} dw_gradient_run;

typedef struct dw_gradient_kernels {
    /* Whether a half of a column holds nothing but holes. */
    bool (*is_empty)(const dw_gradient_layer *layer, size_t column, unsigned half);
    /* Returns the number of steps, each of which is two halves. */
    size_t (*describe)(const dw_gradient_layer *layer, const dw_gradient_run *run);
    /* With a stride of 1, steps in which every symbol is 0 are still only sampled. */
    void (*tally)(const uint8_t *steps, size_t count, dw_columns tallied, dw_tally *tally);
    void (*encode)(const uint8_t *steps, size_t count, const dw_cdfs *cdfs, dw_rans_encoder *coder);
    /* False unless the sections hold just the escapes that are needed. The numbers after their
     * start must be readable, one for each lane of each column. */
    bool (*decode)(const dw_gradient_layer *layer, const dw_shared_cdfs *cdfs, dw_sections escapes,
                   dw_rans_decoder *coder);
} dw_gradient_kernels;

DW_DECLARE_KERNELS(dw_gradient);
