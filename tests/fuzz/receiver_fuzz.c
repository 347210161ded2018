/* The input as a stream of bytes; then as payloads, since a fuzzer cannot find checksums. */
#include <string.h>

#include "common/base/util.h"
#include "common/image/image.h"
#include "proto/parser.h"
#include "proto/receiver.h"
#include "proto/stream_messages.h"

/* Larger frames only slow the search down. */
#define MAX_IMAGE_SIZE 20000

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void parse(dw_pool *pool, const uint8_t *data, size_t size) {
    dw_parser parser;
    dw_message message;
    dw_parser_init(&parser, pool, DW_MAX_CONTROL_PAYLOAD);
    while (size > 0 && dw_parser_feed(&parser, &data, &size, &message, NULL) == DW_OK)
        dw_buffer_release(message.buffer);
    dw_parser_reset(&parser);
}

static bool describes_large_frames(const dw_message *message) {
    dw_description description;
    return message->type == DW_MESSAGE_DESCRIPTION &&
           dw_description_read(message, &description, NULL) == DW_OK &&
           DW_MAX(dw_format_size(&description.streams[DW_DEPTH].format),
                  dw_format_size(&description.streams[DW_COLOR].format)) > MAX_IMAGE_SIZE;
}

static void take(dw_receiver *receiver, dw_pool *pool, uint8_t type, const uint8_t *payload,
                 size_t size) {
    dw_buffer *buffer = dw_pool_take(pool, size);
    dw_message message = {type, memcpy(dw_buffer_data(buffer), payload, size), size, buffer};
    dw_frame frame = {0};
    dw_error error;
    if (!describes_large_frames(&message))
        dw_receiver_take(receiver, &message, &frame, &error);
    dw_frame_release(&frame);
    dw_buffer_release(buffer);
}

static void describe(dw_receiver *receiver, dw_pool *pool) {
    static const dw_description description = {
        .streams = {{{DW_PIXEL_DISPARITY, 2, 2}, {"none", "none"}},
                    {{DW_PIXEL_RGB, 2, 2}, {"none", "rle"}}},
    };
    dw_small_message message;
    dw_description_write(&description, &message);
    take(receiver, pool, DW_MESSAGE_DESCRIPTION, message.bytes + DW_HEADER_SIZE,
         message.size - DW_HEADER_SIZE);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dw_pool *pool = dw_pool_create();
    dw_receiver *receiver;
    parse(pool, data, size);
    dw_receiver_create(DW_ALL_STREAMS, NULL, &receiver, NULL);
    describe(receiver, pool);
    for (size_t at = 0, length; at + 3 <= size; at += 3 + length) {
        length = DW_MIN(dw_load16(data + at + 1), size - at - 3);
        unsigned depth_and_color = data[at] >> 4 & 3;
        dw_image_needs needs = {depth_and_color, data[at] >> 6, data[at] & 8 ? depth_and_color : 0};
        dw_receiver_set_needs(receiver, needs);
        take(receiver, pool, data[at] % 3, data + at + 3, length);
    }
    dw_receiver_destroy(receiver);
    dw_pool_destroy(pool);
    return 0;
}
