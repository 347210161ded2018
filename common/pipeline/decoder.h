/* The receiving half of one stream's pipeline: the codec, then the last stage's inverse. */
#pragma once

#include "common/base/workers.h"
#include "common/pipeline/coded_image.h"

typedef struct dw_decoder dw_decoder;

/* What a reader wants in its images, as DW_STREAM_BIT of each stream. All zero is just pixels. */
typedef struct dw_image_needs {
    unsigned packet;    /* the image is to carry its packet */
    unsigned no_pixels; /* it need not be decoded */
    unsigned key;       /* its packet is to come with a key, if the codec can make one */
} dw_image_needs;

/* `info` is an encoder's output, and may be untrusted. `workers` may be NULL, and must outlive the
 * decoder. */
dw_status dw_decoder_create(const dw_stream_info *info, dw_workers *workers, dw_decoder **decoder,
                            dw_error *error);
void dw_decoder_destroy(dw_decoder *decoder);

/* As dw_encoder_can_rekey. */
bool dw_decoder_can_rekey(const dw_decoder *decoder);

/* ---- For whoever receives the packets ---- */

/* Whether the packet is a key, or follows the last one taken. */
bool dw_decoder_can_follow(const dw_decoder *decoder, const dw_packet *packet);

/* Writes an image, with no times, that the caller releases. A packet that is damaged or cannot be
 * followed gives DW_ERROR_DATA, and so does every later one until a key. */
dw_status dw_decoder_decode(dw_decoder *decoder, const dw_packet *packet, dw_image *image,
                            dw_error *error);

/* The same with the needs of `stream`. Damage in a packet that is not decoded is told later. */
dw_status dw_decoder_take(dw_decoder *decoder, const dw_packet *packet, dw_image_needs needs,
                          dw_stream stream, dw_image *image, dw_error *error);

/* Waits for a key packet again, as after a seek. */
void dw_decoder_reset(dw_decoder *decoder);

/* ---- For whoever is given an image that another decoder took ---- */

/* Each decodes whatever lies between the last image and this one, or else from the last key. */
dw_status dw_decoder_pixels(dw_decoder *decoder, const dw_coded_image *coded, dw_image *image,
                            dw_error *error);
dw_status dw_decoder_rekey(dw_decoder *decoder, const dw_coded_image *coded, dw_packet *packet,
                           dw_error *error);
