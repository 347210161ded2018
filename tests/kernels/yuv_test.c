#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"
#include "common/codec/yuv_kernels.h"
#include "tests/kernels/check.h"

/* Of exactly this size, so that a sanitizer sees any overrun. */
static uint8_t *random_row(size_t size, uint64_t *random) {
    uint8_t *row = malloc(size);
    for (size_t i = 0; i < size; i++)
        row[i] = dw_random(random);
    return row;
}

KERNEL_TEST(yuv_rows_of_any_width_agree) {
    const dw_yuv_kernels *kernels = DW_KERNELS(dw_yuv);
    uint64_t random = 3;
    for (size_t width = 1; width < 200; width++) {
        size_t half = (width + 1) / 2;
        const size_t sizes[] = {3 * width, 3 * width, width, width, half, half, half, half};
        uint8_t *rows[DW_COUNT(sizes)];
        for (size_t i = 0; i < DW_COUNT(sizes); i++)
            rows[i] = random_row(sizes[i], &random);
        const uint8_t *const *inputs = (const uint8_t *const *)rows;
        kernels->to_rgb(rows[2], inputs + 4, inputs + 6, width, rows[0]);
        kernels->from_rgb(inputs, width, rows + 2, rows[4], rows[6]);
        for (size_t i = 0; i < DW_COUNT(sizes); i++) {
            CHECK_SAME_AS_SCALAR(rows[i], sizes[i]);
            free(rows[i]);
        }
    }
}

KERNEL_TEST(yuv_is_bt601_with_the_narrow_range) {
    enum { WIDTH = 80, AT = 40, CHROMA_AT = AT / 2 };
    const dw_yuv_kernels *kernels = DW_KERNELS(dw_yuv);
    for (unsigned color = 0; color < 16 * 16 * 16; color++) {
        const uint8_t pixel[] = {color % 16 * 17, color / 16 % 16 * 17, color / 256 * 17};
        uint8_t rgb[WIDTH * 3], y[WIDTH], u[WIDTH / 2], v[WIDTH / 2];
        for (size_t x = 0; x < WIDTH; x++)
            memcpy(rgb + 3 * x, pixel, 3);
        kernels->from_rgb((const uint8_t *[]){rgb, rgb}, WIDTH, (uint8_t *[]){y, y}, u, v);
        double luma = 0.299 * pixel[0] + 0.587 * pixel[1] + 0.114 * pixel[2];
        CHECK(fabs(y[AT] - (16 + luma * 219 / 255)) < 1);
        CHECK(fabs(u[CHROMA_AT] - (128 + (pixel[2] - luma) / 1.772 * 224 / 255)) < 1.1);
        CHECK(fabs(v[CHROMA_AT] - (128 + (pixel[0] - luma) / 1.402 * 224 / 255)) < 1.1);

        kernels->to_rgb(y, (const uint8_t *[]){u, u}, (const uint8_t *[]){v, v}, WIDTH, rgb);
        for (size_t channel = 0; channel < 3; channel++)
            CHECK(abs(rgb[3 * AT + channel] - pixel[channel]) <= 3);
    }
    for (int level = 0; level < 256; level++) {
        uint8_t gray = level, y;
        kernels->from_gray(&gray, 1, &y);
        kernels->to_gray(&y, 1, &gray);
        CHECK(y >= 16 && y <= 235 && abs(gray - level) <= 1);
    }
}
