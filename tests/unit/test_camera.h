/* Tiny frames whose every pixel follows from their sequence number. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/image/image.h"

#define TEST_SIDE ((size_t)32)

static const dw_description test_camera = {
    .streams = {{{DW_PIXEL_DISPARITY, TEST_SIDE, TEST_SIDE, .hole = DW_DISPARITY_HOLE}},
                {{DW_PIXEL_RGB, TEST_SIDE, TEST_SIDE}}},
    .frame_rate = 30,
    .has_motor = true,
};

/* A slope that creeps, so that a dead band holds values, with a wandering hole. */
static inline uint16_t test_camera_depth(uint64_t sequence, unsigned pixel) {
    return pixel == sequence % (TEST_SIDE * TEST_SIDE)
               ? DW_DISPARITY_HOLE
               : 500 + (sequence * (pixel % 5) / 3 + pixel) % 200;
}

static inline dw_frame test_camera_frame(dw_pool *pool, uint64_t sequence) {
    dw_frame frame = {.sequence = sequence, .issued_time_ns = dw_clock_unix_ns()};
    const dw_stream_info *streams = test_camera.streams;
    uint16_t *depth = dw_image_take(&frame.images[DW_DEPTH], pool, &streams[DW_DEPTH].format);
    uint8_t *color = dw_image_take(&frame.images[DW_COLOR], pool, &streams[DW_COLOR].format);
    frame.images[DW_DEPTH].device_time_ns = (int64_t)sequence * DW_NS_PER_SECOND / 30;
    for (unsigned pixel = 0; pixel < TEST_SIDE * TEST_SIDE; pixel++)
        depth[pixel] = test_camera_depth(sequence, pixel);
    memset(color, (uint8_t)sequence, 3 * TEST_SIDE * TEST_SIDE);
    return frame;
}

/* Whether the frame is that one, within the bounds that the description states. */
static inline bool test_camera_made(const dw_frame *frame, const dw_description *description) {
    const uint16_t *depth = frame->images[DW_DEPTH].pixels;
    const uint8_t *color = frame->images[DW_COLOR].pixels;
    for (unsigned pixel = 0; depth && pixel < TEST_SIDE * TEST_SIDE; pixel++)
        if (abs(depth[pixel] - test_camera_depth(frame->sequence, pixel)) >
            description->streams[DW_DEPTH].max_error)
            return false;
    int32_t color_error = description->streams[DW_COLOR].max_error;
    return dw_frame_streams(frame) == dw_description_streams(description) &&
           (!color || color_error == DW_LOSSY ||
            abs(color[0] - (uint8_t)frame->sequence) <= color_error);
}
