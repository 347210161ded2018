/* DW_LAYOUT_SPARSE: a band as its changes. */
#pragma once

#include "common/codec/native/band.h"

/* False, having written nothing, if the band has too many changes for that to pay. */
bool dw_sparse_put(dw_band_job job, const uint8_t *pixels, dw_byte_writer *writer);

/* This starts after the mode byte. */
void dw_sparse_take(dw_band_job job, dw_byte_reader *reader, uint8_t *pixels);
