/* tests/data/native.golden holds packets from the first release, each after its size as four bytes.
 * Recordings hold such packets, so they must decode for ever: never make that file again.
 * color.golden is the same for the packed layouts, and surface.golden for the gradient layer. */
#include <stdio.h>

#include "tests/kernels/check.h"
#include "tests/kernels/native_rig.h"
#include "tests/kernels/native_scenes.h"

EMBED_FILE(golden, "tests/data/native.golden");
EMBED_FILE(color_golden, "tests/data/color.golden");
EMBED_FILE(surface_golden, "tests/data/surface.golden");

/* A stream has a packet for each scene, and after the second a rekey packet too. */
enum { FRAMES = 4, REKEYED_FRAME = 1 };

typedef struct golden_stream {
    uint32_t width, height;
    scene frames[FRAMES];
    unsigned first; /* the number of the first frame */
} golden_stream;

static const golden_stream streams[] = {
    {24, 260, {SCENE_DISPARITY, SCENE_DISPARITY, SCENE_DISPARITY, SCENE_DENSE}},
    {61, 47, {SCENE_HELD, SCENE_HELD, SCENE_HELD, SCENE_HELD}},
    {50, 64, {SCENE_METRIC, SCENE_METRIC, SCENE_METRIC, SCENE_METRIC}},
    {48, 48, {SCENE_HELD_METRIC, SCENE_HELD_METRIC, SCENE_DENSE, SCENE_HELD_METRIC}},
    {25, 30, {SCENE_DENSE, SCENE_DENSE, SCENE_DEPTH_NOISE, SCENE_DENSE}},
    {2, 250, {SCENE_DISPARITY, SCENE_DISPARITY, SCENE_DISPARITY, SCENE_DISPARITY}},
    {48, 40, {SCENE_BAYER, SCENE_BAYER, SCENE_BAYER, SCENE_BAYER}},
    {41, 37, {SCENE_GRAY, SCENE_GRAY, SCENE_GRAY, SCENE_GRAY}},
    {9, 255, {SCENE_FREENECT, SCENE_EDGE, SCENE_WEIGHTED, SCENE_RGB}},
    {32, 32, {SCENE_HELD_RGB, SCENE_HELD_RGB, SCENE_HELD_RGB, SCENE_WEIGHTED}},
    {27, 30, {SCENE_EDGE, SCENE_FREENECT, SCENE_FREENECT, SCENE_FREENECT}, 5},
};

#define FOUR_OF(kind)                                                                              \
    { kind, kind, kind, kind }

static const golden_stream color_streams[] = {
    {48, 40, FOUR_OF(SCENE_YUYV)},
    {8, 255, FOUR_OF(SCENE_YUYV)},
    {37, 40, FOUR_OF(SCENE_SMOOTH_RGB)},
    {30, 40, FOUR_OF(SCENE_RGB)},
    {48, 48, FOUR_OF(SCENE_YUYV_IN_RGB)},
    {48, 48, FOUR_OF(SCENE_YUYV_IN_RGB), 4},
    {41, 48, FOUR_OF(SCENE_YUV_IN_RGB), 5},
    {44, 40, {SCENE_YUYV_IN_RGB, SCENE_YUV_IN_RGB, SCENE_YUYV_IN_RGB, SCENE_SMOOTH_RGB}},
};

static const golden_stream surface_streams[] = {
    {70, 66, FOUR_OF(SCENE_STEREO)},
    {210, 20, FOUR_OF(SCENE_STILL_STEREO)},
    {64, 130, FOUR_OF(SCENE_WARPED)},
    {90, 70, FOUR_OF(SCENE_RENDERED)},
    {3, 700, FOUR_OF(SCENE_STEREO)},
    {40, 40, {SCENE_DENSE, SCENE_DENSE, SCENE_DEPTH_NOISE, SCENE_WARPED}},
};

static dw_format format_of(const golden_stream *stream) {
    return scene_format(stream->frames[0], stream->width, stream->height);
}

/* Moves on to the next packet in the file. */
static void take_packet(const uint8_t **at, const uint8_t *end, native_end *sender) {
    CHECK(end - *at >= 4);
    sender->size = dw_load32(*at);
    CHECK(sender->size <= (size_t)(end - *at - 4));
    memcpy(sender->packet, *at + 4, sender->size);
    *at += 4 + sender->size;
}

static void check_streams(const golden_stream *first, size_t count, const uint8_t *at,
                          const uint8_t *end) {
    for (const golden_stream *stream = first; stream < first + count; stream++) {
        native_end file = native_open_decoder(format_of(stream));
        native_end early = native_open_decoder(file.format),
                   late = native_open_decoder(file.format);
        for (unsigned frame = 0; frame < FRAMES; frame++) {
            scene_draw(stream->frames[frame], &file.format, stream->first + frame, file.image);
            take_packet(&at, end, &file);
            CHECK(native_pass(&file, &early, frame == 0));
            if (frame == REKEYED_FRAME)
                take_packet(&at, end, &file);
            if (frame >= REKEYED_FRAME)
                CHECK(native_pass(&file, &late, frame == REKEYED_FRAME));
        }
        native_close(&file);
        native_close(&early);
        native_close(&late);
    }
    CHECK(at == end);
}

KERNEL_TEST(native_golden_streams_decode) {
    check_streams(streams, DW_COUNT(streams), golden_start, golden_end);
    check_streams(color_streams, DW_COUNT(color_streams), color_golden_start, color_golden_end);
    check_streams(surface_streams, DW_COUNT(surface_streams), surface_golden_start,
                  surface_golden_end);
}

static void add_to_digest(const native_end *sender, uint64_t *digest) {
    for (size_t i = 0; i < sender->size; i++)
        *digest = (*digest ^ sender->packet[i]) * 0x100000001b3U;
}

static uint64_t digest_streams(const golden_stream *first, size_t count, uint64_t digest) {
    for (const golden_stream *stream = first; stream < first + count; stream++) {
        native_end sender = native_open(
            (dw_codec_setup){format_of(stream), .steady = scene_is_steady(stream->frames[0])});
        for (unsigned frame = 0; frame < FRAMES; frame++) {
            scene_draw(stream->frames[frame], &sender.format, stream->first + frame,
                       native_next_image(&sender));
            CHECK(native_encode(&sender, frame == 0));
            add_to_digest(&sender, &digest);
            if (frame == REKEYED_FRAME) {
                CHECK(native_rekey(&sender));
                add_to_digest(&sender, &digest);
            }
        }
        native_close(&sender);
    }
    return digest;
}

/* This holds x86 and Arm to the same bytes. A better encoder may change the digest. */
KERNEL_TEST(native_encodes_alike_on_every_processor) {
    const uint64_t expected = 0xcc6c90d8d5f02215U;
    uint64_t digest = digest_streams(surface_streams, DW_COUNT(surface_streams), 0);
    digest = digest_streams(streams, DW_COUNT(streams), digest);
    digest = digest_streams(color_streams, DW_COUNT(color_streams), digest);
    if (digest != expected)
        printf("the digest is %#llx\n", (unsigned long long)digest);
    CHECK(digest == expected);
}
