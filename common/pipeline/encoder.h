/* The sending half of one stream's pipeline: filters, then the codec. */
#pragma once

#include "common/pipeline/decoder.h"

typedef struct dw_encoder dw_encoder;

/* `input` describes the images to come. If they have been through this very pipeline, the encoder
 * passes their packets on. `workers` may be NULL, and must outlive the encoder. */
dw_status dw_encoder_create(const dw_stream_info *input, const dw_pipeline *pipeline,
                            double frame_rate, dw_workers *workers, dw_encoder **encoder,
                            dw_error *error);
void dw_encoder_destroy(dw_encoder *encoder);

/* What a decoder needs, and what it will give. Bayer becomes RGB before a lossy codec. */
const dw_stream_info *dw_encoder_output(const dw_encoder *encoder);

/* As dw_chain_calibrate, before the first image. */
void dw_encoder_calibrate(dw_encoder *encoder, const dw_calibration *calibration);

/* Codes the next image, whose pixels must be in a dw_buffer; images may be left out freely.
 * `origin` is the decoder that has just made or deferred it, or NULL. `key` forces a key packet;
 * the first is one anyway, as is the first after the filter restarts. The caller releases the
 * packet. */
dw_status dw_encoder_encode(dw_encoder *encoder, const dw_image *image, dw_decoder *origin,
                            bool key, dw_packet *packet, dw_error *error);

/* Whether the last packet was the origin's, and not coded here. */
bool dw_encoder_is_passing_on(const dw_encoder *encoder);

/* False for vp8, where the only way in is a key packet for everybody. */
bool dw_encoder_can_rekey(const dw_encoder *encoder);

/* A key packet with the picture and index of the last packet, for those who missed some: they can
 * follow on from it, and the others' packets do not change. It is made once and shared. `origin`
 * is the one given with that image, and must have taken nothing since. */
dw_status dw_encoder_rekey(dw_encoder *encoder, dw_decoder *origin, dw_packet *packet,
                           dw_error *error);
