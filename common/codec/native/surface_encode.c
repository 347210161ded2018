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
    for (uint32_t y = 0; y < shape.rows; y++, samples += dw_band_row_size(band)) {
        const size_t end = gaps[y] ? shape.width : 0;
#pragma GCC unroll 8
        for (size_t x = 0; x < end; x++) {
            uint16_t value = dw_load16(samples + 2 * x);
            if (__builtin_expect(missing[value], 0))
                dw_wavefront_set_level(shape, band->skewed_planes[0], x, y,
                                       band->palette->levels[value]);
        }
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
    if (band->age % PALETTE_CHECK == 2 && !dw_survey_palette_pays(band, samples))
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

/* All that costs bits in a render is rare, so no column of it is passed over. */
static bool is_rendered(const dw_gradient_layer *layer) {
    return layer->mode == DW_GRADIENT_RENDERED;
}

/* ---- Skips ---- */

/* A shorter run of empty halves saves too little time for its bytes. */
static uint32_t least_skip(const dw_gradient_layer *layer) {
    return is_rendered(layer) ? 512 : 16;
}

/* Marks and writes one half's runs. Each is of an even length, which leaves whole steps. */
static void put_skips_of(const dw_band *band, const dw_gradient_layer *layer, unsigned half,
                         dw_byte_writer *writer) {
    bool (*is_empty)(const dw_gradient_layer *, size_t, unsigned) =
        band->kernels.gradient->is_empty;
    const uint32_t columns = layer->shape.columns, least = least_skip(layer);
    uint32_t done = 0;
    for (uint32_t probe = 0; probe < columns; probe += least) {
        uint32_t first = probe, end = probe;
        while (end < columns && is_empty(layer, end, half))
            end++;
        while (end > probe && first > done && is_empty(layer, first - 1, half))
            first--;
        first += (end - first) % 2;
        if (end - first < least)
            continue;
        dw_put_count(writer, first - done);
        dw_put_count(writer, end - first - 1);
        for (uint32_t column = first; column < end; column++)
            layer->skips[column] |= 1 << half;
        probe = done = end;
    }
    if (done < columns)
        dw_put_count(writer, columns - done);
}

static void put_skips(const dw_band *band, const dw_gradient_layer *layer, dw_byte_writer *writer) {
    __builtin_memset(layer->skips, 0, layer->shape.columns);
    for (unsigned half = 0; half < 2; half++)
        put_skips_of(band, layer, half, writer);
}

/* ---- Weights ---- */

enum { STRETCH = 34 /* columns */ };

static dw_gradient_sampler sampler_for(dw_band_job job, dw_gradient_fit *fit) {
    return (dw_gradient_sampler){fit, job.band->kernels.learn, job.scratch->samples};
}

/* Number `i` of `count` short stretches of columns. */
static dw_gradient_run stretch_of(uint32_t columns, unsigned i, unsigned count) {
    enum { WARM_UP = 10, STRIDE = 2 };
    uint32_t middle = (2 * i + 1) * columns / (2 * count);
    uint32_t first = middle - DW_MIN(middle, STRETCH / 2);
    return (dw_gradient_run){first, DW_MIN(first + STRETCH, columns), {first + WARM_UP, STRIDE}};
}

/* Runs the model over so many stretches of the band, only for the samples. */
static void sample_stretches(dw_band_job job, const dw_gradient_layer *layer, unsigned count,
                             dw_gradient_fit *fit) {
    dw_gradient_sampler sampler = sampler_for(job, fit);
    const uint32_t columns = layer->shape.columns;
    count = is_rendered(layer) ? 1 : DW_MIN(count, DW_DIVIDE_UP(columns, 2 * STRETCH));
    for (unsigned i = 0; i < count; i++) {
        dw_gradient_run run = is_rendered(layer) ? (dw_gradient_run){0, columns, {0, 1}}
                                                 : stretch_of(columns, i, count);
        run.observe = dw_gradient_observe;
        run.context = &sampler;
        run.steps = job.scratch->steps;
        job.band->kernels.gradient->describe(layer, &run);
    }
    dw_gradient_flush(&sampler);
}

/* Weights last until the next key, and so may be expected to serve some more images. */
static uint8_t refit(dw_band_job job, const dw_gradient_layer *layer, uint8_t sets) {
    float pixels = (float)dw_band_list_limit(job.band) * (job.previous ? 3 : 1);
    if (is_rendered(layer))
        pixels /= 16; /* nearly all are copies, which no weight bears on */
    return dw_gradient_refit(job.band->fit, sets, pixels, &job.band->weights);
}

/* A fit with no memory takes a few rounds, since the weights decide each sample's set and
 * importance. */
static uint8_t fit_afresh(dw_band_job job, const dw_gradient_layer *layer, bool with_past) {
    static const uint8_t stretches[] = {2, 4, 10};
    dw_band *band = job.band;
    const dw_gradient_weights before = band->weights;
    *band->fit = (dw_gradient_fit){.with_past = with_past};
    uint8_t changed = 0;
    /* A render's rounds each go over the whole band, and two are enough. */
    for (unsigned round = is_rendered(layer); round < DW_COUNT(stretches); round++) {
        dw_gradient_fade(band->fit, 0.125F);
        sample_stretches(job, layer, stretches[round], band->fit);
        band->weights = before;
        changed = refit(job, layer, UINT8_MAX);
    }
    return changed;
}

/* What a key packet taught is no guide to weights that lean on the past. */
static bool past_pays_after_key(dw_band_job job, const dw_gradient_layer *layer) {
    if (is_rendered(layer))
        return true;
    dw_gradient_fit trial = {0};
    sample_stretches(job, layer, 3, &trial);
    return dw_gradient_past_pays(&trial);
}

/* Returns the sets that changed. */
static uint8_t choose_weights(dw_band_job job, const dw_gradient_layer *layer) {
    enum { PAST_CHECK = 16 /* images */ };
    const dw_band *band = job.band;
    dw_gradient_fit *fit = band->fit;
    if (band->age == 0 || (band->after_key && past_pays_after_key(job, layer)))
        return fit_afresh(job, layer, job.previous != NULL);
    if (fit->age % PAST_CHECK == PAST_CHECK / 2)
        fit->with_past = is_rendered(layer) || dw_gradient_past_pays(fit);
    /* Weights drift slowly, so two sets take their turn in each image. */
    return refit(job, layer, fit->age < 2 || is_rendered(layer) ? UINT8_MAX : 0x11 << fit->age % 4);
}

/* ---- The layer ---- */

/* About so many columns, and others in the next image. */
static dw_columns spread_columns(const dw_gradient_layer *layer, uint32_t wanted, unsigned age) {
    uint32_t stride = is_rendered(layer) ? 1 : layer->shape.columns / wanted | 1;
    return (dw_columns){(age * 8 + stride / 2) % stride, stride};
}

/* Fills the scratch steps, and returns their number. */
static size_t describe(dw_band_job job, const dw_gradient_layer *layer, bool resting,
                       dw_sections *escapes) {
    dw_gradient_fit *fit = job.band->fit;
    dw_gradient_sampler sampler = sampler_for(job, fit);
    const uint32_t columns = layer->shape.columns;
    const uint32_t wanted = 6 + columns / 200;
    dw_gradient_run run = {0,
                           columns,
                           spread_columns(layer, wanted, fit->age),
                           dw_gradient_observe,
                           &sampler,
                           job.scratch->steps,
                           escapes};
    if (resting)
        run.sampled.first = columns + DW_GROUP;
    else
        dw_gradient_fade(fit, 0.9375F);
    const size_t steps = job.band->kernels.gradient->describe(layer, &run);
    dw_gradient_flush(&sampler);
    fit->age += !resting;
    return steps;
}

static void put_cdfs(dw_band_job job, const dw_gradient_layer *layer, size_t steps,
                     dw_byte_writer *writer) {
    dw_band *band = job.band;
    const unsigned slot = dw_gradient_slot(layer->mode);
    dw_learner *learner = &band->learners[slot];
    if (is_rendered(layer)) {
        dw_learner_forget(learner);
        dw_learner_forget(&band->learners[DW_SLOT_LIST]);
    }
    uint32_t wanted = learner->age == 0 ? 800 : 64 + layer->shape.columns / 32;
    dw_columns tallied = spread_columns(layer, wanted, learner->age);
    dw_tally tally = {0};
    band->kernels.gradient->tally(job.scratch->steps, steps, tallied, &tally);
    dw_learn_shared_cdfs(learner, &tally, tallied.stride, &band->cdfs[slot], writer);
}

void dw_surface_put(dw_band_job job, const uint8_t *pixels, dw_byte_writer *writer) {
    dw_band *band = job.band;
    load_levels(job, pixels);
    const dw_gradient_layer layer = dw_surface_layer(job, dw_survey_mode(job, pixels));
    dw_put_byte(writer, band->layout | layer.mode << 4);
    if (band->layout == DW_LAYOUT_WIDE_PALETTE)
        dw_palette_put_additions(band->palette, writer);
    const bool resting = !is_rendered(&layer) && dw_band_rests(band, dw_gradient_slot(layer.mode));
    put_skips(band, &layer, writer);
    dw_surface_put_weights(&band->weights, resting ? 0 : choose_weights(job, &layer), writer);
    dw_sections escapes = dw_sections_open(job);
    const size_t steps = describe(job, &layer, resting, &escapes);
    if (resting)
        dw_cdfs_put_no_patch(writer);
    else
        put_cdfs(job, &layer, steps, writer);
    size_t total = dw_sections_put(job, &escapes, writer);

    dw_rans_encoder coder;
    dw_rans_encoder_start(&coder, writer);
    coder.terse = true;
    band->kernels.gradient->encode(job.scratch->steps, steps,
                                   &band->cdfs[dw_gradient_slot(layer.mode)], &coder);
    dw_band_put_list(job, DW_SLOT_LIST, total, 0, &coder);
    dw_rans_encoder_finish(&coder);
    band->after_key = !job.previous;
}
