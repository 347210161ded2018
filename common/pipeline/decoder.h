/* The receiving half of one stream's pipeline: the codec, then the last stage's inverse. */
#pragma once

#include "common/base/workers.h"
#include "common/pipeline/packet.h"

typedef struct dw_decoder dw_decoder;

/* `info` is an encoder's output, and may be untrusted. `workers` may be NULL, and must outlive the
 * decoder. */
dw_status dw_decoder_create(const dw_stream_info *info, dw_workers *workers, dw_decoder **decoder,
                            dw_error *error);
void dw_decoder_destroy(dw_decoder *decoder);

/* Whether the packet is a key, or follows the last one taken. */
bool dw_decoder_can_follow(const dw_decoder *decoder, const dw_packet *packet);

/* Writes an image, with no times, that the caller releases. A packet that is damaged or cannot be
 * followed gives DW_ERROR_DATA, and so does every later one until a key. */
dw_status dw_decoder_decode(dw_decoder *decoder, const dw_packet *packet, dw_image *image,
                            dw_error *error);

/* The same in two steps, for whoever may not need the pixels. A packet that is taken is kept, and
 * is never decoded if a key comes before anybody asks for an image. So its damage may be told by
 * any later call. */
dw_status dw_decoder_take(dw_decoder *decoder, const dw_packet *packet, dw_error *error);
dw_status dw_decoder_image(dw_decoder *decoder, dw_image *image, dw_error *error);

/* Waits for a key packet again, as after a seek. */
void dw_decoder_reset(dw_decoder *decoder);

/* The rest serves an encoder that passes packets on. */

/* The last packet taken, borrowed. It is empty after a failure or a reset. */
const dw_packet *dw_decoder_packet(const dw_decoder *decoder);
/* Rises by one with each packet; no two decoders of a process share a value. */
uint64_t dw_decoder_serial(const dw_decoder *decoder);
/* As dw_encoder_rekey. */
dw_status dw_decoder_rekey(dw_decoder *decoder, dw_packet *packet, dw_error *error);
