#include "common/codec/native/sparse.h"

/* Sheets are quicker once this many words in 256 change. A band is slow to change its mind, since
 * each change loses what it has learnt. */
enum { FEW_CHANGES = 48, MANY_CHANGES = 64 };

static dw_word_rows rows_of(dw_band_job job, uint32_t number_rows) {
    const dw_band *band = job.band;
    return (dw_word_rows){
        .past = job.previous ? (const uint16_t *)(job.previous + dw_band_offset(band)) : NULL,
        .zeros = __builtin_memset(job.scratch->stage, 0, dw_band_row_size(band) + DW_BUFFER_SLACK),
        .width = band->format.width,
        .number_rows = number_rows,
        .rows = band->rows,
    };
}

static void fill_classes(dw_band_job job, const dw_sparse_outline *outline) {
    uint8_t *classes = job.scratch->classes;
    for (unsigned i = 0; i < DW_TOKEN_CLASSES; classes += outline->sizes[i++])
        __builtin_memset(classes, i, outline->sizes[i]);
}

bool dw_sparse_find(dw_band_job job, const uint8_t *pixels, dw_sparse_outline *outline) {
    const dw_band *band = job.band;
    const uint16_t *words = (const uint16_t *)(pixels + dw_band_offset(band));
    uint32_t first_bit_row =
        DW_CLAMP(job.sparse_rows, band->first_row, band->first_row + band->rows);
    *outline = (dw_sparse_outline){first_bit_row - band->first_row};
    dw_word_rows rows = rows_of(job, outline->number_rows);
    if (band->kernels.changes->survey(&rows, words) >
        (band->layout == DW_LAYOUT_SPARSE ? MANY_CHANGES : FEW_CHANGES))
        return false;

    dw_sections sections;
    for (unsigned i = 0; i < DW_TOKEN_CLASSES; i++)
        sections.start[i] = sections.end[i] =
            job.scratch->sections + i * dw_band_section_size(rows.width);
    if (!band->kernels.changes->find(&rows, words, dw_band_sparse_limit(rows.width, rows.rows),
                                     &sections))
        return false;
    for (unsigned i = 0; i < DW_TOKEN_CLASSES; outline->total += outline->sizes[i++]) {
        outline->sizes[i] = sections.end[i] - sections.start[i];
        __builtin_memcpy(job.scratch->numbers + outline->total, sections.start[i],
                         outline->sizes[i] * sizeof *words);
    }
    fill_classes(job, outline);
    return true;
}

void dw_sparse_put_outline(const dw_sparse_outline *outline, dw_byte_writer *writer) {
    dw_put_count(writer, outline->number_rows);
    for (unsigned i = 0; i < DW_TOKEN_CLASSES; i++)
        dw_put_count(writer, outline->sizes[i]);
}

dw_sparse_outline dw_sparse_take_outline(dw_band_job job, dw_byte_reader *reader) {
    dw_sparse_outline outline = {dw_take_count(reader, job.band->rows)};
    for (unsigned i = 0; i < DW_TOKEN_CLASSES; outline.total += outline.sizes[i++])
        outline.sizes[i] = dw_take_count(reader, dw_band_list_limit(job.band) - outline.total);
    fill_classes(job, &outline);
    return outline;
}

bool dw_sparse_apply(dw_band_job job, const dw_sparse_outline *outline, uint8_t *pixels) {
    dw_sections sections;
    uint16_t *numbers = job.scratch->numbers;
    for (unsigned i = 0; i < DW_TOKEN_CLASSES; i++) {
        sections.start[i] = numbers;
        sections.end[i] = numbers += outline->sizes[i];
    }
    dw_word_rows rows = rows_of(job, outline->number_rows);
    return job.band->kernels.changes->apply(&rows, sections,
                                            (uint16_t *)(pixels + dw_band_offset(job.band)));
}
