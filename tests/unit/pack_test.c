#include <criterion/criterion.h>
#include <string.h>

#include "common/base/util.h"
#include "proto/message.h"

#define WIDTH 41
#define HEIGHT 23

typedef struct pack {
    size_t size;
    uint8_t bytes[8 * WIDTH * HEIGHT + 4096];
} pack;

static const dw_format depth = {DW_PIXEL_METRIC, WIDTH, HEIGHT, 1000, 0};
static dw_packer *packer;
static dw_unpacker *unpacker;

static void set_up(void) {
    cr_assert_eq(dw_packer_create(&depth, NULL, NULL, 1, &packer, NULL), DW_OK);
    cr_assert_eq(dw_unpacker_create(1, &unpacker, NULL), DW_OK);
}

static void tear_down(void) {
    dw_packer_destroy(packer);
    dw_unpacker_destroy(unpacker);
}

TestSuite(pack, .init = set_up, .fini = tear_down);

/* Enough noise for any format, at an odd address. */
static const uint8_t *noise(uint64_t seed) {
    static uint8_t bytes[1 + 3 * WIDTH * HEIGHT];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = dw_random(&seed);
    return bytes + 1;
}

static pack pack_noise(dw_packer *with, uint64_t seed, bool key) {
    pack made;
    const void *bytes;
    cr_assert_eq(dw_pack(with, noise(seed), key, &bytes, &made.size, NULL), DW_OK);
    cr_assert_leq(made.size, sizeof made.bytes);
    memcpy(made.bytes, bytes, made.size);
    return made;
}

static void expect_noise(const pack *packed, const dw_format *format, uint64_t seed) {
    dw_image image;
    dw_error error;
    cr_assert_eq(dw_unpack(unpacker, packed->bytes, packed->size, &image, &error), DW_OK, "%s",
                 error.message);
    cr_assert(image.format.pixel == format->pixel && image.format.hole == format->hole);
    cr_assert_arr_eq(image.pixels, noise(seed), dw_format_size(format));
    dw_image_release(&image);
}

static void expect_refusal(const pack *packed, size_t size, dw_status status) {
    dw_image image;
    cr_assert_eq(dw_unpack(unpacker, packed->bytes, size, &image, NULL), status);
    cr_assert_null(image.pixels);
}

Test(pack, one_unpacker_follows_every_format_and_exact_codec) {
    static const char *const codecs[] = {"native", "none", "rle", "lz4", "zlib"};
    for (dw_pixel pixel = DW_PIXEL_DISPARITY; pixel <= DW_PIXEL_GRAY; pixel++) {
        dw_format format = {pixel, WIDTH, HEIGHT, pixel == DW_PIXEL_METRIC ? 5000 : 0,
                            pixel == DW_PIXEL_DISPARITY ? 2047 : 0};
        for (size_t i = 0; i < DW_COUNT(codecs); i++) {
            dw_packer *other;
            cr_assert_eq(dw_packer_create(&format, "none", codecs[i], 2, &other, NULL), DW_OK);
            for (uint64_t seed = 0; seed < 3; seed++) {
                pack packed = pack_noise(other, seed, false);
                expect_noise(&packed, &format, seed);
            }
            dw_packer_destroy(other);
        }
    }
}

Test(pack, an_image_needs_the_very_one_before_it) {
    pack packs[4];
    for (uint64_t i = 0; i < DW_COUNT(packs); i++)
        packs[i] = pack_noise(packer, i, i == 3);
    expect_refusal(&packs[1], packs[1].size, DW_ERROR_DATA);
    expect_noise(&packs[0], &depth, 0);
    expect_refusal(&packs[2], packs[2].size, DW_ERROR_DATA);
    expect_noise(&packs[1], &depth, 1);
    expect_refusal(&packs[1], packs[1].size, DW_ERROR_DATA);
    expect_noise(&packs[3], &depth, 3);

    /* The right place in the order, but of another run. */
    expect_refusal(&packs[1], packs[1].size, DW_ERROR_DATA);
}

Test(pack, any_damage_is_refused_and_harms_nothing) {
    pack first = pack_noise(packer, 0, false), second = pack_noise(packer, 1, false);
    expect_noise(&first, &depth, 0);
    for (size_t i = 0; i < second.size; i++) {
        expect_refusal(&second, i, DW_ERROR_DATA);
        second.bytes[i] ^= 1 << i % 8;
        expect_refusal(&second, second.size, DW_ERROR_DATA);
        second.bytes[i] ^= 1 << i % 8;
    }
    expect_noise(&second, &depth, 1);
}

Test(pack, a_later_version_asks_for_an_update) {
    pack packed = pack_noise(packer, 0, false);
    packed.bytes[2]++;
    dw_store32(packed.bytes + packed.size - 4, dw_crc32(0, packed.bytes, packed.size - 4));
    expect_refusal(&packed, packed.size, DW_ERROR_UNSUPPORTED);
}

Test(pack, wrong_settings_are_refused) {
    dw_packer *none;
    dw_format huge = {DW_PIXEL_RGB, DW_MAX_SIDE + 1, 1};
    cr_assert_eq(dw_packer_create(&depth, NULL, "zip", 1, &none, NULL), DW_ERROR_USAGE);
    cr_assert_eq(dw_packer_create(&depth, "blur", NULL, 1, &none, NULL), DW_ERROR_USAGE);
    cr_assert_eq(dw_packer_create(&huge, NULL, NULL, 1, &none, NULL), DW_ERROR_LIMIT);
    cr_assert_null(none);
}
