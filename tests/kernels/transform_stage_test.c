/* The sending side of the dct, dwt and dither stages. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"
#include "common/filter/quantiser_kernels.h"
#include "common/image/image.h"
#include "tests/kernels/check.h"
#include "tests/kernels/stage_rig.h"

#define TOLERANCE 2

static const char *const stages[] = {
    "dct:quality=50",          "dct:quality=5:keep=6",         "dwt:threshold=9:levels=5",
    "dwt:wavelet=haar:drop=2", "dwt:wavelet=cdf97:quality=50", "dither",
    "dither:bits=3",
};

/* A box that moves before a sloping wall, with a shadow, a post behind it, noise and specks. */
static void draw_scene(stage_rig *rig, unsigned frame, uint64_t *seed) {
    const dw_format *format = &rig->format;
    unsigned channels = dw_pixel_channels(format->pixel);
    for (size_t i = 0; i < (size_t)format->width * format->height * channels; i++) {
        unsigned x = i / channels % format->width, y = i / channels / format->width;
        unsigned across = (x + 3 * frame) % 37, random = dw_random(seed) >> 40;
        bool box = across < 14 && y % 29 < 17, shadow = across >= 14 && across < 17 && y % 58 < 17;
        unsigned value = (box ? 600 : across == 35 ? 750 : 900 + x / 2 + y / 3) + random % 3;
        if (!dw_pixel_is_depth(format->pixel))
            rig->input[i] = value / 5 + i % channels * 20;
        else
            dw_store16(rig->input + 2 * i, shadow || random % 50 == 0 ? format->hole : value);
    }
}

static void draw_noise(stage_rig *rig, uint64_t *seed) {
    for (size_t i = 0; i < rig->size; i++)
        rig->input[i] = dw_random(seed);
}

static bool is_within_tolerance(const dw_format *format, double was, double is) {
    double step =
        format->pixel == DW_PIXEL_METRIC ? 0.0029 * was * was / format->units_per_metre : 1;
    return fabs(is - was) <= TOLERANCE * fmax(step, 1) + 0.51;
}

static bool is_in_own_tile(const stage_rig *rig, size_t at, unsigned value) {
    size_t width = rig->format.width, left = at % width / 4 * 4, top = at / width / 4 * 4;
    for (size_t y = top; y < DW_MIN(top + 4, rig->format.height); y++)
        for (size_t x = left; x < DW_MIN(left + 4, width); x++)
            if (dw_load16(rig->input + 2 * (y * width + x)) == value)
                return true;
    return false;
}

static void check_depth_promises(const stage_rig *rig) {
    bool dither = strcmp(rig->type->syntax.name, "dither") == 0;
    for (size_t at = 0; at < rig->size / 2; at++) {
        unsigned was = dw_load16(rig->input + 2 * at), is = dw_load16(rig->output + 2 * at);
        CHECK((was == rig->format.hole) == (is == rig->format.hole));
        CHECK(is_within_tolerance(&rig->format, was, is) ||
              (dither && is_in_own_tile(rig, at, is)));
    }
}

/* The two runs also differ in the stale bytes that they find. */
static void check_sequence(const char *stage, const dw_format *format) {
    stage_rig alone = stage_rig_open(stage, format, 1), shared = stage_rig_open(stage, format, 3);
    uint64_t seed = format->width;
    for (unsigned frame = 0; frame < 4; frame++) {
        if (frame == 2)
            draw_noise(&alone, &seed);
        else
            draw_scene(&alone, frame, &seed);
        memcpy(shared.input, alone.input, alone.size);
        stage_rig_run(&alone, 0);
        stage_rig_run(&shared, 0xa7);
        CHECK(memcmp(alone.carried, shared.carried, alone.carried_size) == 0);
        CHECK(memcmp(alone.output, shared.output, alone.size) == 0);
        CHECK_SAME_AS_SCALAR(alone.carried, alone.carried_size);
        if (dw_pixel_is_depth(format->pixel))
            check_depth_promises(&alone);
    }
    stage_rig_close(&alone);
    stage_rig_close(&shared);
}

KERNEL_TEST(transform_stages_keep_depth_sound_on_any_threads) {
    static const uint32_t sizes[][2] = {{1, 1}, {3, 70}, {129, 2}, {74, 134}};
    for (size_t size = 0; size < DW_COUNT(sizes); size++) {
        for (unsigned kind = 0; kind < STAGE_RIG_KINDS; kind++) {
            dw_format format = stage_rig_format(kind, sizes[size][0], sizes[size][1]);
            for (size_t i = 0; i < DW_COUNT(stages); i++)
                check_sequence(stages[i], &format);
        }
    }
}

KERNEL_TEST(dither_has_more_bits_for_depth) {
    for (unsigned kind = 3; kind < STAGE_RIG_KINDS; kind++) {
        dw_format format = stage_rig_format(kind, 70, 70);
        check_sequence("dither:bits=8", &format);
        check_sequence("dither:bits=15", &format);
    }
}

KERNEL_TEST(two_levels_cover_a_slope_of_four_tolerances) {
    dw_format format = stage_rig_format(3, 4, 4);
    stage_rig rig = stage_rig_open("dither", &format, 1);
    for (size_t at = 0; at < 16; at++)
        dw_store16(rig.input + 2 * at, 700 + at % (4 * TOLERANCE + 2));
    stage_rig_run(&rig, 0);
    for (size_t at = 0; at < 16; at++)
        CHECK(abs(dw_load16(rig.input + 2 * at) - dw_load16(rig.output + 2 * at)) <= TOLERANCE);
    stage_rig_close(&rig);
}

KERNEL_TEST(fine_transforms_come_close_to_any_colour) {
    static const char *const fine[] = {"dct", "dwt:wavelet=haar", "dwt", "dwt:wavelet=cdf97"};
    uint64_t seed = 3;
    for (unsigned i = 0; i < 3 * DW_COUNT(fine); i++) {
        dw_format format = stage_rig_format(i % 3, 138, 22);
        stage_rig rig = stage_rig_open(fine[i / 3], &format, 1);
        draw_noise(&rig, &seed);
        stage_rig_run(&rig, 0);
        for (size_t at = 0; at < rig.size; at++)
            CHECK(abs(rig.input[at] - rig.output[at]) <= 3);
        stage_rig_close(&rig);
    }
}

KERNEL_TEST(transforms_hold_their_words_through_faint_noise) {
    uint64_t seed = 5;
    for (int i = 0; i < 2; i++) {
        dw_format format = stage_rig_format(1, 96, 64);
        stage_rig rig = stage_rig_open(i ? "dct:quality=50" : "dwt:quality=50", &format, 1);
        for (int frame = 0; frame < 4; frame++) {
            draw_scene(&rig, 0, &seed);
            stage_rig_run(&rig, 0);
        }
        CHECK(memcmp(rig.carried, rig.previous, rig.carried_size) == 0);
        stage_rig_close(&rig);
    }
}

/* What lies past a row of a wavelet's band is lifted again and again, and can become anything. */
KERNEL_TEST(the_quantiser_ignores_what_follows_its_values) {
    float values[32] = {5};
    for (size_t i = 1; i < DW_COUNT(values); i++)
        values[i] = NAN;
    uint16_t word = 0;
    DW_KERNELS(dw_quantiser)->quantise((dw_quantiser){1, 0.5F}, values, NULL, &word, 1, 0);
    CHECK(word == 10);
}

/* One channel of `samples`, in place, as in common/transform/diffusion.h. */
static void dither_serially(uint8_t *samples, int width, int height, int channels, int bits) {
    int top = (1 << bits) - 1, stride = width + 2;
    int *errors = calloc((size_t)stride * (height + 1), sizeof *errors);
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            int *error = errors + (y + 1) * stride + x + 1, *above = error - stride;
            uint8_t *sample = samples + (y * width + x) * channels;
            int wanted =
                8 * *sample + ((7 * error[-1] + 3 * above[1] + 5 * above[0] + above[-1] + 8) >> 4);
            int level = (DW_CLAMP((wanted + 4) >> 3, 0, 255) * top + 127) / 255;
            *sample = (level * 255 + top / 2) / top;
            *error = wanted - 8 * *sample;
        }
    }
    free(errors);
}

KERNEL_TEST(the_wavefront_equals_a_serial_loop) {
    static const uint32_t sizes[][2] = {{1, 1}, {1, 200}, {300, 1}, {18, 130}, {414, 196}};
    uint64_t seed = 11;
    for (unsigned i = 0; i < 7 * DW_COUNT(sizes) * 3; i++) {
        int bits = 1 + i % 7;
        const uint32_t *size = sizes[i / 7 % DW_COUNT(sizes)];
        dw_format format = stage_rig_format(i / 7 / DW_COUNT(sizes), size[0], size[1]);
        char stage[] = "dither:bits=?";
        stage[sizeof stage - 2] = '0' + bits;
        stage_rig rig = stage_rig_open(stage, &format, 1 + i % 4);
        draw_noise(&rig, &seed);
        /* Runs of black and white beside the noise bring out the largest errors. */
        for (size_t at = 0; at + 40 < rig.size; at += 97)
            memset(rig.input + at, at % 2 ? 255 : 0, 40);
        stage_rig_run(&rig, 0);

        bool mosaic = format.pixel == DW_PIXEL_BAYER && size[0] % 2 == 0 && size[1] % 2 == 0;
        int channels = mosaic ? 2 : (int)dw_pixel_channels(format.pixel);
        for (int channel = 0; channel < channels; channel++)
            dither_serially(rig.input + channel, size[0], size[1] >> mosaic, channels, bits);
        CHECK(memcmp(rig.input, rig.output, rig.size) == 0);
        stage_rig_close(&rig);
    }
}
