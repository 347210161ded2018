#include "common/codec/native/color.h"
#include "common/codec/native/mosaic.h"
#include "common/codec/native/seeds.h"
#include "common/codec/native/sparse.h"
#include "common/codec/native/surface.h"
#include "common/codec/native/yuv_fit.h"

/* ---- Layers ---- */

static void take_weights(dw_layer *layer, unsigned phases, unsigned taps, dw_byte_reader *reader) {
    for (unsigned phase = 0; phase < phases; phase++)
        for (unsigned tap = 0; tap < taps; tap++)
            layer->weights[phase][tap] = (int8_t)dw_take_byte(reader);
}

size_t dw_band_take_list(dw_band_job job, unsigned slot, unsigned kinds, dw_byte_reader *reader,
                         dw_rans_decoder *coder) {
    dw_band *band = job.band;
    dw_list list = {job.scratch->tokens, dw_take_count(reader, dw_band_list_limit(band)), kinds,
                    job.scratch->classes};
    dw_bit_reader bits = dw_bits_open(reader);
    dw_cdfs_take_patch(&band->cdfs[slot], reader);
    if (dw_layout_is_surface(band->layout))
        dw_rans_decoder_start_terse(coder, reader);
    else
        dw_rans_decoder_start(coder, reader);
    if (reader->failed)
        return 0;
    band->kernels.list->decode(list, &band->cdfs[slot], coder);
    band->kernels.list->untokenize(list, &bits, job.scratch->numbers);
    dw_bits_close(bits, reader);
    return list.count;
}

static void take_contour_layer(dw_band_job job, unsigned radius, dw_byte_reader *reader) {
    dw_layer layer = dw_band_contour_layer(job.band, radius);
    dw_seeds_take(&layer, reader);
    take_weights(&layer, 1, DW_CONTOUR_TAPS, reader);
    dw_cdfs_take_patch(layer.cdfs, reader);
    dw_rans_decoder coder;
    size_t count = dw_band_take_list(job, DW_SLOT_LIST, 1, reader, &coder);
    if (reader->failed)
        return;
    const dw_escapes escapes = job.scratch->escapes;
    const uint16_t *numbers = job.scratch->numbers;
    for (size_t i = 0; i < count; i++) {
        uint16_t residual = dw_unfold_sign(numbers[i]) + DW_NEAREST_RESIDUAL;
        escapes.low[i] = residual;
        escapes.high[i] = residual >> 8;
    }
    if (job.band->kernels.contour->decode(&layer, escapes, &coder) != count)
        reader->failed = true;
    dw_rans_decoder_finish(&coder);
}

static void take_dense_layer(dw_band_job job, unsigned plane, dw_byte_reader *reader) {
    dw_layer layer = dw_band_layer(job.band, plane);
    take_weights(&layer, DW_PHASES, dw_dense_taps(&layer), reader);
    dw_bit_reader bits = dw_bits_open(reader);
    dw_cdfs_take_patch(layer.cdfs, reader);
    dw_rans_decoder coder;
    dw_rans_decoder_start(&coder, reader);
    if (reader->failed)
        return;
    job.band->kernels.dense->decode(&layer, job.scratch->tokens, &bits, &coder);
    dw_bits_close(bits, reader);
    dw_rans_decoder_finish(&coder);
}

/* ---- Layouts ---- */

static void store_plane(dw_band_job job, unsigned plane, uint8_t *rows) {
    const dw_band *band = job.band;
    const dw_palette *palette = band->layout == DW_LAYOUT_PALETTE ? band->palette : NULL;
    band->kernels.skewed->store(dw_band_shape(band, band->layout), band->skewed_planes[plane],
                                palette, job.scratch->staging, rows);
}

static void take_stored(dw_band *band, dw_byte_reader *reader, uint8_t *pixels) {
    dw_band_forget(band);
    const uint8_t *stored = dw_take_bytes(reader, dw_band_size(band));
    if (stored)
        __builtin_memcpy(pixels + dw_band_offset(band), stored, dw_band_size(band));
}

static void take_contours(dw_band_job job, unsigned radius, dw_byte_reader *reader,
                          uint8_t *pixels) {
    dw_band *band = job.band;
    if (band->layout == DW_LAYOUT_PALETTE)
        dw_palette_take_additions(band->palette, reader);
    dw_band_recall(job);
    take_contour_layer(job, radius, reader);
    store_plane(job, 0, pixels + dw_band_offset(band));
}

static void take_mosaic(dw_band_job job, dw_recipe recipe, dw_byte_reader *reader,
                        uint8_t *pixels) {
    dw_band_set_recipe(job.band, recipe);
    dw_band_recall(job);
    take_dense_layer(job, 0, reader);
    store_plane(job, 0, job.scratch->planes);
    dw_rans_decoder coder;
    size_t numbers = dw_band_take_list(job, DW_SLOT_LIST, 2, reader, &coder);
    dw_rans_decoder_finish(&coder);
    if (!dw_mosaic_rebuild(job, numbers, pixels))
        reader->failed = true;
}

static void take_planes(dw_band_job job, dw_byte_reader *reader, uint8_t *pixels) {
    dw_band *band = job.band;
    unsigned planes = dw_band_planes(band);
    size_t plane_size = dw_band_size(band) / planes;
    uint8_t *rows = pixels + dw_band_offset(band);
    dw_band_recall(job);
    for (unsigned plane = 0; plane < planes; plane++) {
        take_dense_layer(job, plane, reader);
        store_plane(job, plane, planes == 1 ? rows : job.scratch->planes + plane * plane_size);
    }
    if (planes > 1)
        band->kernels.rgb->merge(job.scratch->planes, plane_size, rows);
}

static bool has_variant(unsigned layout, unsigned variant) {
    if (layout == DW_LAYOUT_MOSAIC)
        return dw_recipe_of(variant).rule < DW_RULE_COUNT;
    if (layout == DW_LAYOUT_YUYV || layout == DW_LAYOUT_YUV)
        return dw_conversion_of(variant).rule < DW_YUV_RULE_COUNT;
    if (dw_layout_is_surface(layout))
        return variant < DW_GRADIENT_MODES;
    return variant == 0 || layout == DW_LAYOUT_DISPARITY || layout == DW_LAYOUT_PALETTE;
}

void dw_band_decode(dw_band_job job, dw_byte_reader *reader, uint8_t *pixels) {
    dw_band *band = job.band;
    if (!job.previous)
        dw_band_forget(band);
    unsigned mode = dw_take_byte(reader), layout = mode % 16, variant = mode / 16;
    if (!has_variant(layout, variant) || !dw_band_set_layout(band, layout)) {
        reader->failed = true;
        return;
    }
    if (layout == DW_LAYOUT_STORED)
        take_stored(band, reader, pixels);
    else if (layout == DW_LAYOUT_PLANES)
        take_planes(job, reader, pixels);
    else if (layout == DW_LAYOUT_MOSAIC)
        take_mosaic(job, dw_recipe_of(variant), reader, pixels);
    else if (layout == DW_LAYOUT_PACKED)
        dw_color_take_packed(job, reader, pixels);
    else if (dw_layout_is_packed(layout))
        dw_color_take_yuv(job, variant, reader, pixels);
    else if (layout == DW_LAYOUT_SPARSE)
        dw_sparse_take(job, reader, pixels);
    else if (dw_layout_is_surface(layout))
        dw_surface_take(job, variant, reader, pixels);
    else
        take_contours(job, variant, reader, pixels);
    dw_band_advance(band);
    reader->failed |= reader->at != reader->end;
}
