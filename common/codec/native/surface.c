#include "common/codec/native/surface.h"

#include "common/codec/native/sections.h"

static bool has_palette(const dw_band *band) {
    return band->layout == DW_LAYOUT_WIDE_PALETTE;
}

dw_wavefront dw_surface_shape(const dw_band *band) {
    return dw_wavefront_of(band->format.width, band->rows,
                           has_palette(band) ? DW_WIDE_HOLE_LEVEL : band->format.hole);
}

void dw_surface_load(dw_band_job job, const uint8_t *image, bool *gaps, uint8_t *columns) {
    const dw_band *band = job.band;
    band->kernels.wavefront->load(dw_surface_shape(band), image + dw_band_offset(band),
                                  has_palette(band) ? band->palette : NULL, gaps,
                                  job.scratch->staging, columns);
}

void dw_surface_recall(dw_band_job job) {
    if (job.band->stale && job.previous)
        dw_surface_load(job, job.previous, NULL, job.band->past[0]);
    job.band->stale = false;
}

bool dw_surface_renumber(const dw_band *band, uint8_t *columns) {
    if (band->palette->added > DW_FEW_ADDITIONS)
        return false;
    band->kernels.wavefront->renumber(dw_surface_shape(band), band->palette, columns);
    return true;
}

/* Only a steady layer needs the past's very levels. Its gradients hardly notice a few additions. */
dw_gradient_layer dw_surface_layer(dw_band_job job, dw_gradient_mode mode) {
    dw_band *band = job.band;
    if (mode == DW_GRADIENT_STEADY && job.previous && has_palette(band) && band->palette->added > 0)
        dw_surface_load(job, job.previous, NULL, band->past[0]);
    return (dw_gradient_layer){
        .shape = dw_surface_shape(band),
        .mode = mode,
        .columns = band->skewed_planes[0],
        .past = job.previous ? band->past[0] : NULL,
        .weights = &band->weights,
        .skips = job.scratch->skips,
        .border = job.scratch->staging,
    };
}

void dw_surface_put_weights(const dw_gradient_weights *weights, uint8_t sets,
                            dw_byte_writer *writer) {
    dw_put_byte(writer, sets);
    for (unsigned set = 0; set < DW_GRADIENT_SETS; set++)
        if (sets >> set & 1)
            dw_put_bytes(writer, weights->sets[set], DW_GRADIENT_TAPS);
}

void dw_surface_take_weights(dw_gradient_weights *weights, dw_byte_reader *reader) {
    const uint8_t sets = dw_take_byte(reader);
    for (unsigned set = 0; set < DW_GRADIENT_SETS; set++)
        for (unsigned tap = 0; sets >> set & 1 && tap < DW_GRADIENT_TAPS; tap++) {
            int8_t weight = (int8_t)dw_take_byte(reader);
            reader->failed |= __builtin_abs(weight) > DW_GRADIENT_UNIT;
            weights->sets[set][tap] = weight;
        }
}

static void take_skips(dw_band_job job, dw_byte_reader *reader) {
    const uint32_t columns = dw_surface_shape(job.band).columns;
    uint8_t *skips = __builtin_memset(job.scratch->skips, 0, columns);
    for (unsigned half = 0; half < 2; half++)
        for (uint32_t column = 0; column < columns && !reader->failed;) {
            column += dw_take_count(reader, columns - column);
            if (column == columns)
                break;
            const uint32_t end = column + 1 + dw_take_count(reader, columns - column - 1);
            for (; column < end; column++)
                skips[column] |= 1 << half;
        }
}

void dw_surface_take(dw_band_job job, dw_gradient_mode mode, dw_byte_reader *reader,
                     uint8_t *pixels) {
    dw_band *band = job.band;
    dw_surface_recall(job);
    if (has_palette(band))
        dw_palette_take_additions(band->palette, reader);
    take_skips(job, reader);
    dw_surface_take_weights(&band->weights, reader);
    dw_cdfs_take_patch(&band->cdfs[dw_gradient_slot(mode)], reader);
    dw_shared_cdfs cdfs;
    reader->failed |= !dw_cdfs_share(&band->cdfs[dw_gradient_slot(mode)], &cdfs);
    dw_sections escapes;
    size_t total = dw_sections_take(job, reader, &escapes);
    dw_rans_decoder coder;
    reader->failed |= dw_band_take_list(job, DW_SLOT_LIST, 0, reader, &coder) != total;
    if (reader->failed)
        return;
    const dw_gradient_layer layer = dw_surface_layer(job, mode);
    reader->failed |= !band->kernels.gradient->decode(&layer, &cdfs, escapes, &coder);
    dw_rans_decoder_finish(&coder);
    band->kernels.wavefront->store(layer.shape, layer.columns,
                                   has_palette(band) ? band->palette : NULL, job.scratch->staging,
                                   pixels + dw_band_offset(band));
}
