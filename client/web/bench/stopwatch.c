#include "client/web/bench/stopwatch.h"

#include "common/base/clock.h"
#include "common/base/util.h"
#include "common/image/image.h"
#include "proto/parser.h"
#include "proto/receiver.h"

#define MAX_MESSAGES 1024
#define DURATION_NS DW_NS_PER_SECOND

static size_t read_messages(const uint8_t *bytes, size_t size, dw_message *messages) {
    dw_pool *pool = dw_pool_create();
    dw_parser parser;
    dw_parser_init(&parser, pool, DW_MAX_IMAGE_PAYLOAD);
    size_t count = 0;
    dw_message message;
    while (pool && size && count < MAX_MESSAGES &&
           dw_parser_feed(&parser, &bytes, &size, &message, NULL) == DW_OK) {
        bool of_stream = message.type == DW_MESSAGE_DESCRIPTION || message.type == DW_MESSAGE_IMAGE;
        if (message.buffer && of_stream)
            messages[count++] = message;
        else
            dw_buffer_release(message.buffer);
    }
    dw_parser_reset(&parser);
    dw_pool_destroy(pool);
    return count;
}

static double time_pass(dw_receiver *receiver, const dw_message *messages, size_t count) {
    unsigned frames = 0;
    int64_t began_ns = dw_clock_monotonic_ns();
    for (size_t i = 0; i < count; i++) {
        dw_frame frame;
        if (dw_receiver_take(receiver, &messages[i], &frame, NULL) != DW_OK)
            return -1;
        frames += dw_frame_streams(&frame) != 0;
        dw_frame_release(&frame);
    }
    return frames ? (double)(dw_clock_monotonic_ns() - began_ns) / DW_NS_PER_MS / frames : -1;
}

double stopwatch_decode_ms(const uint8_t *recording, size_t size) {
    static dw_message messages[MAX_MESSAGES];
    dw_receiver *receiver;
    if (dw_receiver_create(DW_ALL_STREAMS, NULL, &receiver, NULL) != DW_OK)
        return -1;
    size_t count = read_messages(recording, size, messages);
    double best = time_pass(receiver, messages, count);
    for (int64_t end_ns = dw_clock_monotonic_ns() + DURATION_NS;
         best > 0 && dw_clock_monotonic_ns() < end_ns;) {
        double ms = time_pass(receiver, messages, count);
        best = DW_MIN(best, ms);
    }
    for (size_t i = 0; i < count; i++)
        dw_buffer_release(messages[i].buffer);
    dw_receiver_destroy(receiver);
    return best;
}
