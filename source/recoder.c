#include "source/recoder.h"

#include "common/base/error.h"
#include "common/image/image.h"
#include "proto/stream_messages.h"

dw_status dw_recoder_open(dw_recoder *recoder, const dw_stream_info *input,
                          const dw_pipeline *pipeline, double frame_rate, dw_workers *workers,
                          dw_error *error) {
    *recoder = (dw_recoder){0};
    DW_TRY(dw_encoder_create(input, pipeline, frame_rate, workers, &recoder->encoder, error));
    dw_status status =
        dw_decoder_create(dw_encoder_output(recoder->encoder), workers, &recoder->decoder, error);
    if (status != DW_OK)
        dw_recoder_close(recoder);
    return status;
}

void dw_recoder_close(dw_recoder *recoder) {
    dw_encoder_destroy(recoder->encoder);
    dw_decoder_destroy(recoder->decoder);
    *recoder = (dw_recoder){0};
}

dw_status dw_recoder_run(dw_recoder *recoder, dw_image_needs needs, dw_stream stream,
                         dw_image *image, dw_error *error) {
    if (!recoder->encoder || !dw_image_is_there(image))
        return DW_OK;
    dw_packet packet;
    bool key = recoder->decoder_failed || needs.key & DW_STREAM_BIT(stream);
    DW_TRY(dw_encoder_encode(recoder->encoder, image, key, &packet, error));
    dw_image original = *image;
    dw_status status = dw_decoder_take(recoder->decoder, &packet, needs, stream, image, error);
    dw_image_copy_times(image, &original);
    image->wire_bytes = DW_MIN_IMAGE_HEAD_SIZE + packet.size;
    recoder->decoder_failed = status != DW_OK;
    dw_image_release(&original);
    dw_packet_release(&packet);
    return status;
}
