#include "common/codec/native/bands.h"
#include "tests/kernels/check.h"
#include "tests/kernels/native_rig.h"
#include "tests/kernels/native_scenes.h"

enum { FIRST_MODE = 4 /* its place in a packet */, STORED_OVERHEAD = 5 /* for each band */ };

typedef struct stream {
    native_end sender, receiver;
    unsigned frames;
} stream;

static stream open_stream(dw_format format, bool steady) {
    return (stream){native_open((dw_codec_setup){.format = format, .steady = steady}),
                    native_open_decoder(format)};
}

static stream open_scene(scene kind, uint32_t width, uint32_t height) {
    return open_stream(scene_format(kind, width, height), scene_is_steady(kind));
}

static void close_stream(stream *both) {
    native_close(&both->sender);
    native_close(&both->receiver);
}

/* Sends the sender's image, and returns the first band's mode. */
static uint8_t send_image(stream *both) {
    native_end *sender = &both->sender;
    bool key = both->frames++ == 0;
    CHECK(native_encode(sender, key));
    CHECK_SAME_AS_SCALAR(sender->packet, sender->size);
    CHECK(sender->size <= sender->image_size + STORED_OVERHEAD * dw_band_count(&sender->format));
    CHECK(native_pass(sender, &both->receiver, key));
    return sender->packet[FIRST_MODE];
}

static uint8_t send_scene(stream *both, scene kind) {
    scene_draw(kind, &both->sender.format, both->frames, native_next_image(&both->sender));
    return send_image(both);
}

KERNEL_TEST(native_finds_the_layout_for_each_scene) {
    static const struct {
        dw_band_layout layout;
        unsigned least_ratio_percent;
    } expected[SCENE_COUNT] = {
        [SCENE_DISPARITY] = {DW_LAYOUT_DISPARITY, 800},
        [SCENE_HELD] = {DW_LAYOUT_DISPARITY, 800},
        [SCENE_METRIC] = {DW_LAYOUT_PALETTE, 800},
        [SCENE_HELD_METRIC] = {DW_LAYOUT_PALETTE, 800},
        [SCENE_DENSE] = {DW_LAYOUT_SURFACE, 220},
        [SCENE_STEREO] = {DW_LAYOUT_WIDE_PALETTE, 1100},
        [SCENE_STILL_STEREO] = {DW_LAYOUT_WIDE_PALETTE, 1100},
        [SCENE_WARPED] = {DW_LAYOUT_WIDE_PALETTE, 1300},
        [SCENE_RENDERED] = {DW_LAYOUT_WIDE_PALETTE, 4000},
        [SCENE_DEPTH_NOISE] = {DW_LAYOUT_STORED, 99},
        [SCENE_BAYER] = {DW_LAYOUT_PLANES, 130},
        [SCENE_GRAY] = {DW_LAYOUT_PLANES, 150},
        [SCENE_FREENECT] = {DW_LAYOUT_MOSAIC, 380},
        [SCENE_EDGE] = {DW_LAYOUT_MOSAIC, 380},
        [SCENE_WEIGHTED] = {DW_LAYOUT_MOSAIC, 380},
        [SCENE_RGB] = {DW_LAYOUT_PACKED, 170},
        [SCENE_HELD_RGB] = {DW_LAYOUT_PLANES, 350},
        [SCENE_SMOOTH_RGB] = {DW_LAYOUT_PACKED, 300},
        [SCENE_YUYV_IN_RGB] = {DW_LAYOUT_YUYV, 400},
        [SCENE_YUV_IN_RGB] = {DW_LAYOUT_YUV, 350},
        [SCENE_RGB_NOISE] = {DW_LAYOUT_STORED, 99},
        [SCENE_YUYV] = {DW_LAYOUT_PACKED, 300},
    };
    for (scene kind = 0; kind < SCENE_COUNT; kind++) {
        stream both = open_scene(kind, 100, 90);
        unsigned frames = expected[kind].layout == DW_LAYOUT_MOSAIC ? 8 : 4;
        for (unsigned frame = 0; frame < frames; frame++) {
            uint8_t mode = send_scene(&both, kind);
            CHECK(mode % 16 == expected[kind].layout);
            if (expected[kind].layout == DW_LAYOUT_MOSAIC)
                CHECK(mode / 16 == kind - SCENE_FREENECT + 4 * scene_shifts(frame));
            if (kind == SCENE_YUYV_IN_RGB)
                CHECK(mode / 16 == frame);
            if (kind == SCENE_HELD || kind == SCENE_HELD_METRIC)
                CHECK((mode / 16 > 0) == (frame > 0));
        }
        CHECK(100 * both.sender.image_size >=
              expected[kind].least_ratio_percent * both.sender.size);
        close_stream(&both);
    }
}

KERNEL_TEST(native_takes_any_size) {
    static const uint32_t sizes[][2] = {{1, 1},    {2, 2},   {1, 751},  {2, 250},
                                        {3, 251},  {7, 499}, {1100, 1}, {333, 3},
                                        {17, 126}, {9, 127}, {16, 190}};
    for (size_t i = 0; i < DW_COUNT(sizes); i++)
        for (scene kind = 0; kind < SCENE_COUNT; kind++) {
            stream both = open_scene(kind, sizes[i][0], sizes[i][1]);
            send_scene(&both, kind);
            send_scene(&both, kind);
            close_stream(&both);
        }
}

KERNEL_TEST(native_takes_any_hole_marker) {
    static const uint16_t holes[] = {0, 1, 767, 768, 2047, 65535};
    for (size_t i = 0; i < DW_COUNT(holes); i++)
        for (scene kind = SCENE_DISPARITY; kind <= SCENE_RENDERED; kind++) {
            dw_format format = scene_format(kind, 40, 60);
            format.hole = holes[i];
            stream both = open_stream(format, scene_is_steady(kind));
            for (unsigned frame = 0; frame < 2; frame++)
                CHECK(send_scene(&both, kind) != DW_LAYOUT_STORED);
            close_stream(&both);
        }
}

KERNEL_TEST(native_follows_a_change_of_scene) {
    static const scene ranges[][2] = {{SCENE_METRIC, SCENE_DEPTH_NOISE},
                                      {SCENE_DISPARITY, SCENE_DEPTH_NOISE},
                                      {SCENE_FREENECT, SCENE_RGB_NOISE}};
    uint64_t random = 1;
    for (size_t i = 0; i < DW_COUNT(ranges); i++) {
        /* A band's rows fill its lanes exactly, and a mosaic's need another group. */
        stream both = open_stream(scene_format(ranges[i][0], 12, 252), true);
        for (unsigned frame = 0; frame < 30; frame++)
            send_scene(&both,
                       ranges[i][0] + dw_random(&random) % (ranges[i][1] - ranges[i][0] + 1));
        close_stream(&both);
    }
}

/* Runs of four, with `distinct` values spread over all 16 bits. */
static uint8_t send_stripes(stream *both, unsigned distinct) {
    uint8_t *image = native_next_image(&both->sender);
    for (size_t i = 0; i < both->sender.image_size / 2; i++)
        dw_store16(image + 2 * i, 1 + i / 4 % distinct * 40503 % 65521);
    return send_image(both);
}

/* Disparity is tried as contours whatever it looks like. This hole marker makes it need a palette.
 */
static stream open_stripes(void) {
    return open_stream((dw_format){DW_PIXEL_DISPARITY, 128, 64}, false);
}

KERNEL_TEST(native_palette_grows_until_it_is_full) {
    stream both = open_stripes();
    static const unsigned growing[] = {1, 2, 5, 37, 70, 70, DW_PALETTE_MAX - 1, DW_PALETTE_MAX};
    for (size_t i = 0; i < DW_COUNT(growing); i++)
        CHECK(send_stripes(&both, growing[i]) == DW_LAYOUT_PALETTE);
    CHECK(dw_layout_is_surface(send_stripes(&both, DW_PALETTE_MAX + 1) % 16));
    CHECK(send_stripes(&both, 9) == DW_LAYOUT_PALETTE);
    close_stream(&both);
}

KERNEL_TEST(native_rests_from_a_palette_that_one_image_overfills) {
    stream both = open_stripes();
    CHECK(dw_layout_is_surface(send_stripes(&both, DW_PALETTE_MAX + 1) % 16));
    while (both.frames < 100 && send_stripes(&both, 9) != DW_LAYOUT_PALETTE)
        continue;
    CHECK(both.frames == 32);
    close_stream(&both);
}

KERNEL_TEST(native_corrects_bytes_that_are_far_apart) {
    static const scene kinds[] = {SCENE_FREENECT, SCENE_YUYV_IN_RGB};
    for (size_t i = 0; i < DW_COUNT(kinds); i++) {
        stream both = open_scene(kinds[i], 300, 240);
        uint8_t layout = send_scene(&both, kinds[i]);
        uint8_t *image = native_next_image(&both.sender);
        memset(image, 90, both.sender.image_size);
        image[65535] = image[both.sender.image_size - 1] = 218;
        CHECK(send_image(&both) % 16 == layout);
        close_stream(&both);
    }
}

KERNEL_TEST(native_rekey_lets_a_new_decoder_follow) {
    for (scene kind = 0; kind < SCENE_COUNT; kind++) {
        stream both = open_scene(kind, 24, 260), undisturbed = open_scene(kind, 24, 260);
        native_end late = native_open_decoder(both.sender.format);
        for (unsigned frame = 0; frame < 4; frame++) {
            send_scene(&both, kind);
            send_scene(&undisturbed, kind);
            CHECK(both.sender.size == undisturbed.sender.size);
            CHECK(memcmp(both.sender.packet, undisturbed.sender.packet, both.sender.size) == 0);
            CHECK(frame == 0 || native_pass(&both.sender, &late, false));

            native_end *giver = frame % 2 ? &both.receiver : &both.sender;
            CHECK(native_rekey(giver) && native_pass(giver, &late, true));
        }
        native_close(&late);
        close_stream(&both);
        close_stream(&undisturbed);
    }
}

/* Noise that appears a few rows at a time is cheap to follow, but has too many escapes for a key.
 */
KERNEL_TEST(native_rekey_carries_yuv_that_its_key_lacks) {
    enum { WIDTH = 32, HEIGHT = 64, STEP = 2 * WIDTH * 8 };
    static uint8_t yuyv[2 * WIDTH * HEIGHT];
    memset(yuyv, 128, sizeof yuyv);
    stream both = open_scene(SCENE_YUYV_IN_RGB, WIDTH, HEIGHT);
    native_end *sender = &both.sender, late = native_open_decoder(sender->format);
    unsigned carried = 0;
    for (size_t shown = 0; shown <= sizeof yuyv; shown += STEP) {
        for (size_t i = 0; i < shown; i++)
            yuyv[i] = 128 + (scene_noise(i, 0, 0) % 2 ? 1 : -1) * (i % 2 ? 32 : 45);
        dw_image_to_rgb(&(dw_image){.pixels = yuyv, .format = {DW_PIXEL_YUYV, WIDTH, HEIGHT}},
                        native_next_image(sender));
        CHECK(send_image(&both) == DW_LAYOUT_YUYV);
        CHECK(shown == 0 || native_pass(sender, &late, false));
        CHECK(native_rekey(sender) && native_pass(sender, &late, true));
        carried += sender->packet[FIRST_MODE] != DW_LAYOUT_YUYV;
    }
    CHECK(carried > 1);
    native_close(&late);
    close_stream(&both);
}

KERNEL_TEST(native_bytes_do_not_depend_on_threads) {
    static const scene kinds[] = {SCENE_WARPED, SCENE_HELD, SCENE_WEIGHTED, SCENE_YUYV_IN_RGB};
    for (unsigned threads = 2; threads <= 4; threads += 2)
        for (size_t i = 0; i < DW_COUNT(kinds); i++) {
            stream alone = open_scene(kinds[i], 12, 700);
            dw_codec_setup setup = {alone.sender.format, .steady = scene_is_steady(kinds[i])};
            CHECK(dw_workers_create(threads, &setup.workers, NULL) == DW_OK);
            stream shared = {native_open(setup)};
            setup.decoding = true;
            shared.receiver = native_open(setup);
            for (unsigned frame = 0; frame < 3; frame++) {
                send_scene(&alone, kinds[i]);
                send_scene(&shared, kinds[i]);
                CHECK(alone.sender.size == shared.sender.size);
                CHECK(memcmp(alone.sender.packet, shared.sender.packet, alone.sender.size) == 0);
            }
            close_stream(&alone);
            close_stream(&shared);
            dw_workers_destroy(setup.workers);
        }
}

KERNEL_TEST(native_treats_damage_alike_at_every_level) {
    uint64_t random = 2;
    for (scene kind = 0; kind < SCENE_COUNT; kind++) {
        stream both = open_scene(kind, 16, 100);
        send_scene(&both, kind);
        uint8_t *packet = both.sender.packet;
        for (unsigned trial = 0; trial < 20; trial++) {
            size_t at = dw_random(&random) % both.sender.size;
            CHECK(native_decode(&both.receiver, packet, at, true) == DW_ERROR_DATA);
            packet[at] ^= 1 << trial % 8;
            dw_status status = native_decode(&both.receiver, packet, both.sender.size, true);
            packet[at] ^= 1 << trial % 8;
            CHECK(status == DW_OK || status == DW_ERROR_DATA || status == DW_ERROR_UNSUPPORTED);
            CHECK_SAME_AS_SCALAR(&status, sizeof status);
            if (status == DW_OK)
                CHECK_SAME_AS_SCALAR(both.receiver.image, both.receiver.image_size);
        }
        CHECK(native_pass(&both.sender, &both.receiver, true));
        close_stream(&both);
    }
}

/* No encoder has chosen such weights yet, but their sums must wrap and not saturate. */
KERNEL_TEST(native_decodes_alike_with_any_weights) {
    static const scene kinds[] = {SCENE_GRAY, SCENE_HELD_RGB};
    uint64_t random = 4;
    for (size_t i = 0; i < DW_COUNT(kinds); i++) {
        stream both = open_scene(kinds[i], 30, 100);
        CHECK(send_scene(&both, kinds[i]) == DW_LAYOUT_PLANES);
        uint8_t *weights = both.sender.packet + FIRST_MODE + 1;
        for (unsigned trial = 0; trial < 8; trial++) {
            for (unsigned tap = 0; tap < DW_PHASES * (DW_MAX_TAPS - DW_GUIDE_TAPS); tap++)
                weights[tap] = trial < 2 ? INT8_MAX + trial : dw_random(&random);
            CHECK(native_decode(&both.receiver, both.sender.packet, both.sender.size, true) ==
                  DW_OK);
            CHECK_SAME_AS_SCALAR(both.receiver.image, both.receiver.image_size);
        }
        close_stream(&both);
    }
}

/* As when one channel of a render is twice as steep as another. Left at 0, the second weight would
 * put every prediction far out. */
KERNEL_TEST(native_weights_make_up_for_one_at_its_limit) {
    const dw_moments twice_the_first = {{{1e6, 1e6, 2e6}, {0, 1.001e6, 2e6}}};
    int8_t weights[2];
    dw_moments_solve(&twice_the_first, (dw_weight_model){.taps = 2, .unit = 64, .limit = 64},
                     weights);
    CHECK(weights[0] == 64 && weights[1] == 64);
}

/* The encoder divides with floats, so it meets every frequency here, with states of every size. */
KERNEL_TEST(native_coder_is_exact_at_any_cdfs) {
    enum { COUNT = 16 * DW_GROUP };
    static uint8_t tokens[COUNT], decoded[COUNT], bytes[8 * COUNT];
    uint64_t random = 3;
    for (unsigned least = DW_LEAST_BOUND; least <= 251; least++) {
        dw_cdfs cdfs;
        for (unsigned context = 0; context < DW_CONTEXTS; context++)
            for (unsigned i = DW_SYMBOLS - 1, bound = least; i-- > 0; bound++) {
                cdfs.bounds[i][context] = bound;
                bound += context % 2 ? dw_random(&random) % (256 - i - bound) : 0;
            }
        for (unsigned i = 0; i < COUNT; i++)
            tokens[i] = dw_random(&random) % 3 ? 0 : dw_random(&random) % (DW_TOKEN_HOLE + 1);

        dw_byte_writer writer = {bytes, bytes + sizeof bytes - DW_BUFFER_SLACK};
        dw_rans_encoder encoder;
        dw_rans_encoder_start(&encoder, &writer);
        DW_KERNELS(dw_list)->encode((dw_list){tokens, COUNT, 2}, &cdfs, &encoder);
        dw_rans_encoder_finish(&encoder);
        CHECK(!writer.full);
        CHECK_SAME_AS_SCALAR(bytes, writer.at - bytes);

        dw_byte_reader reader = {bytes, writer.at};
        dw_rans_decoder decoder;
        dw_rans_decoder_start(&decoder, &reader);
        DW_KERNELS(dw_list)->decode((dw_list){decoded, COUNT, 2}, &cdfs, &decoder);
        dw_rans_decoder_finish(&decoder);
        CHECK(!reader.failed && reader.at == reader.end && memcmp(tokens, decoded, COUNT) == 0);
    }
}
