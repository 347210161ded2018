/* The dwt stage. Its grid is the usual pyramid of bands, less the levels that are dropped. */
#include "common/filter/dwt.h"

#include <string.h>

#include "common/base/error.h"

enum { WAVELET, LEVELS, QUALITY, THRESHOLD, DROP, TOLERANCE };

typedef struct job {
    const dw_dwt_stage *stage;
    const uint16_t *known; /* the previous words when analysing, and these when synthesising */
    uint16_t *words;
} job;

static bool is_dropped(const dw_dwt_stage *stage, const dw_band_row *band) {
    return band->level <= stage->drop && !band->approximation;
}

static size_t band_at(const dw_dwt_stage *stage, const dw_band_row *band) {
    const dw_planes *grid = &stage->base.grid;
    return ((size_t)band->plane * grid->height + band->y) * grid->width + band->x;
}

/* Coefficients double with each level, so from the fourth a fine step would overflow a word. */
static float step_of(const dw_dwt_stage *stage, const dw_band_row *band) {
    return DW_MAX(stage->base.step, (float)(1U << band->level) / 8);
}

dw_quantiser dw_dwt_quantiser(const dw_dwt_stage *stage, const dw_band_row *band) {
    float step = step_of(stage, band);
    dw_quantiser quantiser = {band->gain / (step * DW_SAMPLE_UNIT)};
    if (!band->approximation)
        quantiser.threshold = DW_MAX(stage->threshold / step, DW_QUANTISER_DEAD_ZONE);
    return quantiser;
}

float dw_dwt_units_per_step(const dw_dwt_stage *stage, const dw_band_row *band) {
    return step_of(stage, band) * DW_SAMPLE_UNIT / band->gain;
}

static void quantise_band(void *context, const dw_band_row *band, const float *values) {
    const job *work = context;
    const dw_dwt_stage *stage = work->stage;
    if (is_dropped(stage, band))
        return;
    size_t at = band_at(stage, band);
    stage->base.quantiser->quantise(dw_dwt_quantiser(stage, band), values,
                                    work->known ? work->known + at : NULL, work->words + at,
                                    band->count, stage->base.grid.width);
}

static void restore_band(void *context, const dw_band_row *band, float *values) {
    const job *work = context;
    const dw_dwt_stage *stage = work->stage;
    if (is_dropped(stage, band))
        memset(values, 0, band->count * sizeof *values);
    else
        stage->base.quantiser->restore(dw_dwt_units_per_step(stage, band),
                                       work->known + band_at(stage, band), values, band->count,
                                       stage->base.grid.width);
}

static void analyse(void *state, dw_row_reader *read, void *context, const uint16_t *previous,
                    uint16_t *words) {
    job work = {state, previous, words};
    dw_wavelet_analyse(work.stage->wavelet, read, context, quantise_band, &work);
}

static void synthesise(void *state, const uint16_t *words, dw_row_writer *write, void *context) {
    job work = {state, words};
    dw_wavelet_synthesise(work.stage->wavelet, restore_band, &work, write, context);
}

static dw_status create(const dw_stage_setup *setup, void **state, dw_stage_traits *traits,
                        dw_error *error) {
    static const dw_transform transform = {analyse, synthesise};
    const double *values = setup->values;
    unsigned levels = values[LEVELS], drop = values[DROP];
    if (drop > levels)
        return dw_fail(error, DW_ERROR_USAGE,
                       "'drop=%u' is more than dwt's %u levels; lower it, or raise 'levels'", drop,
                       levels);
    dw_dwt_stage *stage = *state = dw_scratch_create(sizeof *stage);
    if (!stage)
        return dw_fail_memory(error);
    dw_planes planes = dw_transform_planes(&setup->format);
    dw_planes grid = {dw_wavelet_side(planes.width, drop), dw_wavelet_side(planes.height, drop),
                      planes.count};
    *stage = (dw_dwt_stage){
        .base = {&transform, .planes = planes, .grid = grid},
        .wavelet = dw_wavelet_create((unsigned)values[WAVELET], levels, &planes, setup->workers),
        .family = (unsigned)values[WAVELET],
        .levels = levels,
        .drop = drop,
        .threshold = values[THRESHOLD],
    };
    /* Whole coefficients would only be a dearer way to send the very same picture. */
    traits->idle = values[QUALITY] == 100 && values[THRESHOLD] == 0 && drop == 0;
    bool opened =
        dw_transform_stage_open(&stage->base, setup, values[QUALITY], values[TOLERANCE], traits);
    return opened && stage->wavelet ? DW_OK : dw_fail_memory(error);
}

static void destroy(void *state) {
    dw_dwt_stage *stage = state;
    dw_transform_stage_close(&stage->base);
    dw_wavelet_destroy(stage->wavelet);
    dw_scratch_destroy(stage);
}

static const char *const wavelet_names[] = {
    [DW_WAVELET_HAAR] = "haar", [DW_WAVELET_CDF53] = "cdf53", [DW_WAVELET_CDF97] = "cdf97", NULL};

const dw_stage_type dw_stage_dwt = {
    .syntax =
        {"dwt",
         "sends quantised wavelet coefficients",
         {
             [WAVELET] = {"wavelet", "from the sharpest to the smoothest", DW_WAVELET_CDF53,
                          .choices = wavelet_names},
             [LEVELS] = {"levels", "times that the image is halved", 3, 1, DW_MAX_WAVELET_LEVELS},
             [QUALITY] = DW_QUALITY_OPTION,
             [THRESHOLD] = {"threshold", "smaller details are noise; try 3 times its deviation", 0,
                            0, 10000, .fractional = true},
             [DROP] = {"drop", "finest levels to leave out", 0, 0, DW_MAX_WAVELET_LEVELS},
             [TOLERANCE] = DW_TOLERANCE_OPTION,
         }},
    .create = create,
    .destroy = destroy,
    .forward = dw_transform_stage_forward,
    .inverse = dw_transform_stage_inverse,
};
