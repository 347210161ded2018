/* Rebuilds frames from description and image messages, wherever they came from. */
#pragma once

#include "common/pipeline/decoder.h"
#include "proto/message.h"

typedef struct dw_receiver dw_receiver;

/* Only `streams` (DW_STREAM_BIT of each) are decoded and described. `workers` may be NULL. */
dw_status dw_receiver_create(unsigned streams, dw_workers *workers, dw_receiver **receiver,
                             dw_error *error);
void dw_receiver_destroy(dw_receiver *receiver);

/* Borrows a description or an image message. If it completes a frame, `frame` is that frame and the
 * caller releases it; otherwise `frame` is empty (dw_frame_streams is 0).
 * A frame that lost an image is dropped whole. An image that is damaged, or whose predecessor is
 * missing, gives DW_ERROR_DATA; the receiver stays usable, and recovers at the next key. */
dw_status dw_receiver_take(dw_receiver *receiver, const dw_message *message, dw_frame *frame,
                           dw_error *error);

/* What the images to come must hold. At first that is their pixels. */
void dw_receiver_set_needs(dw_receiver *receiver, dw_image_needs needs);

/* Forgets the past but for the description: after a seek or a lost connection. */
void dw_receiver_reset(dw_receiver *receiver);

/* All zero until the first description. */
const dw_description *dw_receiver_description(const dw_receiver *receiver);

/* The largest payload that the described streams can need: the limit for a parser. */
size_t dw_receiver_payload_limit(const dw_receiver *receiver);

/* NULL for a stream that is not decoded. A new description may replace it. */
const dw_decoder *dw_receiver_decoder(const dw_receiver *receiver, dw_stream stream);
