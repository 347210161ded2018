/* A band as its changes: between changes.h and the band's scratch list. */
#pragma once

#include "common/codec/native/band.h"

/* What a decoder must know before the list. */
typedef struct dw_sparse_outline {
    uint32_t number_rows;
    uint32_t sizes[DW_TOKEN_CLASSES], total; /* of the sections */
} dw_sparse_outline;

/* Fills the scratch list and its classes. False if the band has too many changes for that to pay.
 */
bool dw_sparse_find(dw_band_job job, const uint8_t *pixels, dw_sparse_outline *outline);
void dw_sparse_put_outline(const dw_sparse_outline *outline, dw_byte_writer *writer);

/* Also fills in the scratch list's classes. */
dw_sparse_outline dw_sparse_take_outline(dw_band_job job, dw_byte_reader *reader);
/* False if the scratch list is damaged. */
bool dw_sparse_apply(dw_band_job job, const dw_sparse_outline *outline, uint8_t *pixels);
