#include "common/codec/native/sections.h"
#include "common/codec/native/surface.h"
#include "common/codec/native/survey.h"

/* ---- Levels ---- */

/* In images: how long a band goes without a palette that did not pay, and how often it checks one
 * that did. */
enum { PALETTE_REST = 30, PALETTE_CHECK = 8 };

/* Leaves the palette holding this image's values. */
static bool try_palette(dw_band_job job, const uint8_t *samples) {
    dw_palette *palette = job.band->palette;
    dw_palette_reset(palette, job.band->format.hole, true);
    return dw_palette_add(palette, dw_survey_missing(job, samples, NULL)) &&
           dw_survey_palette_pays(job.band, samples);
}

/* Changing the layout empties the palette, but the scratch flags still name the values. */
static bool start_palette(dw_band_job job, const uint8_t *pixels) {
    dw_band *band = job.band;
    if (!try_palette(job, pixels + dw_band_offset(band)))
        return false;
    dw_band_set_layout(band, DW_LAYOUT_WIDE_PALETTE);
    dw_surface_recall(job);
    dw_palette_add(band->palette, job.scratch->missing);
    dw_surface_load(job, pixels, NULL, band->skewed_planes[0]);
    return true;
}

static void fill_gaps(dw_band_job job, const uint8_t *samples, const bool *gaps) {
    const dw_band *band = job.band;
    const dw_wavefront shape = dw_surface_shape(band);
    const uint8_t *missing = job.scratch->missing;
    for (uint32_t y = 0; y < shape.rows; y++, samples += dw_band_row_size(band))
        for (uint32_t x = 0, end = gaps[y] ? shape.width : 0; x < end; x++) {
            uint16_t value = dw_load16(samples + 2 * x);
            if (missing[value])
                dw_wavefront_set_level(shape, band->skewed_planes[0], x, y,
                                       band->palette->levels[value]);
        }
}

static bool extend_palette(dw_band_job job, const uint8_t *pixels) {
    dw_band *band = job.band;
    const uint8_t *samples = pixels + dw_band_offset(band);
    bool gaps[DW_BAND_ROWS] = {0};
    dw_surface_recall(job);
    dw_surface_load(job, pixels, gaps, band->skewed_planes[0]);
    if (!dw_palette_add(band->palette, dw_survey_missing(job, samples, gaps)))
        return false;
    if (band->surface_age % PALETTE_CHECK == 2 && !dw_survey_palette_pays(band, samples))
        return false;
    if (band->palette->added == 0)
        return true;
    if (dw_surface_renumber(band, band->skewed_planes[0]))
        fill_gaps(job, samples, gaps);
    else
        dw_surface_load(job, pixels, NULL, band->skewed_planes[0]);
    return true;
}

/* Chooses the layout, and fills the columns. */
static void load_levels(dw_band_job job, const uint8_t *pixels) {
    dw_band *band = job.band;
    if (band->wide_palette_rest > 0) {
        band->wide_palette_rest--;
    } else {
        if (band->layout == DW_LAYOUT_WIDE_PALETTE ? extend_palette(job, pixels)
                                                   : start_palette(job, pixels))
            return;
        band->wide_palette_rest = PALETTE_REST;
    }
    dw_band_set_layout(band, DW_LAYOUT_SURFACE);
    dw_surface_recall(job);
    dw_surface_load(job, pixels, NULL, band->skewed_planes[0]);
}

/* ---- Weights ---- */

static dw_gradient_sampler sampler_for(dw_band_job job) {
    return (dw_gradient_sampler){job.band->fit, job.band->kernels.learn, job.scratch->samples};
}

/* Runs the model over `count` short stretches of the band, only for the samples. */
static void sample_stretches(dw_band_job job, const dw_gradient_layer *layer, unsigned count) {
    enum { WARM_UP = 10, LENGTH = 34, STRIDE = 2 };
    dw_gradient_sampler sampler = sampler_for(job);
    const uint32_t columns = layer->shape.columns;
    count = DW_MIN(count, DW_DIVIDE_UP(columns, 2 * LENGTH));
    for (unsigned i = 0; i < count; i++) {
        uint32_t middle = (2 * i + 1) * columns / (2 * count),
                 first = middle - DW_MIN(middle, LENGTH / 2);
        dw_gradient_run run = {first,
                               DW_MIN(first + LENGTH, columns),
                               {first + WARM_UP, STRIDE},
                               dw_gradient_observe,
                               &sampler};
        job.band->kernels.gradient->describe(layer, &run);
    }
    dw_gradient_flush(&sampler);
}

/* Weights last until the next key, and so may be expected to serve some more images. */
static uint8_t refit(dw_band_job job, uint8_t sets, dw_gradient_mode mode) {
    float pixels = (float)dw_band_list_limit(job.band) * (job.previous ? 3 : 1);
    if (mode == DW_GRADIENT_RENDERED)
        pixels /= 24; /* nearly all are copies, which no weight bears on */
    return dw_gradient_refit(job.band->fit, sets, pixels, &job.band->weights);
}

/* A fit with no memory takes a few rounds, since the weights decide each sample's set and
 * importance. Returns the sets that changed. */
static uint8_t choose_weights(dw_band_job job, const dw_gradient_layer *layer) {
    static const uint8_t stretches[] = {3, 5, 12};
    dw_band *band = job.band;
    dw_gradient_fit *fit = job.band->fit;
    if (fit->age > 0) {
        bool all = fit->age < 3;
        return refit(job, all ? UINT8_MAX : 0x11 << fit->age % 4, layer->mode);
    }
    const dw_gradient_weights before = band->weights;
    uint8_t changed = 0;
    for (unsigned round = 0; round < DW_COUNT(stretches); round++) {
        dw_gradient_fade(fit, 0.125F);
        sample_stretches(job, layer, stretches[round]);
        band->weights = before;
        changed = refit(job, UINT8_MAX, layer->mode);
    }
    return changed;
}

/* ---- The layer ---- */

/* About so many columns, and others in the next image. All that matters in a render is rare, so
 * there it is every column. */
static dw_columns spread_columns(const dw_gradient_layer *layer, uint32_t wanted, unsigned age) {
    uint32_t stride = layer->mode == DW_GRADIENT_RENDERED ? 1 : layer->shape.columns / wanted | 1;
    return (dw_columns){(age * 8 + stride / 2) % stride, stride};
}

/* Fills the scratch steps, and returns the escapes. */
static dw_sections describe(dw_band_job job, const dw_gradient_layer *layer) {
    dw_gradient_sampler sampler = sampler_for(job);
    dw_gradient_fit *fit = sampler.fit;
    dw_sections escapes = dw_sections_open(job);
    const uint32_t columns = layer->shape.columns;
    const uint32_t wanted = fit->age < 2 ? 64 : 8 + columns / 160;
    dw_gradient_run run = {0,
                           columns,
                           spread_columns(layer, wanted, fit->age),
                           dw_gradient_observe,
                           &sampler,
                           job.scratch->steps,
                           &escapes};
    dw_gradient_fade(fit, fit->age < 2 ? 0.5F : 0.9375F);
    job.band->kernels.gradient->describe(layer, &run);
    dw_gradient_flush(&sampler);
    fit->age++;
    return escapes;
}

static void put_cdfs(dw_band_job job, const dw_gradient_layer *layer, dw_byte_writer *writer) {
    dw_band *band = job.band;
    const unsigned slot = dw_gradient_slot(layer->mode);
    dw_learner *learner = &band->learners[slot];
    if (layer->mode == DW_GRADIENT_RENDERED) {
        dw_learner_forget(learner);
        dw_learner_forget(&band->learners[DW_SLOT_LIST]);
    }
    uint32_t wanted = learner->age == 0 ? 800 : 64 + layer->shape.columns / 32;
    dw_columns tallied = spread_columns(layer, wanted, learner->age);
    dw_tally tally = {0};
    band->kernels.gradient->tally(layer, job.scratch->steps, tallied, &tally);
    dw_learn_cdfs(learner, &tally, tallied.stride, &band->cdfs[slot], writer);
}

void dw_surface_put(dw_band_job job, const uint8_t *pixels, dw_byte_writer *writer) {
    dw_band *band = job.band;
    load_levels(job, pixels);
    /* A key packet teaches nothing about the next, which has a past to lean on. */
    if (band->surface_age == 0 || band->after_key)
        *band->fit = (dw_gradient_fit){0};
    const dw_gradient_layer layer = dw_surface_layer(job, dw_survey_mode(job, pixels));
    dw_put_byte(writer, band->layout | layer.mode << 4);
    if (band->layout == DW_LAYOUT_WIDE_PALETTE)
        dw_palette_put_additions(band->palette, writer);
    dw_surface_put_weights(&band->weights, choose_weights(job, &layer), writer);
    const dw_sections escapes = describe(job, &layer);
    put_cdfs(job, &layer, writer);
    size_t total = dw_sections_put(job, &escapes, writer);

    dw_rans_encoder coder;
    dw_rans_encoder_start(&coder, writer);
    band->kernels.gradient->encode(&layer, job.scratch->steps, &coder);
    dw_band_put_list(job, DW_SLOT_LIST, total, 0, &coder);
    dw_rans_encoder_finish(&coder);
    band->surface_age++;
    band->after_key = !job.previous;
}
