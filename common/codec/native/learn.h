/* How the encoder fits a layer's weights and probabilities to the stream. It looks at a few columns
 * of each image, and remembers the last several images. The results are sent, so none of this is
 * part of the format; but it uses only arithmetic that every processor rounds alike. */
#pragma once

#include "common/codec/native/layer.h"

/* Sums of products of the rows of dw_samples; the upper triangle. */
typedef struct dw_moments {
    double sums[DW_MAX_TAPS + 1][DW_MAX_TAPS + 1];
} dw_moments;

typedef struct dw_learn_kernels {
    /* Adds so many samples to `moments`. The count is a multiple of DW_RANS_STATES. */
    void (*correlate)(const dw_samples *samples, unsigned rows, size_t count, dw_moments *moments);
    /* Fills the start of the rows from the waiting samples, each times its last byte. They begin at
     * number `first`, and the count is a multiple of DW_GROUP. */
    void (*unpack)(dw_samples *samples, unsigned rows, size_t first, size_t count);
} dw_learn_kernels;

DW_DECLARE_KERNELS(dw_learn);

/* All zero to begin with. */
typedef struct dw_learner {
    unsigned age; /* images since it last had no memory */
    float seen[DW_CONTEXTS][DW_SYMBOLS];
    dw_moments moments[DW_PHASES];
    int8_t weights[DW_MAX_TAPS]; /* a contour layer's last */
} dw_learner;

/* Of the symbols alone. */
static inline void dw_learner_forget(dw_learner *learner) {
    learner->age = 0;
    __builtin_memset(learner->seen, 0, sizeof learner->seen);
}

typedef struct dw_weight_model {
    dw_observe *observe;
    unsigned taps, phases;
    int unit, limit; /* the weight that stands for 1, and the largest */
    bool hurried;    /* a quarter of the samples will do, once there is a memory */
} dw_weight_model;

/* Keeps this share of the sums. */
void dw_moments_fade(dw_moments *moments, unsigned taps, float share);

/* The weights with the least squared error. */
void dw_moments_solve(const dw_moments *moments, dw_weight_model model, int8_t *weights);

/* Sets the layer's weights by least squares, and writes them. */
void dw_learn_weights(dw_learner *learner, const dw_learn_kernels *kernels, dw_weight_model model,
                      dw_samples *samples, dw_layer *layer, dw_byte_writer *writer);

/* The columns to tally in this image. */
dw_columns dw_learn_columns(const dw_learner *learner, const dw_layer *layer);

/* Changes the probabilities where that saves more than it costs, and writes the patch. The tally is
 * of one symbol in `stride`. This ends the learner's image. */
void dw_learn_cdfs(dw_learner *learner, const dw_tally *tally, unsigned stride, dw_cdfs *cdfs,
                   dw_byte_writer *writer);

/* The same, but it leaves a table that dw_cdfs_share accepts. */
void dw_learn_shared_cdfs(dw_learner *learner, const dw_tally *tally, unsigned stride,
                          dw_cdfs *cdfs, dw_byte_writer *writer);
