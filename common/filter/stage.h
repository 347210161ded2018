/* One step of a filter chain. A new stage is one dw_stage_type and one line in stages.c.
 *
 * A plain stage turns an image into another of the same format. A stage with an `inverse` turns it
 * into a carried form (quantised coefficients, packed bits). When such a stage ends a chain and the
 * codec is lossless, the carried form is what gets coded, and the receiver inverts it; anywhere
 * else the chain inverts it at once. Both ways give the same picture. */
#pragma once

#include "common/base/options.h"
#include "common/base/workers.h"

typedef struct dw_stage_setup {
    dw_format format;
    const double *values; /* one for each option, within its range */
    dw_workers *workers;  /* outlives the stage */
} dw_stage_setup;

/* Before `create`, these say: same format, lossy, not steady, not idle. */
typedef struct dw_stage_traits {
    /* What `forward` writes. A carried form is DW_PIXEL_METRIC for 16-bit elements or DW_PIXEL_GRAY
     * for bytes, of any shape up to DW_MAX_CARRIED_SIDE; both ends derive it from the setup. */
    dw_format carried;
    bool lossy; /* no bound holds */
    dw_error_bound bound;
    bool steady; /* most samples will equal those of the previous output */
    /* The first rows of a 16-bit carried form whose words are mostly 0. Any others are bit rows. */
    uint32_t sparse_rows;
    bool idle; /* with these options the stage changes nothing, so the chain leaves it out */
} dw_stage_traits;

#define DW_MAX_CARRIED_SIDE (4 * DW_MAX_SIDE + 256)

typedef struct dw_stage_type {
    dw_syntax syntax;

    /* Takes all the memory that the stage will need. On failure `destroy` is called if `*state`
     * was set. */
    dw_status (*create)(const dw_stage_setup *setup, void **state, dw_stage_traits *traits,
                        dw_error *error);
    void (*destroy)(void *state);

    /* `previous` is what the last call wrote, or NULL. All memory has DW_BUFFER_SLACK. */
    void (*forward)(void *state, const dw_image *input, const void *previous, void *output);
    /* Optional. `carried` may come from a hostile peer: any content must be safe. */
    void (*inverse)(void *state, const void *carried, void *pixels);

    /* Optional; called before the first image, if at all. */
    void (*calibrate)(void *state, const dw_calibration *calibration);
    /* Optional. Counts the outputs whose values had nothing to do with those before, so that what
     * a codec had learnt became a burden. */
    unsigned (*restarts)(const void *state);
} dw_stage_type;

/* The syntax of each dw_stage_type, then NULL. */
extern const dw_syntax *const dw_stage_table[];
