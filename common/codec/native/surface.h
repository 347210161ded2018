/* The layouts that code depth as a gradient layer: DW_LAYOUT_SURFACE and DW_LAYOUT_WIDE_PALETTE. */
#pragma once

#include "common/codec/native/band.h"

/* It suits any depth. */
void dw_surface_put(dw_band_job job, const uint8_t *pixels, dw_byte_writer *writer);

/* This starts after the mode byte. */
void dw_surface_take(dw_band_job job, dw_gradient_mode mode, dw_byte_reader *reader,
                     uint8_t *pixels);

/* A mask of sets, and the weights of each. */
void dw_surface_put_weights(const dw_gradient_weights *weights, uint8_t sets,
                            dw_byte_writer *writer);
void dw_surface_take_weights(dw_gradient_weights *weights, dw_byte_reader *reader);

/* ---- What encoding and decoding share ---- */

dw_wavefront dw_surface_shape(const dw_band *band);

/* Fills `columns` with the band's part of an image. `gaps` is as in dw_wavefront_kernels. */
void dw_surface_load(dw_band_job job, const uint8_t *image, bool *gaps, uint8_t *columns);

/* Readies the past columns, before the palette has this packet's additions. */
void dw_surface_recall(dw_band_job job);

/* Brings columns into line with the palette's last additions. False, with nothing done, when they
 * are so many that loading them again is quicker. */
bool dw_surface_renumber(const dw_band *band, uint8_t *columns);

/* The layer, once the palette is settled. */
dw_gradient_layer dw_surface_layer(dw_band_job job, dw_gradient_mode mode);
