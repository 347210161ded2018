/* A list whose numbers are sorted into a section for each class. So a number's class may depend on
 * any earlier number, although the list is coded 64 at a time. */
#pragma once

#include "common/codec/native/band.h"

/* Empty sections in scratch memory, each with room for dw_band_section_size numbers. */
dw_sections dw_sections_open(dw_band_job job);

/* Joins them into the scratch list, writes their sizes and returns the total. */
size_t dw_sections_put(dw_band_job job, const dw_sections *sections, dw_byte_writer *writer);

/* Reads the sizes, and returns the total. The sections are where the scratch list will have them.
 */
size_t dw_sections_take(dw_band_job job, dw_byte_reader *reader, dw_sections *sections);
