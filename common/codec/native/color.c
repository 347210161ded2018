#include "common/codec/native/color.h"

#include "common/codec/native/corrections.h"
#include "common/codec/native/yuv_fit.h"

/* The symbols have the first slot, and the corrections that of other lists. */
enum { ESCAPE_SLOT = 1 };

/* Images to go, after one that a layout did not suit, before the next try. */
enum { REST = 8 };

static dw_layer begin_layer(dw_band *band) {
    dw_layer layer = dw_band_layer(band, 0);
    dw_skewed_surround(layer.shape, band->past[DW_PACKED_SKEWED], layer.skewed);
    return layer;
}

static size_t samples_size(dw_skewed_shape shape) {
    return (size_t)shape.columns * shape.rows * shape.bytes;
}

/* ---- Encoding ---- */

static void put_weights(dw_band_job job, dw_layer *layer, dw_byte_writer *writer) {
    dw_band *band = job.band;
    for (unsigned component = 0; component < layer->shape.bytes; component++) {
        dw_weight_model model = {
            .observe = band->kernels.packed->observe,
            .taps = dw_packed_taps(layer->shape.bytes, component),
            .phases = 1,
            .unit = DW_PACKED_UNIT,
            .limit = DW_PACKED_UNIT,
            .hurried = true,
        };
        layer->component = component;
        dw_learn_weights(band->learners, band->kernels.learn, model, job.scratch->samples, layer,
                         writer);
    }
}

/* Writes the mode byte and the layer; or nothing, if the escapes are too many for a list. */
static bool put_layer(dw_band_job job, dw_band_layout layout, unsigned variant,
                      const uint8_t *samples, dw_byte_writer *writer) {
    dw_band *band = job.band;
    const dw_packed_kernels *kernels = band->kernels.packed;
    const dw_packed_scratch scratch = job.scratch->packed;
    const dw_byte_writer empty = *writer;
    dw_band_set_layout(band, layout);
    dw_layer layer = begin_layer(band);
    band->kernels.skewed->load(layer.shape, samples, NULL, NULL, job.scratch->staging,
                               layer.skewed);
    dw_skewed_copy_border(layer.shape, layer.past, layer.skewed);
    dw_put_byte(writer, layout | variant << 4);
    put_weights(job, &layer, writer);
    size_t limit = dw_band_list_limit(band);
    size_t escapes = kernels->describe(&layer, scratch, job.scratch->numbers, limit);
    if (escapes > limit) {
        *writer = empty;
        band->packed_rest = REST;
        return false;
    }
    dw_tally tally = {0};
    dw_columns columns = dw_learn_columns(band->learners, &layer);
    kernels->tally(&layer, scratch, columns, &tally);
    dw_learn_cdfs(band->learners, &tally, columns.stride, layer.cdfs, writer);

    dw_rans_encoder coder;
    dw_rans_encoder_start(&coder, writer);
    kernels->encode(&layer, scratch, &coder);
    dw_band_put_list(job, ESCAPE_SLOT, escapes, 1, &coder);
    dw_rans_encoder_finish(&coder);
    return true;
}

bool dw_color_put_packed(dw_band_job job, const uint8_t *pixels, dw_byte_writer *writer) {
    dw_band *band = job.band;
    if (band->packed_rest > 0) {
        band->packed_rest--;
        return false;
    }
    return put_layer(job, DW_LAYOUT_PACKED, 0, pixels + dw_band_offset(band), writer);
}

bool dw_color_put_yuv(dw_band_job job, const uint8_t *pixels, dw_byte_writer *writer) {
    dw_band *band = job.band;
    dw_yuv_found found;
    if (band->yuv_rest > 0) {
        band->yuv_rest--;
        return false;
    }
    if (!dw_yuv_fit(job, pixels, &found) ||
        !put_layer(job, found.layout, dw_conversion_variant(band->conversion), job.scratch->planes,
                   writer)) {
        band->yuv_rest = REST;
        return false;
    }
    size_t numbers = dw_yuv_list_corrections(job, pixels, &found);
    dw_put_byte(writer, numbers > 0);
    if (numbers == 0)
        return true;
    dw_rans_encoder coder;
    dw_rans_encoder_start(&coder, writer);
    dw_band_put_list(job, DW_SLOT_LIST, numbers, 2, &coder);
    dw_rans_encoder_finish(&coder);
    return true;
}

static bool have_same_past(const dw_band *band, const dw_band *other) {
    if (band->layout != other->layout)
        return false;
    const dw_skewed_shape shape = dw_band_shape(band, band->layout);
    const size_t size = shape.columns * dw_skewed_pitch(shape.bytes);
    for (size_t at = DW_SKEWED_BORDER; at < size; at += DW_SKEWED_LANES)
        if (__builtin_memcmp(band->past[DW_PACKED_SKEWED] + at, other->past[DW_PACKED_SKEWED] + at,
                             shape.rows) != 0)
            return false;
    return true;
}

void dw_color_put_past(const dw_band *band, dw_band_job key, dw_byte_writer *writer) {
    if (band->layout == DW_LAYOUT_PACKED)
        return;
    bool differs = !have_same_past(band, key.band);
    dw_put_byte(writer, differs);
    if (!differs)
        return;
    const dw_skewed_shape shape = dw_band_shape(band, band->layout);
    band->kernels.skewed->store(shape, band->past[DW_PACKED_SKEWED], NULL, key.scratch->staging,
                                key.scratch->planes);
    dw_put_bytes(writer, key.scratch->planes, samples_size(shape));
}

/* ---- Decoding ---- */

static void take_weights(dw_layer *layer, dw_byte_reader *reader) {
    for (unsigned component = 0; component < layer->shape.bytes; component++)
        for (unsigned tap = 0; tap < dw_packed_taps(layer->shape.bytes, component); tap++) {
            int8_t weight = (int8_t)dw_take_byte(reader);
            reader->failed |= __builtin_abs(weight) > DW_PACKED_UNIT;
            layer->weights[component][tap] = weight;
        }
}

static void take_layer(dw_band_job job, dw_byte_reader *reader, uint8_t *samples) {
    dw_band *band = job.band;
    const dw_packed_scratch scratch = job.scratch->packed;
    dw_layer layer = begin_layer(band);
    take_weights(&layer, reader);
    dw_cdfs_take_patch(layer.cdfs, reader);
    dw_rans_decoder coder;
    size_t escapes = dw_band_take_list(job, ESCAPE_SLOT, 1, reader, &coder);
    if (reader->failed)
        return;
    const uint16_t *numbers = job.scratch->numbers;
    for (size_t i = 0; i < escapes; i++)
        scratch.codes[i] = numbers[i];
    if (band->kernels.packed->decode(&layer, scratch, &coder) != escapes)
        reader->failed = true;
    dw_rans_decoder_finish(&coder);
    band->kernels.skewed->store(layer.shape, layer.skewed, NULL, job.scratch->staging, samples);
}

void dw_color_take_packed(dw_band_job job, dw_byte_reader *reader, uint8_t *pixels) {
    take_layer(job, reader, pixels + dw_band_offset(job.band));
}

void dw_color_take_yuv(dw_band_job job, unsigned variant, dw_byte_reader *reader, uint8_t *pixels) {
    dw_band *band = job.band;
    band->conversion = dw_conversion_of(variant);
    take_layer(job, reader, job.scratch->planes);
    for (uint32_t y = 0; y < band->rows; y++)
        dw_yuv_expand_row(job, y, pixels + dw_band_offset(band) + y * dw_band_row_size(band));
    if (!dw_take_count(reader, 1))
        return;
    dw_rans_decoder coder;
    size_t numbers = dw_band_take_list(job, DW_SLOT_LIST, 2, reader, &coder);
    dw_rans_decoder_finish(&coder);
    if (!dw_corrections_apply(job, numbers, pixels))
        reader->failed = true;
}

void dw_color_take_past(dw_band_job job, dw_band_layout layout, dw_byte_reader *reader) {
    dw_band *band = job.band;
    if (layout != DW_LAYOUT_PACKED && !dw_take_count(reader, 1)) {
        reader->failed |= band->layout != layout;
        return;
    }
    reader->failed |= !dw_band_set_layout(band, layout);
    const dw_skewed_shape shape = dw_band_shape(band, layout);
    const uint8_t *samples = layout == DW_LAYOUT_PACKED
                                 ? job.previous + dw_band_offset(band)
                                 : dw_take_bytes(reader, samples_size(shape));
    if (!reader->failed)
        band->kernels.skewed->load(shape, samples, NULL, NULL, job.scratch->staging,
                                   band->past[DW_PACKED_SKEWED]);
}
