/* The layouts that code colour as a packed layer: RGB, YUYV, and YUV inside RGB.
 *
 * Their past plane is the last packet's own plane, not one made from the previous image, so that a
 * decoder never has to search RGB for its YUV. */
#pragma once

#include "common/codec/native/band.h"

/* Both return false, having written nothing, if the layout does not suit the pixels. */
bool dw_color_put_packed(dw_band_job job, const uint8_t *pixels, dw_byte_writer *writer);
bool dw_color_put_yuv(dw_band_job job, const uint8_t *pixels, dw_byte_writer *writer);

/* These start after the mode byte. */
void dw_color_take_packed(dw_band_job job, dw_byte_reader *reader, uint8_t *pixels);
void dw_color_take_yuv(dw_band_job job, unsigned variant, dw_byte_reader *reader, uint8_t *pixels);

/* The past plane as part of a band's state. YUV inside RGB takes one byte if `key`, the band
 * that coded the key packet, found the same. For taking, the job's previous image is the key's. */
void dw_color_put_past(const dw_band *band, dw_band_job key, dw_byte_writer *writer);
void dw_color_take_past(dw_band_job job, dw_band_layout layout, dw_byte_reader *reader);
