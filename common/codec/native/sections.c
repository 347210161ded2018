#include "common/codec/native/sections.h"

dw_sections dw_sections_open(dw_band_job job) {
    dw_sections sections;
    for (unsigned i = 0; i < DW_TOKEN_CLASSES; i++)
        sections.start[i] = sections.end[i] =
            job.scratch->sections + i * dw_band_section_size(job.band->format.width);
    return sections;
}

size_t dw_sections_put(dw_band_job job, const dw_sections *sections, dw_byte_writer *writer) {
    size_t total = 0;
    for (unsigned i = 0; i < DW_TOKEN_CLASSES; i++) {
        size_t size = sections->end[i] - sections->start[i];
        dw_put_count(writer, size);
        __builtin_memcpy(job.scratch->numbers + total, sections->start[i], size * sizeof(uint16_t));
        __builtin_memset(job.scratch->classes + total, i, size);
        total += size;
    }
    return total;
}

size_t dw_sections_take(dw_band_job job, dw_byte_reader *reader, dw_sections *sections) {
    size_t total = 0;
    for (unsigned i = 0; i < DW_TOKEN_CLASSES; i++) {
        size_t size = dw_take_count(reader, dw_band_list_limit(job.band) - total);
        __builtin_memset(job.scratch->classes + total, i, size);
        sections->start[i] = job.scratch->numbers + total;
        total += size;
        sections->end[i] = job.scratch->numbers + total;
    }
    return total;
}
