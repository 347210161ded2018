#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"
#include "common/image/demosaic.h"
#include "tests/kernels/check.h"

KERNEL_TEST(demosaic_rounds_down_and_mirrors_at_the_edges) {
    const uint8_t bayer[3][4] = {{10, 21, 33, 44}, {55, 67, 72, 89}, {91, 104, 119, 255}};
    const uint8_t expected[2][4][3] = {{{21, 10, 55}, {21, 44, 63}, {32, 33, 72}, {44, 61, 72}},
                                       {{62, 58, 55}, {62, 67, 63}, {105, 77, 72}, {149, 89, 72}}};
    uint8_t rgb[2][4][3];
    dw_demosaic_rows(bayer[0], 4, 3, 0, 2, rgb[0][0]);
    CHECK(memcmp(rgb, expected, sizeof rgb) == 0);
}

/* Blocks have their exact size, so that a sanitizer sees any overrun. */
static void check_size(uint32_t width, uint32_t height, uint64_t *seed) {
    size_t count = (size_t)width * height;
    uint8_t *bayer = malloc(count), *back = malloc(count), *rgb = malloc(3 * count);
    for (size_t i = 0; i < count; i++)
        bayer[i] = dw_random(seed);

    uint32_t split = height / 2;
    dw_demosaic_rows(bayer, width, height, 0, split, rgb);
    dw_demosaic_rows(bayer, width, height, split, height - split, rgb + 3 * split * width);
    CHECK_SAME_AS_SCALAR(rgb, 3 * count);
    dw_mosaic_rows(rgb, width, 0, split, back);
    dw_mosaic_rows(rgb, width, split, height - split, back + split * width);
    CHECK(memcmp(back, bayer, count) == 0);

    dw_image_to_rgb(&(dw_image){bayer, {DW_PIXEL_GRAY, width, height}}, rgb);
    for (size_t i = 0; i < 3 * count; i++)
        CHECK(rgb[i] == bayer[i / 3]);
    free(bayer);
    free(back);
    free(rgb);
}

KERNEL_TEST(demosaic_keeps_the_mosaic_at_any_size) {
    uint64_t seed = 1;
    for (uint32_t width = 1; width <= 200; width++)
        check_size(width, 1 + width % 7, &seed);
    check_size(640, 480, &seed);
}
