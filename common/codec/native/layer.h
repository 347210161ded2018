/* A layer is a skewed plane being coded, with all that its model may look at. Both models, contour
 * and dense, predict a pixel as its base plus a weighted sum of its neighbours' differences from
 * it. */
#pragma once

#include "common/codec/native/skewed.h"

enum {
    DW_MAX_TAPS = 25,
    DW_PHASES = 4, /* the dense model has weights for each parity of column and of lane */
    DW_MAX_SAMPLES = 4096,
    DW_SAMPLE_BYTES = 32,
};

typedef struct dw_layer {
    dw_skewed_shape shape;
    uint8_t *skewed;
    const uint8_t *past;  /* the same plane of the previous image; all zero in a key packet */
    const uint8_t *guide; /* green, while red or blue is coded; otherwise NULL */
    uint16_t hole;        /* dense depth only */
    bool steady;          /* most pixels are as in `past` */
    unsigned radius;      /* steady contours only: the levels that the filter holds, either side */
    unsigned component;   /* packed only: the one whose weights are being fitted */
    int8_t weights[DW_PHASES][DW_MAX_TAPS];
    dw_cdfs *cdfs;
    /* 255 for a lane that holds a row, and otherwise 0. */
    _Alignas(64) uint8_t busy[DW_SKEWED_LANES];
} dw_layer;

/* What the encoder fits weights to: a row of differences for each tap, then one for the pixel. */
typedef struct dw_samples {
    _Alignas(64) int16_t rows[DW_MAX_TAPS + 1][DW_MAX_SAMPLES + DW_RANS_STATES];
    /* Samples that are being sorted wait here in one piece, as signed bytes. */
    uint8_t waiting[DW_MAX_SAMPLES][DW_SAMPLE_BYTES];
} dw_samples;

/* Writes the samples of a column's even or odd lanes, from number `at`. All is zero for a pixel
 * that says nothing about the weights. */
typedef void dw_observe(const dw_layer *layer, uint32_t column, unsigned half, dw_samples *samples,
                        size_t at);

/* Every `stride`th column, from `first`. */
typedef struct dw_columns {
    uint32_t first, stride;
} dw_columns;
