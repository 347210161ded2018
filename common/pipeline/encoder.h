/* The sending half of one stream's pipeline: filters, then the codec. */
#pragma once

#include "common/pipeline/decoder.h"

typedef struct dw_encoder dw_encoder;

/* `input` describes the images to come. If they have been through this very pipeline, the encoder
 * passes their packets on. `workers` may be NULL, and must outlive the encoder. */
dw_status dw_encoder_create(const dw_stream_info *input, const dw_pipeline *pipeline,
                            double frame_rate, dw_workers *workers, dw_encoder **encoder,
                            dw_error *error);

typedef enum dw_audience {
    DW_FOR_ANYONE,
    DW_FOR_VIEWERS,   /* a lossy codec's first key is small, so that it comes quickly */
    DW_FOR_ONE_VIEWER /* all are; and no packet is passed on, since deltas must span its gaps */
} dw_audience;

dw_status dw_encoder_create_for(dw_audience audience, const dw_stream_info *input,
                                const dw_pipeline *pipeline, double frame_rate, dw_workers *workers,
                                dw_encoder **encoder, dw_error *error);
void dw_encoder_destroy(dw_encoder *encoder);

/* What a decoder needs, and what it will give. Bayer becomes RGB before a lossy codec. */
const dw_stream_info *dw_encoder_output(const dw_encoder *encoder);

/* As dw_chain_calibrate, before the first image. */
void dw_encoder_calibrate(dw_encoder *encoder, const dw_calibration *calibration);

/* Codes the next image, which has pixels in a dw_buffer or carries its packet; images may be left
 * out freely. `key` forces a key packet; the first is one anyway, as is the first after the filter
 * restarts. The caller releases the packet.
 * If a key is needed where the image offers none and the codec cannot rekey, the stream is coded a
 * second time until the next key. */
dw_status dw_encoder_encode(dw_encoder *encoder, const dw_image *image, bool key, dw_packet *packet,
                            dw_error *error);

/* False for vp8, where the only way in is a key packet for everybody. */
bool dw_encoder_can_rekey(const dw_encoder *encoder);

/* A key packet with the picture and index of the last packet, for those who missed some: they can
 * follow on from it, and the others' packets do not change. */
dw_status dw_encoder_rekey(dw_encoder *encoder, dw_packet *packet, dw_error *error);
