/* Corrections mend the bytes of a band's RGB that a recipe gets wrong. Each is two numbers in the
 * job's list: how many bytes to skip, and what to add to the next. */
#pragma once

#include "common/codec/native/band.h"
#include "common/filter/stage.h"

/* A bit for each byte of a row. */
typedef uint64_t dw_row_bits[DW_DIVIDE_UP(3 * DW_MAX_CARRIED_SIDE, 64)];

typedef struct dw_corrections {
    uint16_t *list;
    size_t count, limit;
    size_t done; /* the place in the image after the last one */
} dw_corrections;

dw_corrections dw_corrections_start(dw_band_job job);

/* Adds those that turn `made` into row `y` of the image. False if the list is full. */
bool dw_corrections_add_row(dw_band_job job, const uint8_t *made, const uint8_t *pixels, uint32_t y,
                            dw_corrections *corrections);

/* False if one lies outside the band. */
bool dw_corrections_apply(dw_band_job job, size_t numbers, uint8_t *pixels);
