#include "proto/receiver.h"

#include <stdlib.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "common/image/image.h"
#include "common/pipeline/profile.h"
#include "proto/stream_messages.h"

/* Covers a carried form with padding and a hole mask, and a codec's growth on noise. */
#define MAX_GROWTH 8
#define MAX_PACKET_OVERHEAD ((size_t)1 << 20)

struct dw_receiver {
    unsigned streams;
    dw_image_needs needs;
    dw_workers *workers;
    dw_description description;
    size_t largest_image; /* of all that the sender describes, wanted or not */
    dw_decoder *decoders[DW_STREAM_COUNT];
    dw_frame partial;
};

dw_status dw_receiver_create(unsigned streams, dw_workers *workers, dw_receiver **receiver,
                             dw_error *error) {
    if (!(*receiver = calloc(1, sizeof **receiver)))
        return dw_fail_memory(error);
    (*receiver)->streams = streams & DW_ALL_STREAMS;
    (*receiver)->workers = workers;
    return DW_OK;
}

void dw_receiver_destroy(dw_receiver *receiver) {
    if (!receiver)
        return;
    dw_frame_release(&receiver->partial);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        dw_decoder_destroy(receiver->decoders[stream]);
    free(receiver);
}

/* An unchanged stream keeps its decoder, and so its place in the chain of packets. */
static dw_status describe_stream(dw_receiver *receiver, dw_stream stream,
                                 const dw_stream_info *info, dw_error *error) {
    dw_stream_info *held = &receiver->description.streams[stream];
    dw_decoder **decoder = &receiver->decoders[stream];
    if (dw_stream_info_equal(held, info))
        return DW_OK;
    dw_decoder_destroy(*decoder);
    *decoder = NULL;
    *held = (dw_stream_info){0};
    if (info->format.pixel != DW_PIXEL_NONE)
        DW_TRY(dw_decoder_create(info, receiver->workers, decoder, error));
    *held = *info;
    return DW_OK;
}

/* Half a description must not stand: its frames would not be what the caller was last told. */
static void forget_streams(dw_receiver *receiver) {
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        describe_stream(receiver, stream, &(dw_stream_info){0}, NULL);
}

static dw_status take_description(dw_receiver *receiver, const dw_message *message,
                                  dw_error *error) {
    dw_description description;
    DW_TRY(dw_description_read(message, &description, error));
    dw_frame_release(&receiver->partial);
    receiver->largest_image = 0;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        dw_stream_info *info = &description.streams[stream];
        receiver->largest_image = DW_MAX(receiver->largest_image, dw_format_size(&info->format));
        if (!(receiver->streams & DW_STREAM_BIT(stream)))
            *info = (dw_stream_info){0};
        dw_status status = describe_stream(receiver, stream, info, error);
        if (status != DW_OK) {
            forget_streams(receiver);
            return status;
        }
    }
    receiver->description = description;
    return DW_OK;
}

static dw_status take_image(dw_receiver *receiver, const dw_message *message, dw_frame *frame,
                            dw_error *error) {
    dw_image_fields fields;
    DW_TRY(dw_image_fields_read(message, &fields, error));
    if (!(receiver->streams & DW_STREAM_BIT(fields.stream)))
        return DW_OK;
    dw_decoder *decoder = receiver->decoders[fields.stream];
    if (!decoder)
        return dw_fail(error, DW_ERROR_DATA, "a %s image came with no description",
                       dw_stream_word(fields.stream));

    dw_frame *partial = &receiver->partial;
    dw_image *image = &partial->images[fields.stream];
    if (partial->sequence != fields.sequence || dw_image_is_there(image))
        dw_frame_release(partial);
    DW_TRY(dw_decoder_take(decoder, &fields.packet, receiver->needs, fields.stream, image, error));
    image->device_time_ns = fields.device_time_ns;
    image->host_time_ns = fields.host_time_ns;
    image->frames_without = fields.frames_without;
    image->wire_bytes = DW_HEADER_SIZE + message->size;
    partial->sequence = fields.sequence;
    partial->pose = fields.pose;
    partial->issued_time_ns = fields.issued_time_ns;

    unsigned expected = fields.frame_streams & dw_description_streams(&receiver->description);
    if (dw_frame_streams(partial) == expected) {
        *frame = *partial;
        *partial = (dw_frame){0};
    }
    return DW_OK;
}

dw_status dw_receiver_take(dw_receiver *receiver, const dw_message *message, dw_frame *frame,
                           dw_error *error) {
    *frame = (dw_frame){0};
    if (message->type == DW_MESSAGE_DESCRIPTION)
        return take_description(receiver, message, error);
    if (message->type == DW_MESSAGE_IMAGE)
        return take_image(receiver, message, frame, error);
    return dw_fail(error, DW_ERROR_DATA, "a message of type %d has no place in a stream",
                   message->type);
}

void dw_receiver_set_needs(dw_receiver *receiver, dw_image_needs needs) {
    receiver->needs = needs;
}

void dw_receiver_reset(dw_receiver *receiver) {
    dw_frame_release(&receiver->partial);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (receiver->decoders[stream])
            dw_decoder_reset(receiver->decoders[stream]);
}

const dw_description *dw_receiver_description(const dw_receiver *receiver) {
    return &receiver->description;
}

size_t dw_receiver_payload_limit(const dw_receiver *receiver) {
    if (receiver->largest_image == 0)
        return DW_MAX_CONTROL_PAYLOAD;
    return DW_MIN(receiver->largest_image * MAX_GROWTH + MAX_PACKET_OVERHEAD, DW_MAX_IMAGE_PAYLOAD);
}

const dw_decoder *dw_receiver_decoder(const dw_receiver *receiver, dw_stream stream) {
    return receiver->decoders[stream];
}
