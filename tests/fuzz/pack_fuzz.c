/* The input is a run of packs, each after its size in four bytes. Their checksums are made right.
 */
#include "proto/message.h"
#include "tests/fuzz/fuzz.h"

enum { KEY_AT = 3, FOLLOWS_AT = 4, WIDTH_AT = 5, HEIGHT_AT = 9, SHORTEST = 13 };

#define SIDE 12
#define MAX_FUZZED_SIDE 128

static void seed_packs(dw_pixel pixel, const char *codec) {
    dw_packer *packer;
    dw_format format = {pixel, SIDE, SIDE, 1000};
    require(dw_packer_create(&format, NULL, codec, 1, &packer, NULL) == DW_OK);
    uint8_t pixels[3 * SIDE * SIDE], run[4 * sizeof pixels], *end = run;
    for (unsigned frame = 0; frame < 2; frame++) {
        for (unsigned i = 0; i < sizeof pixels; i++)
            pixels[i] = i % 2 ? 2 : (i + frame) / 16;
        const void *bytes;
        size_t size;
        require(dw_pack(packer, pixels, false, &bytes, &size, NULL) == DW_OK);
        dw_store32(end, size);
        end = mempcpy(end + sizeof(uint32_t), bytes, size);
    }
    seed(run, end - run);
    dw_packer_destroy(packer);
}

void make_seeds(void) {
    static const char *const codecs[] = {"native", "none", "rle", "lz4", "zlib"};
    for (dw_pixel pixel = DW_PIXEL_DISPARITY; pixel <= DW_PIXEL_YUYV; pixel++)
        for (size_t i = 0; i < DW_COUNT(codecs); i++)
            seed_packs(pixel, codecs[i]);
    seed_file("tests/data/version1.packs", 4096);
}

static bool is_large(const uint8_t *pack) {
    uint32_t side = DW_MAX(dw_load32(pack + WIDTH_AT), dw_load32(pack + HEIGHT_AT));
    return pack[KEY_AT] && side > MAX_FUZZED_SIDE && side <= DW_MAX_SIDE;
}

static void unpack(dw_unpacker *unpacker, const uint8_t *data, size_t size, uint32_t *checksum) {
    uint8_t *pack = memcpy(malloc(size), data, size);
    if (size >= SHORTEST) {
        if (!pack[KEY_AT])
            dw_store32(pack + FOLLOWS_AT, *checksum);
        *checksum = dw_crc32(0, pack, size - sizeof *checksum);
        dw_store32(pack + size - sizeof *checksum, *checksum);
    }
    dw_image image = {0};
    dw_error error;
    if (size < SHORTEST || !is_large(pack))
        require((dw_unpack(unpacker, pack, size, &image, &error) == DW_OK) == !!image.pixels);
    dw_image_release(&image);
    free(pack);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dw_unpacker *unpacker;
    uint32_t checksum = 0;
    require(dw_unpacker_create(1, &unpacker, NULL) == DW_OK);
    for (size_t at = sizeof(uint32_t); at < size;) {
        size_t length = DW_MIN(dw_load32(data + at - sizeof(uint32_t)), size - at);
        unpack(unpacker, data + at, length, &checksum);
        at += length + sizeof(uint32_t);
    }
    dw_unpacker_destroy(unpacker);
    return 0;
}
