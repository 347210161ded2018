/* Uses the codec by itself: packs a few depth images from memory, and unpacks them again.
 *
 *     cc compress.c $(pkg-config --cflags --libs depthwire) -o compress */
#include <depthwire.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 640, HEIGHT = 480 };

static uint16_t depth[HEIGHT][WIDTH];
static dw_error error;

static void check(dw_status status) {
    if (status != DW_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
}

/* A box that moves across a sloping floor. */
static void draw(int step) {
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            depth[y][x] = abs(x - 100 - 20 * step) < 50 && y > 200 ? 900 : 4000 - 5 * y;
}

int main(void) {
    dw_format format = {DW_PIXEL_METRIC, WIDTH, HEIGHT, .units_per_metre = 1000, .hole = 0};
    dw_packer *packer;
    dw_unpacker *unpacker;
    check(dw_packer_create(&format, NULL, NULL, 0, &packer, &error));
    check(dw_unpacker_create(0, &unpacker, &error));

    for (int step = 0; step < 3; step++) {
        draw(step);
        const void *bytes;
        size_t size;
        dw_image image;
        check(dw_pack(packer, depth, false, &bytes, &size, &error));
        check(dw_unpack(unpacker, bytes, size, &image, &error));
        printf("%zu bytes became %zu, and came back %s\n", sizeof depth, size,
               memcmp(image.pixels, depth, sizeof depth) == 0 ? "the same" : "changed");
        dw_image_release(&image);
    }
    dw_unpacker_destroy(unpacker);
    dw_packer_destroy(packer);
    return 0;
}
