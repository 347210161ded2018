#include "common/codec/native/sparse.h"

#include "common/codec/native/sections.h"

/* Skewed planes are quicker once this many words in 256 change. A band is slow to change its mind,
 * since each change loses what it has learnt. */
enum { FEW_CHANGES = 48, MANY_CHANGES = 64 };

static dw_word_rows rows_of(dw_band_job job, uint32_t number_rows) {
    const dw_band *band = job.band;
    return (dw_word_rows){
        .past = job.previous ? (const uint16_t *)(job.previous + dw_band_offset(band)) : NULL,
        .zeros =
            __builtin_memset(job.scratch->staging, 0, dw_band_row_size(band) + DW_BUFFER_SLACK),
        .width = band->format.width,
        .number_rows = number_rows,
        .rows = band->rows,
    };
}

bool dw_sparse_put(dw_band_job job, const uint8_t *pixels, dw_byte_writer *writer) {
    dw_band *band = job.band;
    if (!job.sparse_rows)
        return false;
    const uint16_t *words = (const uint16_t *)(pixels + dw_band_offset(band));
    uint32_t first_bit_row =
        DW_CLAMP(job.sparse_rows, band->first_row, band->first_row + band->rows);
    dw_word_rows rows = rows_of(job, first_bit_row - band->first_row);
    if (band->kernels.changes->survey(&rows, words) >
        (band->layout == DW_LAYOUT_SPARSE ? MANY_CHANGES : FEW_CHANGES))
        return false;
    dw_sections sections = dw_sections_open(job);
    if (!band->kernels.changes->find(&rows, words, dw_band_list_limit(band) * 3 / 4, &sections))
        return false;

    dw_band_set_layout(band, DW_LAYOUT_SPARSE);
    dw_put_byte(writer, DW_LAYOUT_SPARSE);
    dw_put_count(writer, rows.number_rows);
    size_t total = dw_sections_put(job, &sections, writer);
    if (total > 0) {
        dw_rans_encoder coder;
        dw_rans_encoder_start(&coder, writer);
        dw_band_put_list(job, DW_SLOT_LIST, total, 0, &coder);
        dw_rans_encoder_finish(&coder);
    }
    return true;
}

void dw_sparse_take(dw_band_job job, dw_byte_reader *reader, uint8_t *pixels) {
    const dw_band *band = job.band;
    dw_word_rows rows = rows_of(job, dw_take_count(reader, band->rows));
    dw_sections sections;
    size_t total = dw_sections_take(job, reader, &sections);
    if (total > 0) {
        dw_rans_decoder coder;
        reader->failed |= dw_band_take_list(job, DW_SLOT_LIST, 0, reader, &coder) != total;
        dw_rans_decoder_finish(&coder);
    }
    uint16_t *words = (uint16_t *)(pixels + dw_band_offset(band));
    if (reader->failed || !band->kernels.changes->apply(&rows, sections, words))
        reader->failed = true;
}
