/* Takes a local source's images through a pipeline and back, so that they are what a server's
 * client would get, at the same cost in bytes. */
#pragma once

#include "common/pipeline/encoder.h"

/* One stream's. All zero, it leaves images as they are. */
typedef struct dw_recoder {
    dw_encoder *encoder;
    dw_decoder *decoder;
    bool decoder_failed; /* and waits for a key */
} dw_recoder;

/* Leaves `recoder` all zero if it fails. */
dw_status dw_recoder_open(dw_recoder *recoder, const dw_stream_info *input,
                          const dw_pipeline *pipeline, double frame_rate, dw_workers *workers,
                          dw_error *error);
void dw_recoder_close(dw_recoder *recoder);

/* Replaces `image`, if it is there, with one that meets the needs of `stream`. */
dw_status dw_recoder_run(dw_recoder *recoder, dw_image_needs needs, dw_stream stream,
                         dw_image *image, dw_error *error);
