/* Encoder, messages, parser and receiver together. */
#include <criterion/criterion.h>
#include <string.h>

#include "common/base/util.h"
#include "common/image/image.h"
#include "common/pipeline/encoder.h"
#include "common/pipeline/profile.h"
#include "proto/parser.h"
#include "proto/receiver.h"
#include "proto/stream_messages.h"

#define WIDTH 37
#define HEIGHT 11
#define FRAMES 6

static const dw_stream_info sensor = {{DW_PIXEL_DISPARITY, WIDTH, HEIGHT, 0, DW_DISPARITY_HOLE}};
static const char *const lossless_codecs[] = {"native", "none", "rle", "lz4", "zlib"};
static dw_pool *pool;

static void set_up(void) {
    pool = dw_pool_create();
}

static void tear_down(void) {
    dw_pool_destroy(pool);
}

TestSuite(stream, .init = set_up, .fini = tear_down);

static dw_image scene(uint64_t number) {
    dw_image image;
    uint16_t *depth = dw_image_take(&image, pool, &sensor.format);
    image.device_time_ns = (int64_t)number * 33000000;
    uint64_t seed = number;
    for (unsigned i = 0; i < WIDTH * HEIGHT; i++)
        depth[i] = dw_random(&seed) % 16 ? 600 + i % WIDTH + dw_random(&seed) % 4 : 2047;
    return image;
}

static dw_encoder *encoder_for(const dw_stream_info *input, const char *filter, const char *codec) {
    dw_pipeline pipeline;
    dw_encoder *encoder;
    cr_assert_eq(dw_pipeline_make(DW_DEPTH, filter, codec, &pipeline, NULL), DW_OK);
    cr_assert_eq(dw_encoder_create(input, &pipeline, 30, NULL, &encoder, NULL), DW_OK);
    return encoder;
}

static dw_decoder *decoder_for(const dw_encoder *encoder) {
    dw_decoder *decoder;
    cr_assert_eq(dw_decoder_create(dw_encoder_output(encoder), NULL, &decoder, NULL), DW_OK);
    return decoder;
}

static bool same_pixels(const dw_image *a, const dw_image *b) {
    return a->pixels && b->pixels && memcmp(a->pixels, b->pixels, dw_format_size(&a->format)) == 0;
}

/* Takes a packet with random needs; `rarely` makes histories that outgrow their limit. */
static dw_image take_at_random(dw_decoder *decoder, const dw_packet *packet, bool rarely,
                               uint64_t *seed) {
    unsigned period = rarely ? 200 : 5;
    dw_image_needs needs = {.packet = DW_ALL_STREAMS};
    needs.no_pixels = dw_random(seed) % period ? DW_ALL_STREAMS : 0;
    needs.key = dw_random(seed) % period ? 0 : DW_ALL_STREAMS;
    dw_image image;
    cr_assert_eq(dw_decoder_take(decoder, packet, needs, DW_DEPTH, &image, NULL), DW_OK);
    cr_assert(needs.no_pixels || image.pixels);
    cr_assert(!needs.key || dw_image_offers_key(&image));
    return image;
}

static void check_picture(dw_decoder *viewer, const dw_packet *packet, const dw_image *expected) {
    dw_image seen;
    cr_assert_eq(dw_decoder_decode(viewer, packet, &seen, NULL), DW_OK);
    cr_assert(same_pixels(&seen, expected));
    dw_image_release(&seen);
}

/* A viewer behind a relay, where both leave frames out at random. The relay gets the images only
 * once the decoder that took them is gone. */
static void check_relay(const char *filter, const char *codec, bool rarely, uint64_t seed) {
    enum { COUNT = 200 };
    static dw_image held[COUNT], expected[COUNT];
    dw_encoder *server = encoder_for(&sensor, filter, codec);
    dw_decoder *upstream = decoder_for(server), *prompt = decoder_for(server);
    for (unsigned i = 0; i < COUNT; i++) {
        dw_image image = scene(i);
        dw_packet sent;
        cr_assert_eq(dw_encoder_encode(server, &image, false, &sent, NULL), DW_OK);
        cr_assert_eq(dw_decoder_decode(prompt, &sent, &expected[i], NULL), DW_OK);
        held[i] = take_at_random(upstream, &sent, rarely, &seed);
        dw_packet_release(&sent);
        dw_image_release(&image);
    }
    dw_decoder_destroy(upstream);
    dw_decoder_destroy(prompt);

    dw_encoder *relay = encoder_for(dw_encoder_output(server), filter, codec);
    dw_decoder *viewer = decoder_for(relay);
    cr_assert_eq(dw_encoder_output(relay)->max_error, dw_encoder_output(server)->max_error);
    for (unsigned i = 0; i < COUNT; i++) {
        dw_packet passed = {0};
        if (dw_random(&seed) % 5) {
            cr_assert_eq(dw_encoder_encode(relay, &held[i], false, &passed, NULL), DW_OK);
            cr_assert(passed.key || passed.data == held[i].coded->packet.data);
        }
        if (passed.buffer && dw_random(&seed) % 4) {
            if (!dw_decoder_can_follow(viewer, &passed)) {
                dw_packet_release(&passed);
                cr_assert_eq(dw_encoder_rekey(relay, &passed, NULL), DW_OK);
            }
            check_picture(viewer, &passed, &expected[i]);
        }
        dw_packet_release(&passed);
        dw_image_release(&held[i]);
        dw_image_release(&expected[i]);
    }
    dw_decoder_destroy(viewer);
    dw_encoder_destroy(relay);
    dw_encoder_destroy(server);
}

Test(stream, a_relay_passes_on_the_very_picture_through_any_skips) {
    for (size_t i = 0; i < DW_COUNT(lossless_codecs); i++) {
        check_relay("median:radius=2", lossless_codecs[i], i % 2 == 0, i);
        check_relay("dwt", lossless_codecs[i], i % 2 == 1, i);
    }
}

Test(stream, packets_are_passed_on_undecoded_and_damage_is_told_when_a_key_is_needed) {
    const dw_image_needs needs = {.packet = DW_ALL_STREAMS, .no_pixels = DW_ALL_STREAMS};
    dw_encoder *server = encoder_for(&sensor, "none", "rle");
    dw_decoder *upstream = decoder_for(server);
    dw_encoder *relay = encoder_for(dw_encoder_output(server), "none", "rle");
    dw_packet packet;
    for (uint64_t number = 0; number < 3; number++) {
        dw_image image = scene(number), held;
        cr_assert_eq(dw_encoder_encode(server, &image, false, &packet, NULL), DW_OK);
        packet.size /= number == 1 ? 2 : 1;
        cr_assert_eq(dw_decoder_take(upstream, &packet, needs, DW_DEPTH, &held, NULL), DW_OK);
        cr_assert_null(held.pixels);
        dw_packet_release(&packet);
        cr_assert_eq(dw_encoder_encode(relay, &held, false, &packet, NULL), DW_OK);
        dw_packet_release(&packet);
        dw_image_release(&held);
        dw_image_release(&image);
    }
    for (int attempt = 0; attempt < 2; attempt++)
        cr_assert_eq(dw_encoder_rekey(relay, &packet, NULL), DW_ERROR_DATA);
    dw_encoder_destroy(relay);
    dw_decoder_destroy(upstream);
    dw_encoder_destroy(server);
}

typedef struct wire {
    size_t size;
    uint8_t bytes[16384];
} wire;

static void put(wire *to, const void *bytes, size_t size) {
    cr_assert_leq(to->size + size, sizeof to->bytes);
    memcpy(to->bytes + to->size, bytes, size);
    to->size += size;
}

static void write_stream(wire *to) {
    dw_encoder *encoder = encoder_for(&sensor, "none", "rle");
    dw_small_message message;
    dw_description_write(&(dw_description){.streams[DW_DEPTH] = *dw_encoder_output(encoder)},
                         &message);
    put(to, message.bytes, message.size);
    for (uint64_t number = 0; number < FRAMES; number++) {
        dw_frame frame = {.sequence = number, .images[DW_DEPTH] = scene(number)};
        dw_packet packet;
        uint8_t head[DW_MAX_IMAGE_HEAD_SIZE];
        cr_assert_eq(dw_encoder_encode(encoder, frame.images, false, &packet, NULL), DW_OK);
        dw_image_head_write(&frame, DW_DEPTH, &packet, head);
        put(to, head, dw_image_head_size(&frame));
        put(to, packet.data, packet.size);
        dw_packet_release(&packet);
        dw_frame_release(&frame);
    }
    dw_encoder_destroy(encoder);
}

static void check_frame(dw_frame *frame, unsigned number) {
    dw_image original = scene(number);
    if (frame->sequence != number || !same_pixels(frame->images, &original) ||
        frame->images[DW_DEPTH].device_time_ns != original.device_time_ns)
        cr_assert_fail("frame %u is wrong", number);
    dw_image_release(&original);
    dw_frame_release(frame);
}

/* Feeds pieces of random size, and counts the frames, each of which must be right. */
static dw_status read_stream(const wire *from, uint64_t seed, unsigned *frames) {
    dw_parser parser;
    dw_receiver *receiver;
    dw_parser_init(&parser, pool, DW_MAX_CONTROL_PAYLOAD);
    dw_status status = dw_receiver_create(DW_ALL_STREAMS, NULL, &receiver, NULL);
    *frames = 0;
    for (const uint8_t *next = from->bytes, *end = next + from->size; !status && next < end;) {
        size_t size = 1 + dw_random(&seed) % (size_t)DW_MIN(end - next, 300);
        dw_message message;
        dw_frame frame = {0};
        status = dw_parser_feed(&parser, &next, &size, &message, NULL);
        if (message.buffer)
            status = dw_receiver_take(receiver, &message, &frame, NULL);
        if (dw_frame_streams(&frame))
            check_frame(&frame, (*frames)++);
        dw_buffer_release(message.buffer);
    }
    dw_parser_reset(&parser);
    dw_receiver_destroy(receiver);
    return status;
}

Test(stream, bytes_cut_anywhere_give_every_frame) {
    wire stream = {0};
    write_stream(&stream);
    for (uint64_t seed = 0; seed < 50; seed++) {
        unsigned frames;
        cr_assert_eq(read_stream(&stream, seed, &frames), DW_OK);
        cr_assert_eq(frames, FRAMES);
    }
}

Test(stream, any_flipped_bit_is_an_error_and_never_a_wrong_frame) {
    wire stream = {0};
    write_stream(&stream);
    for (size_t at = 0; at < stream.size; at++) {
        unsigned frames;
        stream.bytes[at] ^= 1U << at % 8;
        if (read_stream(&stream, at, &frames) != DW_ERROR_DATA)
            cr_assert_fail("byte %zu went unnoticed", at);
        stream.bytes[at] ^= 1U << at % 8;
    }
}

Test(stream, a_huge_length_is_refused_at_its_header) {
    wire stream = {.size = DW_HEADER_SIZE};
    unsigned frames;
    dw_header_write(&(dw_header){DW_MESSAGE_IMAGE, UINT32_MAX, 0}, stream.bytes);
    cr_assert_eq(read_stream(&stream, 0, &frames), DW_ERROR_LIMIT);
}

Test(stream, a_description_that_fails_half_way_leaves_no_decoder) {
    dw_description description = {
        .streams = {{sensor.format, {"none", "rle"}}, {{DW_PIXEL_RGB, 2, 2}, {"none", "unknown"}}},
    };
    dw_small_message written;
    dw_description_write(&description, &written);
    dw_message message = {DW_MESSAGE_DESCRIPTION, .payload = written.bytes + DW_HEADER_SIZE,
                          written.size - DW_HEADER_SIZE};
    dw_receiver *receiver;
    dw_frame frame;
    cr_assert_eq(dw_receiver_create(DW_ALL_STREAMS, NULL, &receiver, NULL), DW_OK);
    cr_assert_eq(dw_receiver_take(receiver, &message, &frame, NULL), DW_ERROR_UNSUPPORTED);
    cr_assert_null(dw_receiver_decoder(receiver, DW_DEPTH));
    dw_receiver_destroy(receiver);
}
