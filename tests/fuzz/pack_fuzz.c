/* The input as it is; then as edits to good packs, whose checksums are put right again. */
#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"
#include "proto/message.h"

#define SIDE 12
#define SIZE_OFFSET 5 /* of a key's width and height */
#define MAX_FUZZED_SIDE 128

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void unpack(dw_unpacker *unpacker, const uint8_t *bytes, size_t size) {
    /* Larger frames only slow the search down. */
    if (size >= SIZE_OFFSET + 8 && bytes[3] == 1) {
        uint32_t side = DW_MAX(dw_load32(bytes + SIZE_OFFSET), dw_load32(bytes + SIZE_OFFSET + 4));
        if (side > MAX_FUZZED_SIDE && side <= DW_MAX_SIDE)
            return;
    }
    dw_image image;
    dw_error error;
    if ((dw_unpack(unpacker, bytes, size, &image, &error) == DW_OK) != (image.pixels != NULL))
        abort();
    dw_image_release(&image);
}

/* Each edit is three bytes: which pack, where in it, and what to flip. Place 0 cuts it short. */
static void edit_and_unpack(dw_unpacker *unpacker, unsigned index, const void *good, size_t size,
                            const uint8_t *edits, size_t count) {
    uint8_t *bytes = memcpy(malloc(size), good, size);
    for (; count >= 3; edits += 3, count -= 3) {
        if (edits[0] % 3 == index && edits[1] == 0)
            size = DW_CLAMP((size_t)edits[2], 4, size);
        else if (edits[0] % 3 == index)
            bytes[edits[1] % size] ^= edits[2];
    }
    dw_store32(bytes + size - 4, dw_crc32(0, bytes, size - 4));
    unpack(unpacker, bytes, size);
    free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const codecs[] = {"native", "none", "rle", "lz4", "zlib"};
    if (size < 2)
        return 0;
    dw_unpacker *unpacker;
    dw_packer *packer;
    dw_format format = {1 + data[0] % DW_PIXEL_GRAY, SIDE, SIDE, 1000};
    if (dw_unpacker_create(1, &unpacker, NULL) != DW_OK ||
        dw_packer_create(&format, NULL, codecs[data[1] % DW_COUNT(codecs)], 1, &packer, NULL) !=
            DW_OK)
        abort();
    unpack(unpacker, data, size);

    uint8_t pixels[3 * SIDE * SIDE];
    for (unsigned index = 0; index < 3; index++) {
        for (unsigned i = 0; i < sizeof pixels; i++)
            pixels[i] = i % 2 ? 2 : (i + index) / 16;
        const void *bytes;
        size_t length;
        if (dw_pack(packer, pixels, index == 2, &bytes, &length, NULL) != DW_OK)
            abort();
        edit_and_unpack(unpacker, index, bytes, length, data + 2, size - 2);
    }
    dw_packer_destroy(packer);
    dw_unpacker_destroy(unpacker);
    return 0;
}
