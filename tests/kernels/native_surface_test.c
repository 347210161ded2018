/* The native codec's gradient layer, its wide palette, and how packets are cut into bands. */
#include "common/codec/native/bands.h"
#include "tests/kernels/check.h"
#include "tests/kernels/native_rig.h"
#include "tests/kernels/native_scenes.h"

enum { EXTRA_BANDS = 3, FIRST_MODE = 4 }; /* places in a packet */

static native_end open_sender(uint32_t width, uint32_t height) {
    return native_open((dw_codec_setup){scene_format(SCENE_STEREO, width, height)});
}

static uint8_t send(native_end *sender, native_end *receiver, bool key) {
    CHECK(native_encode(sender, key));
    CHECK_SAME_AS_SCALAR(sender->packet, sender->size);
    CHECK(native_pass(sender, receiver, key));
    return sender->packet[FIRST_MODE];
}

KERNEL_TEST(surface_mode_follows_the_scene) {
    static const struct {
        scene kind;
        dw_gradient_mode mode;
    } cases[] = {{SCENE_STEREO, DW_GRADIENT_PLAIN},
                 {SCENE_WARPED, DW_GRADIENT_WARPED},
                 {SCENE_RENDERED, DW_GRADIENT_RENDERED},
                 {SCENE_STILL_STEREO, DW_GRADIENT_STEADY}};
    native_end sender = open_sender(230, 70), receiver = native_open_decoder(sender.format);
    for (unsigned frame = 0; frame < 2 * DW_COUNT(cases); frame++) {
        scene_draw(cases[frame / 2].kind, &sender.format, frame, native_next_image(&sender));
        uint8_t mode = send(&sender, &receiver, frame == 0);
        CHECK(dw_layout_is_surface(mode % 16));
        CHECK(frame % 2 == 0 || mode / 16 == cases[frame / 2].mode);
    }
    native_close(&sender);
    native_close(&receiver);
}

/* Holes that empty the upper half of a column, the lower one, or both, in every mode. */
KERNEL_TEST(surface_skips_wide_holes) {
    static const scene kinds[] = {SCENE_STEREO, SCENE_WARPED, SCENE_STILL_STEREO};
    native_end sender = open_sender(330, 70), receiver = native_open_decoder(sender.format);
    for (unsigned frame = 0; frame < 2 * DW_COUNT(kinds); frame++) {
        uint8_t *image = native_next_image(&sender);
        scene_draw(kinds[frame / 2], &sender.format, frame, image);
        for (size_t y = 0; y < sender.format.height; y++)
            memset(image + 2 * (y * sender.format.width + 40 + frame), 0, 2 * (size_t)240);
        CHECK(dw_layout_is_surface(send(&sender, &receiver, frame == 0) % 16));
    }
    native_close(&sender);
    native_close(&receiver);
}

/* Every other value up to `most`, rising along the rows. */
static void draw_ramp(native_end *sender, uint32_t most) {
    uint8_t *image = native_next_image(sender);
    for (size_t i = 0; i < sender->image_size / 2; i++)
        dw_store16(image + 2 * i, 1 + 2 * ((i ^ scene_noise(i / 8, 0, 0) % 8) % (most / 2)));
}

KERNEL_TEST(wide_palette_grows_until_it_is_full) {
    native_end sender = open_sender(200, 200), receiver = native_open_decoder(sender.format);
    native_end late = native_open_decoder(sender.format);
    static const uint32_t growing[] = {4000, 4006, 4006, 9000, 2 * DW_WIDE_PALETTE_MAX};
    for (size_t i = 0; i < DW_COUNT(growing); i++) {
        draw_ramp(&sender, growing[i]);
        CHECK(send(&sender, &receiver, i == 0) % 16 == DW_LAYOUT_WIDE_PALETTE);
    }
    CHECK(native_rekey(&sender) && native_pass(&sender, &late, true));
    draw_ramp(&sender, 65536);
    CHECK(send(&sender, &receiver, false) % 16 == DW_LAYOUT_SURFACE);
    CHECK(native_pass(&sender, &late, false));
    native_close(&sender);
    native_close(&receiver);
    native_close(&late);
}

KERNEL_TEST(surface_weights_past_the_limit_are_damage) {
    native_end sender = open_sender(60, 64), receiver = native_open_decoder(sender.format);
    scene_draw(SCENE_DENSE, &sender.format, 0, sender.image);
    CHECK(send(&sender, &receiver, true) == DW_LAYOUT_SURFACE);
    CHECK(native_rekey(&sender));
    /* The state follows the band: its layout, the mask of sets, and then weights. */
    uint8_t *weight = sender.packet + FIRST_MODE + dw_load32(sender.packet) + 2;
    *weight = DW_GRADIENT_UNIT;
    CHECK(native_pass(&sender, &receiver, true));
    *weight = DW_GRADIENT_UNIT + 1;
    CHECK(native_decode(&receiver, sender.packet, sender.size, true) == DW_ERROR_DATA);
    native_close(&sender);
    native_close(&receiver);
}

KERNEL_TEST(a_key_packet_does_not_depend_on_earlier_images) {
    native_end used = open_sender(80, 64);
    for (scene kind = SCENE_METRIC; kind <= SCENE_DEPTH_NOISE; kind++) {
        native_end fresh = open_sender(80, 64);
        scene_draw(kind, &used.format, 0, native_next_image(&used));
        scene_draw(kind, &used.format, 0, fresh.image);
        CHECK(native_encode(&used, true) && native_encode(&fresh, true));
        CHECK(used.size == fresh.size && memcmp(used.packet, fresh.packet, used.size) == 0);
        scene_draw(kind, &used.format, 1, native_next_image(&used));
        CHECK(native_encode(&used, false));
        native_close(&fresh);
    }
    native_close(&used);
}

/* Three stored bands, as the first release cut an image of 720 rows. */
static void store_three_bands(native_end *sender) {
    const size_t size = sender->image_size / 3;
    uint8_t *at = sender->packet;
    for (size_t i = 0; i < 3; i++, at += FIRST_MODE + 1 + size) {
        dw_store32(at, 1 + size);
        at[FIRST_MODE] = DW_LAYOUT_STORED;
        memcpy(at + FIRST_MODE + 1, sender->image + i * size, size);
    }
    sender->size = at - sender->packet;
}

KERNEL_TEST(an_image_of_720_rows_has_four_bands_and_may_have_three) {
    native_end sender = open_sender(16, 720), receiver = native_open_decoder(sender.format);
    native_end late = native_open_decoder(sender.format);
    scene_draw(SCENE_STEREO, &sender.format, 0, sender.image);
    send(&sender, &receiver, true);
    CHECK(sender.packet[EXTRA_BANDS] == 1);
    store_three_bands(&sender);
    CHECK(native_decode(&receiver, sender.packet, sender.size, false) == DW_ERROR_DATA);
    CHECK(native_pass(&sender, &receiver, true));
    CHECK(native_rekey(&receiver) && receiver.packet[EXTRA_BANDS] == 0);
    CHECK(native_pass(&receiver, &late, true) && native_pass(&sender, &late, false));
    send(&sender, &receiver, true);
    native_close(&sender);
    native_close(&receiver);
    native_close(&late);
}

KERNEL_TEST(an_image_of_1080_rows_has_six_bands) {
    native_end sender = open_sender(8, 1080), receiver = native_open_decoder(sender.format);
    scene_draw(SCENE_STEREO, &sender.format, 0, sender.image);
    send(&sender, &receiver, true);
    CHECK(dw_fewest_bands(&sender.format) + sender.packet[EXTRA_BANDS] == 6);
    native_close(&sender);
    native_close(&receiver);
}

/* Disparity on a grid, as `within` leaves it; the grid then grows, and at last is broken. */
KERNEL_TEST(an_evenly_spaced_palette_is_exact) {
    native_end sender = native_open((dw_codec_setup){scene_format(SCENE_DISPARITY, 70, 40)});
    native_end receiver = native_open_decoder(sender.format);
    for (unsigned frame = 0; frame < 4; frame++) {
        uint16_t *image = (uint16_t *)native_next_image(&sender);
        scene_draw(SCENE_DISPARITY, &sender.format, frame, (uint8_t *)image);
        for (size_t i = 0; i < sender.image_size / 2; i++)
            image[i] -= image[i] == DW_HOLE_LEVEL ? 0 : image[i] % 3;
        image[100] = (uint16_t[]){DW_HOLE_LEVEL, 3, 2046, 601}[frame];
        CHECK(send(&sender, &receiver, frame == 0) % 16 == DW_LAYOUT_PALETTE);
    }
    native_close(&sender);
    native_close(&receiver);
}

KERNEL_TEST(a_newer_layout_asks_for_an_upgrade) {
    native_end receiver = native_open_decoder(scene_format(SCENE_STEREO, 4, 4));
    for (uint8_t layout = DW_LAYOUTS; layout < 16; layout++) {
        const uint8_t packet[6 + DW_BUFFER_SLACK] = {2, 0, 0, 0, layout, 99};
        dw_error error;
        CHECK(dw_codec_native.decode(receiver.state, packet, 6, NULL, receiver.image, &error) ==
              DW_ERROR_UNSUPPORTED);
        CHECK(strstr(error.message, "upgrade") && !strstr(error.message, "damaged"));
    }
    native_close(&receiver);
}

/* The worked packet of proto/native-codec.md. */
KERNEL_TEST(the_specifications_packet_decodes) {
    static const uint8_t head[] = {0x95, 0,  0, 0, 0x06, 4, 0, 3,    0x00, 1,    0,   6, 5, 4, 3,
                                   2,    0,  0, 0, 0,    0, 0, 0,    0,    0,    0,   0, 0, 0, 0,
                                   0,    1,  1, 2, 0,    0, 0, 0xcb, 0x03, 2,    0,   6, 5, 4, 3,
                                   2,    96, 6, 5, 4,    3, 2, 0xfe, 0xff, 0xff, 0xff};
    native_end file = native_open_decoder(scene_format(SCENE_STEREO, 4, 1));
    memcpy(file.packet, head, sizeof head);
    file.size = sizeof head;
    for (unsigned state = 0; state < DW_RANS_STATES; state++) {
        dw_store32(file.packet + file.size, state == 0 ? 3178713729 : 66112);
        file.size += state == 0 ? 4 : 3;
    }
    memcpy(file.image, (uint16_t[]){1000, 1001, 1002, 0}, file.image_size);
    native_end receiver = native_open_decoder(file.format);
    CHECK(native_pass(&file, &receiver, true));
    native_close(&receiver);
    native_close(&file);
}
