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

static void put_contour_layer(dw_band_job job, unsigned radius, dw_byte_writer *writer) {
    dw_band *band = job.band;
    const dw_contour_kernels *kernels = band->kernels.contour;
    dw_layer layer = dw_band_contour_layer(band, radius);
    dw_learner *learner = &band->learners[layer.odds - band->odds];
    dw_sheet_copy_border(layer.shape, layer.past, layer.sheet);

    dw_weight_model model = {kernels->observe, DW_CONTOUR_TAPS,     1,
                             DW_CONTOUR_UNIT,  DW_CONTOUR_UNIT - 1, .hurried = !layer.steady};
    dw_learn_weights(learner, band->kernels.learn, model, job.scratch->samples, &layer, writer);
    dw_tally tally = {0};
    dw_columns columns = dw_learn_columns(learner, &layer);
    kernels->tally(&layer, columns, &tally);
    dw_learn_odds(learner, &tally, columns.stride, layer.odds, writer);

    dw_rans_encoder coder;
    dw_rans_encoder_start(&coder, writer);
    size_t limit = dw_band_list_limit(band);
    dw_escapes end = {job.scratch->escapes.low + limit, job.scratch->escapes.high + limit};
    size_t count = kernels->encode(&layer, end, &coder);
    const uint8_t *low = end.low - count, *high = end.high - count;
    for (size_t i = 0; i < count; i++)
        job.scratch->numbers[i] = dw_fold_sign((low[i] | high[i] << 8) - 1);
    put_list(job, count, 1, &coder);
    dw_rans_encoder_finish(&coder);
}

static void put_dense_layer(dw_band_job job, unsigned plane, bool steady, dw_byte_writer *writer) {
    dw_band *band = job.band;
    const dw_dense_kernels *kernels = band->kernels.dense;
    dw_learner *learner = &band->learners[plane];
    dw_layer layer = dw_band_layer(band, plane);
    layer.steady = steady;
    dw_sheet_copy_border(layer.shape, layer.past, layer.sheet);

    dw_weight_model model = {kernels->observe, dw_dense_taps(&layer),
                             DW_PHASES,        DW_DENSE_UNIT,
                             INT8_MAX,         .hurried = dw_band_planes(band) > 1};
    dw_learn_weights(learner, band->kernels.learn, model, job.scratch->samples, &layer, writer);
    dw_bit_writer bits;
    if (!dw_bits_start(writer, &bits))
        return;
    kernels->tokenize(&layer, job.scratch->tokens, &bits);
    dw_bits_finish(&bits, writer);
    dw_tally tally = {0};
    dw_columns columns = dw_learn_columns(learner, &layer);
    kernels->tally(&layer, job.scratch->tokens, columns, &tally);
    dw_learn_odds(learner, &tally, columns.stride, layer.odds, writer);

    dw_rans_encoder coder;
    dw_rans_encoder_start(&coder, writer);
    kernels->encode(&layer, job.scratch->tokens, &coder);
    dw_rans_encoder_finish(&coder);
}

/* ---- Layouts. One that does not suit the pixels returns false, having written nothing. ---- */

/* Surveys look at one row or column in so many. */
enum { SURVEY_ROWS = 32, SURVEY_COLUMNS = 16 };

/* Whether a fair share of the readings equal their left neighbours. */
static bool has_contours(const dw_band *band, const uint8_t *samples) {
    uint32_t readings = 0, flat = 0;
    for (uint32_t y = band->rows / 2 % SURVEY_ROWS; y < band->rows; y += SURVEY_ROWS) {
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

/* The median filter lets no small change through, except when it refreshes a frame: then this is 0.
 * With too few changes to tell, it is the radius last found. */
static unsigned find_radius(dw_band *band) {
    uint32_t sizes[DW_MAX_RADIUS + 4] = {0};
    for (size_t column = 0; column < band->format.width; column += SURVEY_COLUMNS)
        for (size_t lane = DW_SHEET_BORDER; lane + 8 <= DW_SHEET_BORDER + band->rows; lane += 8) {
            size_t at = column * dw_sheet_pitch(2) + lane;
            const uint8_t *now = band->sheets[0] + at, *past = band->past[0] + at;
            if (dw_load64(now) != dw_load64(past))
                for (unsigned i = 0; i < 8; i++)
                    sizes[DW_MIN(__builtin_abs(now[i] - past[i]), DW_MAX_RADIUS + 3)] +=
                        now[i + DW_SHEET_LANES] == past[i + DW_SHEET_LANES];
        }
    uint32_t most = 64;
    for (unsigned size = 1; size <= DW_MAX_RADIUS + 1; size++)
        most = DW_MAX(most, sizes[size]);
    if (8 * sizes[1] >= most && 5 * sizes[1] >= 4 * sizes[2])
        return 0;
    for (unsigned radius = 1; radius <= DW_MAX_RADIUS; radius++)
        if (8 * sizes[radius + 1] >= most && 2 * sizes[radius + 1] >= sizes[radius + 2])
            return band->radius = radius;
    return DW_MAX(band->radius, 1);
}

/* Only rows with a gap need be searched for values that the palette lacks. */
static void find_missing(dw_band_job job, const uint8_t *samples, const bool *gaps) {
    const uint16_t *levels = job.band->palette->levels;
    uint8_t *missing = job.scratch->missing;
    size_t size = dw_band_row_size(job.band);
    __builtin_memset(missing, 0, UINT16_MAX + 1);
    for (uint32_t y = 0; y < job.band->rows; y++, samples += size)
        for (size_t i = 0, end = gaps[y] ? size : 0; i < end; i += 2)
            missing[dw_load16(samples + i)] = levels[dw_load16(samples + i)] == 0;
}

static void fill_gaps(dw_band_job job, const uint8_t *samples, const bool *gaps) {
    const dw_band *band = job.band;
    const uint8_t *missing = job.scratch->missing;
    dw_sheet_shape shape = dw_band_shape(band, band->layout);
    for (uint32_t y = 0; y < shape.rows; y++, samples += dw_band_row_size(band))
        for (uint32_t x = 0, end = gaps[y] ? shape.columns : 0; x < end; x++) {
            uint16_t value = dw_load16(samples + 2 * x);
            if (missing[value])
                dw_sheet_set_level(shape, band->sheets[0], x, y, band->palette->levels[value]);
        }
}

/* Writes the palette's additions too. False if they do not fit it. */
static bool load_by_palette(dw_band_job job, const uint8_t *samples, dw_byte_writer *writer) {
    dw_band *band = job.band;
    bool gaps[DW_BAND_ROWS], first = band->palette->count == 0;
    __builtin_memset(gaps, true, sizeof gaps);
    if (!first)
        dw_band_load(job, samples, gaps, band->sheets);
    find_missing(job, samples, gaps);
    if (!dw_palette_put_additions(band->palette, job.scratch->missing, writer))
        return false;
    if (!first && dw_band_renumber(band, band->sheets[0]))
        fill_gaps(job, samples, gaps);
    else
        dw_band_load(job, samples, NULL, band->sheets);
    return true;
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
    if (raw) {
        dw_band_load(job, samples, NULL, band->sheets);
    } else if (!load_by_palette(job, samples, writer)) {
        writer->at = mode;
        return false;
    }
    dw_band_recall(job);
    unsigned radius = steady ? find_radius(band) : 0;
    *mode = band->layout | radius << 4;
    put_contour_layer(job, radius, writer);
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
    dw_band_load(job, mosaic, NULL, band->sheets);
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
    dw_band_load(job, dw_band_gather(job, band->layout, pixels), NULL, band->sheets);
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
