#include <stdlib.h>

#include "common/base/text.h"
#include "common/base/util.h"
#include "common/filter/chain.h"
#include "common/image/image.h"
#include "tests/kernels/check.h"

/* The filter's second output, for an image of `held` and then one of `input`. */
static dw_image second_output(const char *text, const dw_image *held, const dw_image *input) {
    dw_chain *chain;
    dw_image output;
    CHECK(dw_chain_create(text, &held->format, false, NULL, &chain, NULL) == DW_OK);
    CHECK(dw_chain_run(chain, held, &output, NULL) == DW_OK);
    dw_image_release(&output);
    CHECK(dw_chain_run(chain, input, &output, NULL) == DW_OK);
    dw_chain_destroy(chain);
    return output;
}

/* The radius in the format's units at this value, in exact integers. */
static int64_t band(const dw_format *format, int64_t radius, int64_t value) {
    if (format->pixel != DW_PIXEL_METRIC)
        return radius;
    int64_t divisor = INT64_C(10000) * format->units_per_metre;
    int64_t cap = DW_MIN(radius * value / 100, 16383);
    return DW_MAX(radius, DW_MIN(DW_DIVIDE_UP(radius * 29 * value * value, divisor), cap));
}

static bool is_hole(const dw_format *format, int64_t value) {
    bool usual = format->pixel == DW_PIXEL_METRIC && (value == 0 || value == UINT16_MAX);
    return usual || value == format->hole;
}

/* Every 16-bit input meets a held value that lies `beyond` the edge of its band, on either side. */
static void check_every_depth(const dw_format *format, int radius, int beyond) {
    dw_pool *pool = dw_pool_create();
    dw_image first, second;
    uint16_t *held = dw_image_take(&first, pool, format);
    uint16_t *input = dw_image_take(&second, pool, format);
    for (int i = 0; i < 1 << 17; i++) {
        input[i] = i / 2;
        int64_t distance = band(format, radius, input[i]) + beyond;
        held[i] = DW_CLAMP(input[i] + (i % 2 ? distance : -distance), 0, UINT16_MAX);
    }
    char text[64] = "";
    dw_text_append(text, sizeof text, "median:radius=%d", radius);
    dw_image output = second_output(text, &first, &second);
    const uint16_t *result = output.pixels;

    int missed = 0;
    for (int i = 0; i < 1 << 17; i++) {
        bool may_hold = abs(held[i] - input[i]) <= band(format, radius, input[i]) &&
                        !is_hole(format, held[i]) && !is_hole(format, input[i]);
        CHECK(result[i] == input[i] || (may_hold && result[i] == held[i]));
        missed += may_hold && result[i] != held[i];
    }
    /* Floats may narrow a band that is a hair above a whole number. */
    CHECK(missed <= (format->pixel == DW_PIXEL_METRIC ? 1000 : 0));
    CHECK_SAME_AS_SCALAR(result, dw_format_size(format));
    dw_image_release(&output);
    dw_image_release(&first);
    dw_image_release(&second);
    dw_pool_destroy(pool);
}

KERNEL_TEST(median_holds_depth_to_the_edge_of_its_band_and_no_further) {
    const struct {
        dw_format format;
        int radius;
    } cases[] = {
        {{DW_PIXEL_DISPARITY, 512, 256, 0, 2047}, 3},  {{DW_PIXEL_METRIC, 512, 256, 1000, 0}, 1},
        {{DW_PIXEL_METRIC, 512, 256, 5000, 65535}, 3}, {{DW_PIXEL_METRIC, 512, 256, 1, 900}, 255},
        {{DW_PIXEL_METRIC, 512, 256, 1000000, 0}, 2},
    };
    for (size_t i = 0; i < DW_COUNT(cases); i++)
        for (int beyond = 0; beyond < 2; beyond++)
            check_every_depth(&cases[i].format, cases[i].radius, beyond);
}

/* Byte i is held at i / 256 and then meets i % 256. */
static dw_image every_pair_of_bytes(const char *text) {
    const dw_format format = {DW_PIXEL_RGB, 147, 149};
    dw_pool *pool = dw_pool_create();
    dw_image first, second;
    uint8_t *held = dw_image_take(&first, pool, &format);
    uint8_t *input = dw_image_take(&second, pool, &format);
    for (size_t i = 0; i < dw_format_size(&format); i++)
        held[i] = i / 256, input[i] = i % 256;
    dw_image output = second_output(text, &first, &second);
    CHECK_SAME_AS_SCALAR(output.pixels, dw_format_size(&format));
    dw_image_release(&first);
    dw_image_release(&second);
    dw_pool_destroy(pool);
    return output;
}

KERNEL_TEST(median_holds_each_colour_channel_within_the_radius) {
    dw_image output = every_pair_of_bytes("median:radius=7");
    for (int i = 0; i < 1 << 16; i++)
        CHECK(((const uint8_t *)output.pixels)[i] ==
              (abs(i / 256 - i % 256) <= 7 ? i / 256 : i % 256));
    dw_image_release(&output);
}

KERNEL_TEST(median_noise_lets_its_share_through) {
    dw_image output = every_pair_of_bytes("median:radius=255:noise=25");
    int through = 0;
    for (int i = 0; i < 1 << 16; i++) {
        uint8_t value = ((const uint8_t *)output.pixels)[i];
        CHECK(value == i / 256 || value == i % 256);
        through += value != i / 256;
    }
    CHECK(abs(through - (1 << 14)) < 500);
    dw_image_release(&output);
}
