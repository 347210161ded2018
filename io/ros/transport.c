#include "io/ros/transport.h"

#include <string.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "proto/parser.h"
#include "proto/stream_messages.h"

bool ros_transport_has_format(const char *format) {
    return strstr(format, "; depthwire") != NULL;
}

size_t ros_transport_bound(const dw_packet *packet) {
    return sizeof(uint64_t) + sizeof(dw_small_message) + DW_MAX_IMAGE_HEAD_SIZE + packet->size;
}

ros_message ros_transport_image(ros_header header, uint64_t chain,
                                const dw_description *description, const dw_frame *frame,
                                dw_stream stream, const dw_packet *packet, uint8_t *room) {
    uint8_t *end = mempcpy(room, &chain, sizeof chain);
    if (packet->key) {
        dw_small_message described;
        dw_description_write(description, &described);
        end = mempcpy(end, described.bytes, described.size);
    }
    end += dw_image_head_write(frame, stream, packet, end);
    end = mempcpy(end, packet->data, packet->size);
    bool gray = description->streams[stream].format.pixel == DW_PIXEL_GRAY;
    const char *color = gray ? "mono8; depthwire" : "rgb8; depthwire";
    return ros_compressed_image(header, stream == DW_DEPTH ? "16UC1; depthwire" : color,
                                (ros_bytes){room, end - room});
}

void ros_transport_reader_destroy(ros_transport_reader *reader) {
    dw_receiver_destroy(reader->receiver);
}

static dw_status take_image(ros_transport_reader *reader, const dw_message *message,
                            dw_frame *frame, unsigned *frame_streams, dw_error *error) {
    dw_image_fields fields;
    DW_TRY(dw_image_fields_read(message, &fields, error));
    if (fields.stream != reader->stream)
        return dw_fail(error, DW_ERROR_DATA, "its images are not %s",
                       dw_stream_word(reader->stream));
    const dw_decoder *decoder = dw_receiver_decoder(reader->receiver, reader->stream);
    if (!decoder || !dw_decoder_can_follow(decoder, &fields.packet))
        return DW_TIMEOUT;
    *frame_streams = fields.frame_streams;
    return dw_receiver_take(reader->receiver, message, frame, error);
}

static dw_status take_message(ros_transport_reader *reader, ros_bytes *data, dw_frame *frame,
                              unsigned *frame_streams, dw_error *error) {
    dw_parser parser;
    dw_message message;
    dw_parser_init(&parser, reader->pool, data->size);
    dw_status status = dw_parser_feed(&parser, &data->data, &data->size, &message, error);
    dw_parser_reset(&parser);
    DW_TRY(status);
    if (!message.buffer)
        return dw_fail(error, DW_ERROR_DATA, "the sample is cut short");
    status = message.type == DW_MESSAGE_IMAGE
                 ? take_image(reader, &message, frame, frame_streams, error)
                 : dw_receiver_take(reader->receiver, &message, frame, error);
    dw_buffer_release(message.buffer);
    return status;
}

dw_status ros_transport_read(ros_transport_reader *reader, ros_bytes data, dw_frame *frame,
                             unsigned *frame_streams, dw_error *error) {
    *frame = (dw_frame){0};
    if (data.size < sizeof reader->chain)
        return dw_fail(error, DW_ERROR_DATA, "the sample is cut short");
    if (!reader->receiver)
        DW_TRY(dw_receiver_create(DW_STREAM_BIT(reader->stream), reader->workers, &reader->receiver,
                                  error));
    /* Another encoder's packet may have the very index that comes next. */
    if (dw_load64(data.data) != reader->chain)
        dw_receiver_reset(reader->receiver);
    reader->chain = dw_load64(data.data);
    data = (ros_bytes){data.data + sizeof reader->chain, data.size - sizeof reader->chain};
    while (!dw_frame_streams(frame))
        DW_TRY(take_message(reader, &data, frame, frame_streams, error));
    return DW_OK;
}
