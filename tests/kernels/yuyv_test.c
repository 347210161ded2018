#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"
#include "common/codec/yuv_kernels.h"
#include "common/image/yuyv.h"
#include "tests/kernels/check.h"

/* Of exactly this size, so that a sanitizer sees any overrun. */
static uint8_t *random_bytes(size_t size, uint32_t seed) {
    uint8_t *bytes = malloc(size);
    for (size_t i = 0; i < size; i++) {
        seed = seed * 1664525 + 1013904223;
        bytes[i] = seed >> 24;
    }
    return bytes;
}

/* The digests are of what OpenCV 4.6, libyuv 1857, libswscale 6.7 and libjpeg-turbo 2.1 gave for
 * these bytes. librealsense's two are of its formulas, worked out with NumPy. */
KERNEL_TEST(yuyv_conversions_are_those_of_their_libraries) {
    enum { PIXELS = 256 * 64 };
    static const uint32_t expected[DW_YUV_RULE_COUNT] = {
        [DW_YUV_REALSENSE] = 0x1c0d5eae,     [DW_YUV_REALSENSE_X86] = 0x6c7cd896,
        [DW_YUV_OPENCV] = 0xf92e043b,        [DW_YUV_LIBYUV] = 0x2e0e80e3,
        [DW_YUV_FFMPEG_PACKED] = 0x8ef4693d, [DW_YUV_FFMPEG_PLANAR] = 0x950760d3,
        [DW_YUV_LIBJPEG] = 0x417d0fdc,
    };
    static uint8_t rgb[3 * PIXELS];
    uint8_t *yuyv = random_bytes(2 * (size_t)PIXELS, 1);
    for (dw_yuv_rule rule = 0; rule < DW_YUV_RULE_COUNT; rule++) {
        DW_KERNELS(dw_yuyv)->to_rgb((dw_yuv_conversion){rule}, yuyv, PIXELS, rgb);
        uint32_t digest = 0;
        for (size_t i = 0; i < sizeof rgb; i++)
            digest = digest * 31 + rgb[i];
        CHECK(digest == expected[rule]);
    }
    free(yuyv);
}

static size_t count_wrong_pairs(const uint8_t *a, const uint8_t *b, size_t pixels) {
    size_t wrong = 0;
    for (size_t x = 0; x < pixels; x += 2)
        wrong += memcmp(a + 3 * x, b + 3 * x, 6) != 0;
    return wrong;
}

KERNEL_TEST(yuyv_search_counts_its_misses_at_any_width) {
    const dw_yuyv_kernels *kernels = DW_KERNELS(dw_yuyv);
    for (size_t width = 2; width < 200; width += 2) {
        dw_yuv_conversion conversion = {width / 2 % DW_YUV_RULE_COUNT, width % 4};
        uint8_t *above = random_bytes(2 * width, width), *yuyv = random_bytes(2 * width, ~width);
        uint8_t *rgb = random_bytes(3 * width, width), *back = malloc(3 * width);
        if (width % 3)
            kernels->to_rgb(conversion, yuyv, width, rgb);
        size_t missed = kernels->from_rgb(conversion, rgb, width, width % 5 ? above : NULL, yuyv);
        CHECK_SAME_AS_SCALAR(yuyv, 2 * width);
        kernels->to_rgb(conversion, yuyv, width, back);
        CHECK(missed == count_wrong_pairs(rgb, back, width));
        free(above);
        free(yuyv);
        free(rgb);
        free(back);
    }
}

KERNEL_TEST(yuyv_comes_back_from_rgb_that_was_not_clamped) {
    enum { PIXELS = 4096 };
    static uint8_t rgb[3 * PIXELS], found[2 * PIXELS];
    const dw_yuyv_kernels *kernels = DW_KERNELS(dw_yuyv);
    uint8_t *yuyv = random_bytes(sizeof found, 2);
    for (size_t i = 0; i < sizeof found; i++)
        yuyv[i] = 92 + yuyv[i] % 70;
    for (dw_yuv_rule rule = 0; rule < DW_YUV_RULE_COUNT; rule++) {
        kernels->to_rgb((dw_yuv_conversion){rule}, yuyv, PIXELS, rgb);
        CHECK(kernels->from_rgb((dw_yuv_conversion){rule}, rgb, PIXELS, rgb, found) == 0);
        CHECK(memcmp(found, yuyv, sizeof found) == 0);
    }
    free(yuyv);
}

static bool is_near(uint8_t sample, double ideal) {
    return fabs(sample - DW_CLAMP(ideal, 0, 255)) < 0.85;
}

KERNEL_TEST(yuyv_becomes_planes_of_either_range) {
    const dw_yuv_kernels *kernels = DW_KERNELS(dw_yuv);
    for (size_t width = 2; width < 200; width += 2) {
        uint8_t *top = random_bytes(2 * width, width), *bottom = random_bytes(2 * width, ~width);
        uint8_t *planes = malloc(3 * width), *u = planes + 2 * width, *v = u + width / 2;
        for (int full = 0; full < 2; full++) {
            dw_yuv_rows *convert = full ? kernels->full_from_yuyv : kernels->from_yuyv;
            convert((const uint8_t *[]){top, bottom}, width, (uint8_t *[]){planes, planes + width},
                    u, v);
            CHECK_SAME_AS_SCALAR(planes, 3 * width);
            for (size_t x = 0; x < width; x++) {
                double luma = bottom[2 * x], chroma = (top[2 * x + 1] + bottom[2 * x + 1]) / 2.0;
                CHECK(is_near(planes[width + x], full ? (luma - 16) * 255 / 219 : luma));
                CHECK(is_near((x % 2 ? v : u)[x / 2],
                              full ? 128 + (chroma - 128) * 255 / 224 : chroma));
            }
        }
        free(top);
        free(bottom);
        free(planes);
    }
}
