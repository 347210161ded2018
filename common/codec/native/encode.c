#include "common/codec/native/color.h"
#include "common/codec/native/levels.h"
#include "common/codec/native/mosaic.h"
#include "common/codec/native/seeds.h"
#include "common/codec/native/sparse.h"
#include "common/codec/native/surface.h"
#include "common/codec/native/survey.h"

/* ---- Layers ---- */

bool dw_band_rests(const dw_band *band, unsigned slot) {
    const unsigned learnt = band->learners[slot].age;
    if (!dw_pixel_is_depth(band->format.pixel) || band->layout == DW_LAYOUT_SPARSE)
        return false;
    const unsigned longest = dw_layout_is_surface(band->layout) ? 4 : 2;
    return band->age % (learnt < 5 ? 1 : learnt < 8 ? 2 : longest) != 0;
}

static void learn_list(dw_band *band, unsigned slot, dw_list list, dw_byte_writer *writer) {
    dw_tally tally = {0};
    /* A few thousand numbers tell enough of a list with one class, or of a surface's escapes. */
    bool whole = slot == DW_SLOT_LIST && !dw_layout_is_surface(band->layout);
    unsigned stride = whole ? 1 : 1 + list.count / 2048;
    band->kernels.list->tally(list, stride, &tally);
    dw_learn_cdfs(&band->learners[slot], &tally, stride, &band->cdfs[slot], writer);
}

void dw_band_put_list(dw_band_job job, unsigned slot, size_t count, unsigned kinds,
                      dw_rans_encoder *coder) {
    dw_band *band = job.band;
    dw_byte_writer *writer = coder->writer;
    dw_list list = {job.scratch->tokens, count, kinds, job.scratch->classes};
    dw_put_count(writer, count);
    dw_bit_writer bits = dw_bits_start(writer);
    if (writer->full)
        return;
    band->kernels.list->tokenize(list, job.scratch->numbers, &bits);
    dw_bits_finish(bits, writer);

    if (dw_band_rests(band, slot))
        dw_cdfs_put_no_patch(writer);
    else
        learn_list(band, slot, list, writer);
    band->kernels.list->encode(list, &band->cdfs[slot], coder);
}

/* Codes the skewed plane, leaves its escapes in the scratch list, and returns their number. */
static size_t put_levels(dw_band_job job, const dw_layer *layer, dw_rans_encoder *coder) {
    size_t limit = dw_band_list_limit(job.band);
    dw_escapes end = {job.scratch->escapes.low + limit, job.scratch->escapes.high + limit};
    size_t count = job.band->kernels.contour->encode(layer, end, coder);
    const uint8_t *low = end.low - count, *high = end.high - count;
    for (size_t i = 0; i < count; i++)
        job.scratch->numbers[i] = dw_fold_sign((low[i] | high[i] << 8) - DW_NEAREST_RESIDUAL);
    return count;
}

static void learn_contours(dw_band_job job, dw_learner *learner, dw_layer *layer,
                           dw_byte_writer *writer) {
    const dw_contour_kernels *kernels = job.band->kernels.contour;
    dw_weight_model model = {
        .observe = kernels->observe,
        .taps = DW_CONTOUR_TAPS,
        .phases = 1,
        .unit = DW_CONTOUR_UNIT,
        .limit = DW_CONTOUR_UNIT - 1,
        .hurried = !layer->steady,
    };
    dw_learn_weights(learner, job.band->kernels.learn, model, job.scratch->samples, layer, writer);
    __builtin_memcpy(learner->weights, layer->weights[0], DW_CONTOUR_TAPS);
    dw_tally tally = {0};
    dw_columns columns = dw_learn_columns(learner, layer);
    kernels->tally(layer, columns, &tally);
    dw_learn_cdfs(learner, &tally, columns.stride, layer->cdfs, writer);
}

static void put_contour_layer(dw_band_job job, unsigned radius, dw_byte_writer *writer) {
    dw_band *band = job.band;
    dw_layer layer = dw_band_contour_layer(band, radius);
    const unsigned slot = layer.cdfs - band->cdfs;
    dw_skewed_copy_border(layer.shape, layer.past, layer.skewed);
    dw_seeds_put(&layer, writer);
    if (dw_band_rests(band, slot)) {
        __builtin_memcpy(layer.weights[0], band->learners[slot].weights, DW_CONTOUR_TAPS);
        dw_put_bytes(writer, layer.weights[0], DW_CONTOUR_TAPS);
        dw_cdfs_put_no_patch(writer);
    } else {
        learn_contours(job, &band->learners[slot], &layer, writer);
    }

    dw_rans_encoder coder;
    dw_rans_encoder_start(&coder, writer);
    dw_band_put_list(job, DW_SLOT_LIST, put_levels(job, &layer, &coder), 1, &coder);
    dw_rans_encoder_finish(&coder);
}

static void put_dense_layer(dw_band_job job, unsigned plane, bool steady, dw_byte_writer *writer) {
    dw_band *band = job.band;
    const dw_dense_kernels *kernels = band->kernels.dense;
    dw_learner *learner = &band->learners[plane];
    dw_layer layer = dw_band_layer(band, plane);
    layer.steady = steady;
    dw_skewed_copy_border(layer.shape, layer.past, layer.skewed);

    dw_weight_model model = {
        .observe = kernels->observe,
        .taps = dw_dense_taps(&layer),
        .phases = DW_PHASES,
        .unit = DW_DENSE_UNIT,
        .limit = INT8_MAX,
        .hurried = dw_band_planes(band) > 1,
    };
    dw_learn_weights(learner, band->kernels.learn, model, job.scratch->samples, &layer, writer);
    dw_bit_writer bits = dw_bits_start(writer);
    if (writer->full)
        return;
    kernels->tokenize(&layer, job.scratch->tokens, &bits);
    dw_bits_finish(bits, writer);
    dw_tally tally = {0};
    dw_columns columns = dw_learn_columns(learner, &layer);
    kernels->tally(&layer, job.scratch->tokens, columns, &tally);
    dw_learn_cdfs(learner, &tally, columns.stride, layer.cdfs, writer);

    dw_rans_encoder coder;
    dw_rans_encoder_start(&coder, writer);
    kernels->encode(&layer, job.scratch->tokens, &coder);
    dw_rans_encoder_finish(&coder);
}

/* ---- Layouts. One that does not suit the pixels returns false, having written nothing. ---- */

static bool put_contours(dw_band_job job, const uint8_t *pixels, bool steady,
                         dw_byte_writer *writer) {
    dw_band *band = job.band;
    const uint8_t *samples = pixels + dw_band_offset(band);
    if (band->palette_rest > 0) {
        band->palette_rest--;
        return false;
    }
    if (!dw_survey_has_contours(job, pixels, steady))
        return false;
    bool raw = band->format.pixel == DW_PIXEL_DISPARITY && band->format.hole == DW_HOLE_LEVEL &&
               !dw_levels_are_apart(band, samples);
    dw_band_set_layout(band, raw ? DW_LAYOUT_DISPARITY : DW_LAYOUT_PALETTE);
    uint8_t *mode = writer->at++;
    if (raw) {
        dw_band_load(job, samples, NULL, band->skewed_planes);
    } else if (!dw_levels_load_by_palette(job, samples, writer)) {
        writer->at = mode;
        return false;
    }
    dw_band_recall(job);
    unsigned radius = steady ? dw_levels_find_radius(band) : 0;
    *mode = band->layout | radius << 4;
    put_contour_layer(job, radius, writer);
    return true;
}

static void put_depth(dw_band_job job, const uint8_t *pixels, bool steady, dw_byte_writer *writer) {
    if (!dw_sparse_put(job, pixels, writer) && !put_contours(job, pixels, steady, writer))
        dw_surface_put(job, pixels, writer);
}

static bool put_mosaic(dw_band_job job, const uint8_t *pixels, bool steady,
                       dw_byte_writer *writer) {
    dw_band *band = job.band;
    size_t numbers;
    if (band->format.pixel != DW_PIXEL_RGB || !dw_mosaic_fit(job, pixels, &numbers))
        return false;
    dw_band_set_layout(band, DW_LAYOUT_MOSAIC);
    dw_band_load(job, job.scratch->planes, NULL, band->skewed_planes);
    dw_band_recall(job);
    dw_put_byte(writer, band->layout | dw_recipe_variant(band->recipe) << 4);
    put_dense_layer(job, 0, steady, writer);

    dw_rans_encoder coder;
    dw_rans_encoder_start(&coder, writer);
    dw_band_put_list(job, DW_SLOT_LIST, numbers, 2, &coder);
    dw_rans_encoder_finish(&coder);
    return true;
}

static void put_planes(dw_band_job job, const uint8_t *pixels, bool steady,
                       dw_byte_writer *writer) {
    dw_band *band = job.band;
    dw_band_set_layout(band, DW_LAYOUT_PLANES);
    dw_band_load(job, dw_band_gather(job, band->layout, pixels), NULL, band->skewed_planes);
    dw_band_recall(job);
    dw_put_byte(writer, band->layout);
    for (unsigned plane = 0; plane < dw_band_planes(band); plane++)
        put_dense_layer(job, plane, steady, writer);
}

/* RGB tries first what it was last time. Only a dense layer knows that a pixel was held. */
static bool put_color(dw_band_job job, const uint8_t *pixels, bool steady, dw_byte_writer *writer) {
    dw_band *band = job.band;
    if (!job.previous)
        band->packed_rest = band->yuv_rest = 0;
    if (band->format.pixel == DW_PIXEL_RGB && band->layout != DW_LAYOUT_MOSAIC && !steady &&
        dw_color_put_yuv(job, pixels, writer))
        return true;
    return put_mosaic(job, pixels, steady && job.previous, writer) ||
           (dw_band_can_pack(band) && !steady && dw_color_put_packed(job, pixels, writer));
}

void dw_band_encode(dw_band_job job, const uint8_t *pixels, bool steady, dw_byte_writer *writer) {
    dw_band *band = job.band;
    const dw_byte_writer empty = *writer;
    if (!job.previous) {
        dw_band_forget(band);
        band->palette_rest = band->wide_palette_rest = band->steps = band->returns = 0;
    }
    bool held = steady && job.previous;
    if (dw_pixel_is_depth(band->format.pixel))
        put_depth(job, pixels, held, writer);
    else if (!put_color(job, pixels, steady, writer))
        put_planes(job, pixels, held, writer);
    dw_band_advance(band);
    band->age++;

    /* A key packet teaches nothing about the next, which has a past to lean on. */
    if (!job.previous)
        __builtin_memset(band->learners, 0, DW_SLOTS * sizeof *band->learners);

    if (writer->full || (size_t)(writer->at - empty.at) > dw_band_size(band)) {
        *writer = empty;
        dw_band_forget(band);
        dw_put_byte(writer, DW_LAYOUT_STORED);
        dw_put_bytes(writer, pixels + dw_band_offset(band), dw_band_size(band));
    }
}
