#include "common/codec/native/mosaic.h"

/* ---- Layers ---- */

/* Codes the numbers in the scratch list, to be decoded before what the coder holds already. */
static void put_list(dw_band_job job, size_t count, unsigned kinds, dw_rans_encoder *coder) {
    dw_band *band = job.band;
    dw_byte_writer *writer = coder->writer;
    dw_list list = {job.scratch->tokens, count, kinds};
    dw_put_count(writer, count);
    dw_bit_writer started;
    if (!dw_bits_start(writer, &started))
        return;
    dw_bit_writer bits = started;
    const uint16_t *numbers = job.scratch->numbers;
    for (size_t i = 0; i < count; i++)
        list.tokens[i] = dw_put_number(&bits, numbers[i]);
    started = bits;
    dw_bits_finish(&started, writer);

    dw_tally tally = {0};
    band->kernels.list->tally(list, &tally);
    dw_learn_odds(&band->learners[DW_SLOT_LIST], &tally, 1, &band->odds[DW_SLOT_LIST], writer);
    band->kernels.list->encode(list, &band->odds[DW_SLOT_LIST], coder);
}

static void put_contour_layer(dw_band_job job, bool steady, dw_byte_writer *writer) {
    dw_band *band = job.band;
    const dw_contour_kernels *kernels = band->kernels.contour;
    unsigned slot = steady ? DW_SLOT_STEADY : DW_SLOT_FRESH;
    dw_learner *learner = &band->learners[slot];
    dw_layer layer = dw_band_layer(band, 0, slot);
    layer.steady = steady;
    dw_sheet_copy_border(layer.shape, layer.past, layer.sheet);

    dw_weight_model model = {kernels->observe, DW_CONTOUR_TAPS, 1, DW_CONTOUR_UNIT,
                             DW_CONTOUR_UNIT - 1};
    dw_learn_weights(learner, band->kernels.learn, model, job.scratch->samples, &layer, writer);
    dw_tally tally = {0};
    dw_columns columns = dw_learn_columns(learner, layer.shape);
    kernels->tally(&layer, columns, &tally);
    dw_learn_odds(learner, &tally, columns.stride, layer.odds, writer);

    dw_rans_encoder coder;
    dw_rans_encoder_start(&coder, writer);
    size_t limit = dw_band_list_limit(band);
    dw_escapes end = {job.scratch->escapes.low + limit, job.scratch->escapes.high + limit};
    size_t count = kernels->encode(&layer, end, &coder);
    const uint8_t *low = end.low - count, *high = end.high - count;
    for (size_t i = 0; i < count; i++)
        job.scratch->numbers[i] = dw_fold_sign(low[i] | high[i] << 8);
    put_list(job, count, 1, &coder);
    dw_rans_encoder_finish(&coder);
}

static void put_dense_layer(dw_band_job job, unsigned plane, bool steady, dw_byte_writer *writer) {
    dw_band *band = job.band;
    const dw_dense_kernels *kernels = band->kernels.dense;
    dw_learner *learner = &band->learners[plane];
    dw_layer layer = dw_band_layer(band, plane, plane);
    layer.steady = steady;
    dw_sheet_copy_border(layer.shape, layer.past, layer.sheet);

    dw_weight_model model = {kernels->observe, dw_dense_taps(&layer), DW_PHASES, DW_DENSE_UNIT,
                             INT8_MAX};
    dw_learn_weights(learner, band->kernels.learn, model, job.scratch->samples, &layer, writer);
    dw_bit_writer bits;
    if (!dw_bits_start(writer, &bits))
        return;
    kernels->tokenize(&layer, job.scratch->tokens, &bits);
    dw_bits_finish(&bits, writer);
    dw_tally tally = {0};
    dw_columns columns = dw_learn_columns(learner, layer.shape);
    kernels->tally(&layer, job.scratch->tokens, columns, &tally);
    dw_learn_odds(learner, &tally, columns.stride, layer.odds, writer);

    dw_rans_encoder coder;
    dw_rans_encoder_start(&coder, writer);
    kernels->encode(&layer, job.scratch->tokens, &coder);
    dw_rans_encoder_finish(&coder);
}

/* ---- Layouts. One that does not suit the pixels returns false, having written nothing. ---- */

enum { SURVEY_STRIDE = 16 };

/* Whether a fair share of the readings equal their left neighbours. */
static bool has_contours(const dw_band *band, const uint8_t *samples) {
    uint32_t readings = 0, flat = 0;
    for (uint32_t y = 0; y < band->rows; y += SURVEY_STRIDE) {
        const uint8_t *row = samples + y * dw_band_row_size(band);
        uint16_t row_readings = 0, row_flat = 0;
        for (size_t x = 1; x < band->format.width; x++) {
            uint16_t sample = dw_load16(row + 2 * x), reading = sample != band->format.hole;
            row_readings += reading;
            row_flat += reading & (sample == dw_load16(row + 2 * x - 2));
        }
        readings += row_readings;
        flat += row_flat;
    }
    return 5 * flat >= readings;
}

/* The median filter lets no change of one level through, except when it refreshes a frame. */
static bool looks_filtered(const dw_band *band) {
    uint32_t changes = 0, smallest = 0;
    for (size_t column = 0; column < band->format.width; column += SURVEY_STRIDE) {
        size_t first = column * dw_sheet_pitch(2) + DW_SHEET_BORDER;
        for (size_t i = first; i < first + band->rows; i++) {
            uint8_t change = band->sheets[0][i] - band->past[0][i];
            changes += change != 0;
            smallest += change == 1 || change == UINT8_MAX;
        }
    }
    return 4 * smallest <= changes;
}

static bool load_levels(dw_band_job job, const uint8_t *samples, dw_byte_writer *writer) {
    dw_band *band = job.band;
    if (band->layout == DW_LAYOUT_DISPARITY)
        return dw_band_load(job, samples, band->sheets);
    if (band->palette->count > 0 && dw_band_load(job, samples, band->sheets)) {
        dw_put_count(writer, 0);
        return true;
    }
    band->stale = true;
    return dw_palette_put_additions(band->palette, samples, dw_band_size(band) / 2,
                                    job.scratch->seen, writer) &&
           dw_band_load(job, samples, band->sheets);
}

static bool put_contours(dw_band_job job, const uint8_t *pixels, bool steady,
                         dw_byte_writer *writer) {
    dw_band *band = job.band;
    const uint8_t *samples = pixels + dw_band_offset(band);
    if (!dw_pixel_is_depth(band->format.pixel) || !has_contours(band, samples))
        return false;
    bool raw = band->format.pixel == DW_PIXEL_DISPARITY && band->format.hole == DW_HOLE_LEVEL;
    dw_band_set_layout(band, raw ? DW_LAYOUT_DISPARITY : DW_LAYOUT_PALETTE);
    uint8_t *mode = writer->at++;
    if (!load_levels(job, samples, writer)) {
        writer->at = mode;
        return false;
    }
    dw_band_recall(job);
    steady = steady && looks_filtered(band);
    *mode = band->layout | steady << 4;
    put_contour_layer(job, steady, writer);
    return true;
}

static bool put_mosaic(dw_band_job job, const uint8_t *pixels, bool steady,
                       dw_byte_writer *writer) {
    dw_band *band = job.band;
    if (band->format.pixel != DW_PIXEL_RGB)
        return false;
    const uint8_t *mosaic = dw_band_gather(job, DW_LAYOUT_MOSAIC, pixels);
    size_t numbers;
    if (!dw_mosaic_fit(job, pixels, &numbers))
        return false;
    dw_band_set_layout(band, DW_LAYOUT_MOSAIC);
    dw_band_load(job, mosaic, band->sheets);
    dw_band_recall(job);
    dw_put_byte(writer, band->layout | band->rule << 4);
    put_dense_layer(job, 0, steady, writer);

    dw_rans_encoder coder;
    dw_rans_encoder_start(&coder, writer);
    put_list(job, numbers, 2, &coder);
    dw_rans_encoder_finish(&coder);
    return true;
}

static void put_planes(dw_band_job job, const uint8_t *pixels, bool steady,
                       dw_byte_writer *writer) {
    dw_band *band = job.band;
    dw_band_set_layout(band, DW_LAYOUT_PLANES);
    dw_band_load(job, dw_band_gather(job, band->layout, pixels), band->sheets);
    dw_band_recall(job);
    dw_put_byte(writer, band->layout);
    for (unsigned plane = 0; plane < dw_band_planes(band); plane++)
        put_dense_layer(job, plane, steady, writer);
}

void dw_band_encode(dw_band_job job, const uint8_t *pixels, bool steady, dw_byte_writer *writer) {
    dw_band *band = job.band;
    const dw_byte_writer empty = *writer;
    if (!job.previous)
        dw_band_forget(band);
    steady = steady && job.previous;
    if (!put_contours(job, pixels, steady, writer) && !put_mosaic(job, pixels, steady, writer))
        put_planes(job, pixels, steady, writer);
    dw_band_advance(band);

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
