/* The input is a stream of messages. Its last byte also chooses what the reader needs. */
#include "proto/parser.h"
#include "proto/receiver.h"
#include "tests/fuzz/fuzz.h"

void make_seeds(void) {
    seed_recordings();
}

static void take(dw_receiver *receiver, const dw_message *message) {
    dw_frame frame = {0};
    dw_error error;
    if (message->type != DW_MESSAGE_DESCRIPTION && message->type != DW_MESSAGE_IMAGE)
        return;
    dw_receiver_take(receiver, message, &frame, &error);
    require_described(&frame, dw_receiver_description(receiver));
    dw_frame_release(&frame);
}

static void receive(const uint8_t *data, size_t size, uint8_t choices) {
    dw_pool *pool = dw_pool_create();
    dw_parser parser;
    dw_receiver *receiver;
    dw_parser_init(&parser, pool, MAX_FUZZED_IMAGE_SIZE);
    require(dw_receiver_create(DW_ALL_STREAMS, NULL, &receiver, NULL) == DW_OK);
    dw_receiver_set_needs(
        receiver, (dw_image_needs){choices & 3, choices >> 2 & 3, choices >> 4 & choices & 3});
    dw_message message;
    while (size > 0 && dw_parser_feed(&parser, &data, &size, &message, NULL) == DW_OK) {
        if (message.buffer)
            take(receiver, &message);
        dw_buffer_release(message.buffer);
    }
    dw_receiver_destroy(receiver);
    dw_parser_reset(&parser);
    dw_pool_destroy(pool);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t *sealed = seal_messages(data, size);
    if (size > 0 && !describes_large_images(sealed, size))
        receive(sealed, size, data[size - 1]);
    free(sealed);
    return 0;
}
