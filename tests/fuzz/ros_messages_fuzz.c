/* The input is a run of steps. Each gives an assembler a good message of some kind with a few bytes
 * changed, or the rest of the input as it is. */
#include <zlib.h>
#include <zstd.h>

#include "common/base/clock.h"
#include "common/pipeline/encoder.h"
#include "io/image_file.h"
#include "io/ros/assembler.h"
#include "io/ros/frames.h"
#include "io/ros/images.h"
#include "io/ros/transport.h"
#include "tests/fuzz/fuzz.h"

#define SIDE 6
#define STEP_SIZE 6
#define AS_IT_IS 240

enum {
    RAW_DEPTH,
    RAW_COLOR,
    FLOAT_DEPTH,
    RVL,
    INVERSE_PNG,
    ZSTD,
    TRANSPORT,
    INFO,
    STATIC_TF,
    TF,
    KIND_COUNT
};

static const dw_description CAMERA = {
    .streams = {{{DW_PIXEL_METRIC, SIDE, SIDE, 1000}, {"none", "none"}},
                {{DW_PIXEL_RGB, SIDE, SIDE}}}};

/* We write neither of these two. This is an image of twice the width, with its fields changed. */
static ros_message float_image(ros_header header, const void *pixels) {
    ros_message made =
        ros_image(header, &(dw_format){DW_PIXEL_METRIC, 2 * SIDE, SIDE, 1000}, pixels);
    uint8_t *encoding = memmem(made.bytes, made.size, "16UC1", sizeof "16UC1");
    memcpy(encoding, "32FC1", sizeof "32FC1");
    dw_store32(encoding - 2 * sizeof(uint32_t), SIDE);
    return made;
}

static ros_message inverse_png(ros_header header, const void *pixels, uint8_t *room) {
    static const float head[] = {0, 10100, -1009};
    uint8_t *png;
    size_t size;
    require(dw_image_file_encode(DW_IMAGE_FILE_PNG, &CAMERA.streams[DW_DEPTH].format, pixels, &png,
                                 &size, NULL) == DW_OK);
    memcpy(mempcpy(room, head, sizeof head), png, size);
    free(png);
    return ros_compressed_image(header, "32FC1; compressedDepth png",
                                (ros_bytes){room, sizeof head + size});
}

static ros_message zstd_image(ros_header header, const void *pixels, bool as_zlib, uint8_t *room) {
    static const uint8_t head[] = {SIDE, 0, 0, 0, SIDE, 0, 0,   0,   0,   2 * SIDE, 0,
                                   0,    0, 5, 0, 0,    0, '1', '6', 'U', 'C',      '1'};
    uint8_t *data = mempcpy(room, head, sizeof head);
    uLong raw_size = dw_format_size(&CAMERA.streams[DW_DEPTH].format), size = 1024;
    if (as_zlib)
        compress(data, &size, pixels, raw_size);
    else
        size = ZSTD_compress(data, size, pixels, raw_size, 1);
    return ros_compressed_image(header, "zstd", (ros_bytes){room, sizeof head + size});
}

static ros_message good_message(unsigned kind, uint8_t number) {
    static const uint16_t pixels[2 * SIDE * SIDE] = {0, 0, 900, 901, 40000, 0, 7};
    static uint32_t room[4096];
    const dw_format *depth = &CAMERA.streams[DW_DEPTH].format;
    ros_frames frames = ros_frames_of(&CAMERA, "a");
    ros_header header = {number * 11 * DW_NS_PER_MS, frames.cameras[DW_DEPTH]};
    dw_packet packet = {NULL, (const uint8_t *)pixels, dw_format_size(depth), number, true};
    switch (kind) {
    case RAW_DEPTH:
        return ros_image(header, depth, pixels);
    case RAW_COLOR:
        return ros_image(header, &CAMERA.streams[DW_COLOR].format, pixels);
    case FLOAT_DEPTH:
        return float_image(header, pixels);
    case INVERSE_PNG:
        return inverse_png(header, pixels, (uint8_t *)room);
    case ZSTD:
        return zstd_image(header, pixels, number % 2, (uint8_t *)room);
    case RVL:
        return ros_rvl_image(header, depth, pixels, room);
    case TRANSPORT:
        return ros_transport_image(header, 1, &CAMERA, &(dw_frame){.sequence = number}, DW_DEPTH,
                                   &packet, (uint8_t *)room);
    case INFO:
        return ros_camera_info(header, depth, &(dw_lens){{5, 5, 3, 3}});
    case STATIC_TF:
        return ros_camera_transforms(&frames, NULL, 0);
    default:
        return ros_device_transform(&frames, &DW_POSE_IDENTITY, header.stamp_ns);
    }
}

static void take(ros_assembler *assembler, unsigned kind, ros_bytes bytes, int64_t now_ns) {
    dw_error error;
    ros_type type = kind < RVL ? ROS_IMAGE : kind < INFO ? ROS_COMPRESSED_IMAGE : ROS_CAMERA_INFO;
    if (kind >= STATIC_TF)
        ros_assembler_take_transforms(assembler, bytes, kind == STATIC_TF, &error);
    else
        ros_assembler_take(assembler, kind == RAW_COLOR ? DW_COLOR : DW_DEPTH, type, bytes, now_ns,
                           &error);
    for (dw_frame frame; ros_assembler_next(assembler, now_ns, &frame, NULL);) {
        require_described(&frame, ros_assembler_description(assembler));
        dw_frame_release(&frame);
    }
}

static uint8_t *good_bytes(unsigned kind, uint8_t number, size_t *size) {
    ros_message good = good_message(kind, number);
    *size = good.size + good.pixels_size;
    uint8_t *bytes = memcpy(malloc(*size), good.bytes, good.size);
    if (good.pixels)
        memcpy(bytes + good.size, good.pixels, good.pixels_size);
    return bytes;
}

/* A step is the kind, the message's number, and two places with what to flip there. */
static void take_edited(ros_assembler *assembler, const uint8_t *step, int64_t now_ns) {
    size_t size;
    uint8_t *bytes = good_bytes(step[0] % KIND_COUNT, step[1], &size);
    bytes[step[2] % size] ^= step[3];
    bytes[size - 1 - step[4] % size] ^= step[5];
    take(assembler, step[0] % KIND_COUNT, (ros_bytes){bytes, size}, now_ns);
    free(bytes);
}

/* A good message of every kind, and then one more as it is. */
void make_seeds(void) {
    for (unsigned kind = 0; kind < KIND_COUNT; kind++) {
        uint8_t input[4096] = {0}, *next = input;
        for (unsigned step = 0; step < KIND_COUNT; step++, next += STEP_SIZE)
            *next = KIND_COUNT - 1 - step;
        *next++ = AS_IT_IS + kind;
        size_t size;
        uint8_t *bytes = good_bytes(kind, 3, &size);
        seed(input, (uint8_t *)mempcpy(next, bytes, size) - input);
        free(bytes);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ros_assembler *assembler;
    ros_assembler_setup setup = {{"/depth/image_raw", "/color/image_raw"}, &(dw_source_options){0}};
    if (ros_assembler_create(&setup, &assembler, NULL) != DW_OK)
        abort();
    int64_t now_ns = 0;
    for (; size >= STEP_SIZE && data[0] < AS_IT_IS; data += STEP_SIZE, size -= STEP_SIZE)
        take_edited(assembler, data, now_ns += 200 * DW_NS_PER_MS);
    if (size > 0)
        take(assembler, (data[0] - AS_IT_IS) % (unsigned)KIND_COUNT,
             (ros_bytes){data + 1, size - 1}, INT64_MAX);
    ros_assembler_destroy(assembler);
    return 0;
}
