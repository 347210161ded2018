/* The promises of `within`, on made-up scenes. Bounds are worked out here in exact integers. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"
#include "common/filter/chain.h"
#include "common/geometry/kinect.h"
#include "common/image/image.h"
#include "tests/kernels/check.h"

#define RAW(width, height) ((dw_format){DW_PIXEL_DISPARITY, width, height, 0, DW_DISPARITY_HOLE})
#define METRIC(width, height, units, hole)                                                         \
    ((dw_format){DW_PIXEL_METRIC, width, height, units, hole})

typedef struct bound {
    const char *filter;
    int64_t steps, micrometres, per_mille;
} bound;

static const bound LIVE = {"within:steps=1", .steps = 1}, THIN = {"within:steps=3", .steps = 3};

typedef struct rig {
    dw_format format;
    bound bound;
    dw_chain *chain;
    dw_pool *pool;
    dw_image input, output, last_output;
    uint16_t *in;
    const uint16_t *out;
    size_t pixels;
    uint64_t random;
} rig;

static rig open_rig(dw_format format, bound limit, dw_workers *workers) {
    rig made = {format, limit, .pool = dw_pool_create(), .pixels = dw_format_size(&format) / 2};
    CHECK(dw_chain_create(limit.filter, &format, false, workers, &made.chain, NULL) == DW_OK);
    made.in = dw_image_take(&made.input, made.pool, &format);
    return made;
}

static void close_rig(rig *test) {
    dw_image_release(&test->input);
    dw_image_release(&test->output);
    dw_image_release(&test->last_output);
    dw_chain_destroy(test->chain);
    dw_pool_destroy(test->pool);
}

static void run(rig *test) {
    dw_image_release(&test->last_output);
    test->last_output = test->output;
    CHECK(dw_chain_run(test->chain, &test->input, &test->output, NULL) == DW_OK);
    test->out = test->output.pixels;
}

static int64_t allowance(const rig *test, int64_t value) {
    const bound *limit = &test->bound;
    int64_t units = test->format.units_per_metre;
    if (test->format.pixel == DW_PIXEL_DISPARITY)
        return limit->steps;
    int64_t growing = DW_DIVIDE_UP(limit->steps * 29 * value * value, 10000 * units);
    int64_t steps = DW_MAX(limit->steps, DW_MIN(growing, limit->steps * value / 100));
    return steps + limit->micrometres * units / 1000000 + limit->per_mille * value / 1000;
}

static bool is_reading(const dw_format *format, unsigned value) {
    bool metric = format->pixel == DW_PIXEL_METRIC;
    return value != format->hole && (metric ? value > 0 && value < UINT16_MAX : value < 2047);
}

static void run_and_check(rig *test) {
    run(test);
    for (size_t i = 0; i < test->pixels; i++) {
        if (!is_reading(&test->format, test->in[i]))
            CHECK(test->out[i] == test->in[i]);
        else
            CHECK(is_reading(&test->format, test->out[i]) &&
                  abs(test->out[i] - test->in[i]) <= allowance(test, test->in[i]));
    }
    CHECK_SAME_AS_SCALAR(test->out, 2 * test->pixels);
}

/* A slope with noise of up to `noise` either way, and one hole in sixteen. */
static void draw_slope(rig *test, double start, double rise, double noise) {
    for (size_t i = 0; i < test->pixels; i++) {
        size_t x = i % test->format.width, y = i / test->format.width;
        uint64_t random = dw_random(&test->random);
        double error = noise * ((double)(random >> 48) / 32768 - 1);
        long value = lround(start + rise * ((double)x + 0.37 * (double)y) + error);
        test->in[i] = random % 16 ? (uint16_t)value : test->format.hole;
    }
}

/* The scene stands still, moves, jumps to values never seen, and stands still again. */
static void check_a_story(dw_format format, bound limit) {
    rig test = open_rig(format, limit, NULL);
    double start = format.pixel == DW_PIXEL_DISPARITY ? 700 : 1900;
    double reach = (double)allowance(&test, (int64_t)start);
    for (int frame = 0; frame < 44; frame++) {
        draw_slope(&test, start + 3 * reach * DW_CLAMP(frame - 1, 0, 4), reach / 5, reach);
        for (size_t i = 0; frame == 4 && i < test.pixels; i++)
            test.in[i] = (uint16_t)dw_random(&test.random);
        run_and_check(&test);
    }
    close_rig(&test);
}

KERNEL_TEST(within_keeps_its_bound_and_the_holes_at_any_size) {
    static const uint32_t sizes[][2] = {{1, 1}, {1, 70}, {70, 1}, {3, 3}, {37, 11}, {130, 35}};
    for (size_t i = 0; i < DW_COUNT(sizes); i++) {
        check_a_story(RAW(sizes[i][0], sizes[i][1]), i % 2 ? LIVE : THIN);
        check_a_story(METRIC(sizes[i][0], sizes[i][1], 1000, 0), i % 2 ? THIN : LIVE);
    }
}

/* Levels are fitted to a sparse scene, still and then moving, and every value follows each. */
static void check_every_value(dw_format format, bound limit) {
    rig test = open_rig(format, limit, NULL);
    for (size_t i = 0; i < test.pixels; i++)
        test.in[i] = 500 + i / 64 * 7;
    run_and_check(&test);
    for (size_t i = 0; i < test.pixels; i++)
        test.in[i] = i % 512 < 256 || format.pixel == DW_PIXEL_METRIC ? i : i % 2048;
    run_and_check(&test);
    for (size_t i = 0; i < test.pixels; i++)
        test.in[i] = (uint16_t)(i * 40503);
    run_and_check(&test);
    close_rig(&test);
}

KERNEL_TEST(within_keeps_its_bound_for_every_value_in_any_unit) {
    check_every_value(RAW(256, 256), (bound){"within:steps=255", .steps = 255});
    check_every_value(RAW(256, 256), (bound){"within:steps=15", .steps = 15});
    check_every_value(RAW(256, 256), LIVE);
    check_every_value(METRIC(256, 256, 1000, 0), LIVE);
    check_every_value(METRIC(256, 256, 5000, 65535), THIN);
    check_every_value(METRIC(256, 256, 1, 900), THIN);
    check_every_value(METRIC(256, 256, 4000, 507), (bound){"within:mm=2.6", .micrometres = 2600});
    check_every_value(METRIC(256, 256, 1000000, 0), (bound){"within:mm=70", .micrometres = 70000});
    check_every_value(METRIC(256, 256, 1000, 0), (bound){"within:percent=0.5", .per_mille = 5});
    check_every_value(METRIC(256, 256, 1000, 0), (bound){"within:percent=25", .per_mille = 250});
}

KERNEL_TEST(within_measures_raw_disparity_by_the_devices_own_calibration) {
    dw_calibration device = {.kinect = dw_kinect_nominal};
    device.kinect.const_shift = 180;
    rig test = open_rig(RAW(64, 32), (bound){"within:mm=20"}, NULL);
    dw_chain_calibrate(test.chain, &device);
    for (size_t i = 0; i < test.pixels; i++)
        test.in[i] = i;
    run(&test);
    int furthest = 0;
    for (unsigned i = 0; i < test.pixels; i++) {
        int distance = dw_kinect_millimetres(&device.kinect, i);
        CHECK(distance > 0 || test.out[i] == i);
        furthest =
            DW_MAX(furthest, abs(dw_kinect_millimetres(&device.kinect, test.out[i]) - distance));
    }
    CHECK(furthest > 15 && furthest <= 20);
    close_rig(&test);
}

/* As shares of the bound. */
typedef struct errors {
    double mean, rms;
    double changes; /* the share of readings that differ from the last output's, once settled */
} errors;

/* `speed` is in bounds a frame, and `noise` in bounds. */
static errors measure(dw_format format, bound limit, double speed, double noise) {
    enum { FRAMES = 32, SETTLED = 12 };
    rig test = open_rig(format, limit, NULL);
    double start = format.pixel == DW_PIXEL_DISPARITY ? 700 : 1900, readings = 0;
    double reach = (double)allowance(&test, (int64_t)start);
    errors sums = {0};
    for (int frame = 0; frame < FRAMES; frame++) {
        draw_slope(&test, start + speed * reach * frame, reach / 9, noise * reach);
        run(&test);
        const uint16_t *last = test.last_output.pixels;
        for (size_t i = 0; frame >= SETTLED && i < test.pixels; i++) {
            if (test.in[i] == format.hole || last[i] == format.hole)
                continue;
            double error = (test.out[i] - test.in[i]) / (double)allowance(&test, test.in[i]);
            sums.mean += error;
            sums.rms += error * error;
            sums.changes += test.out[i] != last[i];
            readings++;
        }
    }
    close_rig(&test);
    return (errors){sums.mean / readings, sqrt(sums.rms / readings), sums.changes / readings};
}

KERNEL_TEST(within_neither_biases_a_surface_nor_uses_all_of_its_bound) {
    static const double speeds[] = {0, 0.13, -0.13, 1.3};
    for (size_t i = 0; i < 4 * DW_COUNT(speeds); i++) {
        dw_format format = i % 2 ? RAW(128, 32) : METRIC(128, 32, 1000, 0);
        errors found = measure(format, i / 2 % 2 ? LIVE : THIN, speeds[i / 4], 0.5);
        CHECK(fabs(found.mean) < 0.08);
        CHECK(found.rms <= 0.75);
    }
}

/* Unfiltered, this noise changes from a sixth of the readings to nearly all of them. */
KERNEL_TEST(within_does_not_shimmer_on_a_still_scene) {
    for (int i = 0; i < 4; i++) {
        dw_format format = i % 2 ? RAW(128, 32) : METRIC(128, 32, 1000, 0);
        CHECK(measure(format, i / 2 ? LIVE : THIN, 0, 0.25).changes < 0.005);
    }
}

KERNEL_TEST(within_gives_the_same_on_any_number_of_threads) {
    dw_workers *workers;
    CHECK(dw_workers_create(3, &workers, NULL) == DW_OK);
    dw_format format = METRIC(500, 350, 1000, 0);
    rig alone = open_rig(format, LIVE, NULL), shared = open_rig(format, LIVE, workers);
    for (int frame = 0; frame < 2; frame++) {
        draw_slope(&alone, 1000 + frame, 1, 2);
        memcpy(shared.in, alone.in, 2 * alone.pixels);
        run(&alone);
        run(&shared);
        CHECK(memcmp(alone.out, shared.out, 2 * alone.pixels) == 0);
    }
    close_rig(&alone);
    close_rig(&shared);
    dw_workers_destroy(workers);
}

KERNEL_TEST(within_restarts_once_when_the_scene_moves_and_once_when_it_rests) {
    rig test = open_rig(METRIC(64, 32, 1000, 0), THIN, NULL);
    for (int frame = 0; frame < 90; frame++) {
        draw_slope(&test, 1500 + 30 * DW_CLAMP(frame - 20, 0, 20), 1, 3);
        run(&test);
        if (frame == 20 || frame == 40 || frame == 89)
            CHECK(dw_chain_restarts(test.chain) == (frame == 20 ? 1U : frame == 40 ? 2U : 3U));
    }
    close_rig(&test);
}
