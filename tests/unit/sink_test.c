/* The public sink, read back through the public source. */
#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "common/base/util.h"
#include "common/geometry/pose.h"

enum { WIDTH = 37, HEIGHT = 5, PIXELS = WIDTH * HEIGHT };

static char path[32];

static dw_sink *open_sink(dw_sink_options options) {
    snprintf(path, sizeof path, "/proc/self/fd/%d", memfd_create("sink", MFD_CLOEXEC));
    options.format = "dwr";
    options.force = true;
    dw_sink *sink;
    dw_error error;
    cr_assert_eq(dw_sink_open(path, &options, &sink, &error), DW_OK, "%s", error.message);
    return sink;
}

static dw_source *read_back(dw_sink *sink) {
    cr_assert_eq(dw_sink_close(sink, NULL), DW_OK);
    dw_source *source;
    cr_assert_eq(dw_source_open(path, NULL, &source, NULL), DW_OK);
    return source;
}

static dw_frame next(dw_source *source) {
    dw_frame frame;
    cr_assert_eq(dw_source_read(source, &frame, DW_FOREVER, NULL), DW_OK);
    return frame;
}

static void write_frame(dw_sink *sink, const dw_input_frame *frame) {
    dw_error error;
    cr_assert_eq(dw_sink_write(sink, frame, &error), DW_OK, "%s", error.message);
}

Test(sink, any_layout_comes_back_with_its_times_pose_and_lens) {
    uint16_t depth[PIXELS], columns[WIDTH][HEIGHT], padded[HEIGHT][WIDTH + 3];
    uint8_t rgb[PIXELS][3], bgra[PIXELS][4];
    uint64_t seed = 1;
    for (unsigned i = 0; i < PIXELS; i++) {
        depth[i] = columns[i % WIDTH][i / WIDTH] = dw_random(&seed);
        padded[HEIGHT - 1 - i / WIDTH][i % WIDTH] = depth[i];
        for (unsigned channel = 0; channel < 3; channel++)
            rgb[i][channel] = bgra[i][2 - channel] = dw_random(&seed);
    }
    const dw_input_image layouts[] = {
        {depth, WIDTH, HEIGHT},
        {columns, WIDTH, HEIGHT, .row_stride = 2, .pixel_stride = sizeof columns[0]},
        {padded[HEIGHT - 1], WIDTH, HEIGHT, .row_stride = -(ptrdiff_t)sizeof padded[0]},
    };
    const char *const named[] = {"intrinsics=30,31,18,2", "depth_scale=4000", "key-every=1", NULL};
    dw_sink *sink = open_sink((dw_sink_options){.named = named});
    for (unsigned i = 0; i < DW_COUNT(layouts); i++) {
        dw_input_frame frame = {.images = {layouts[i],
                                           {&bgra[0][2], WIDTH, HEIGHT, .pixel_stride = 4,
                                            .channel_stride = -1, .delay_ns = 7},
                                           {depth, WIDTH, HEIGHT}},
                                .timed = true,
                                .device_time_ns = INT64_C(1000) * i,
                                .skipped = i,
                                .pose = DW_POSE_IDENTITY};
        frame.pose.translation[0] = i;
        write_frame(sink, &frame);
    }

    dw_source *source = read_back(sink);
    for (unsigned i = 0; i < DW_COUNT(layouts); i++) {
        dw_frame frame = next(source);
        cr_assert_arr_eq(frame.images[DW_DEPTH].pixels, depth, sizeof depth);
        cr_assert_arr_eq(frame.images[DW_COLOR].pixels, rgb, sizeof rgb);
        cr_assert_arr_eq(frame.images[DW_INFRARED].pixels, depth, PIXELS);
        cr_assert_eq(frame.images[DW_COLOR].device_time_ns, 1000 * i + 7);
        cr_assert(frame.skipped == i && frame.pose.known && frame.pose.translation[0] == i);
        dw_frame_release(&frame);
    }
    const dw_description *camera = dw_source_describe(source);
    cr_assert_eq(camera->streams[DW_DEPTH].format.units_per_metre, 4000);
    cr_assert_eq(camera->calibration.intrinsics[DW_DEPTH].fy, 31);
    cr_assert_eq(camera->calibration.origins[DW_DEPTH], DW_CALIBRATION_OPTIONS);
    cr_assert_eq(camera->calibration.origins[DW_COLOR], DW_CALIBRATION_NOMINAL);
    cr_assert_eq(dw_source_missing(source), 3);
    dw_source_close(source);
}

Test(sink, floats_are_rounded_and_holes_stay_holes) {
    const float metres[] = {NAN, -NAN,  INFINITY, -INFINITY, 0,
                            -1,  1e-6F, 1.2344F,  1.2346F,   65.534F};
    const uint16_t expected[] = {0, 0, 0, 0, 0, 0, 1, 1234, 1235, 65534};
    dw_sink *sink = open_sink((dw_sink_options){0});
    write_frame(sink, &(dw_input_frame){{{metres, DW_COUNT(metres), 1, .float_metres = true}}});
    dw_source *source = read_back(sink);
    dw_frame frame = next(source);
    cr_assert_arr_eq(frame.images[DW_DEPTH].pixels, expected, sizeof expected);
    dw_frame_release(&frame);
    dw_source_close(source);
}

Test(sink, a_wrong_frame_is_named_and_leaves_the_file_sound) {
    static const float far[PIXELS] = {70};
    const dw_input_image good = {far, WIDTH, HEIGHT};
    const struct {
        const char *cause;
        dw_input_frame frame;
    } wrong[] = {
        {"no image"},
        {"37x5", {{{far, HEIGHT, WIDTH}}}},
        {"type", {{{far, WIDTH, HEIGHT, DW_PIXEL_RGB}}}},
        {"floats", {{good, {far, WIDTH, HEIGHT, .float_metres = true}}}},
        {"colour", {{good, {far, 0, HEIGHT}}}},
        {"stride in bytes", {{{far, WIDTH, HEIGHT, .row_stride = WIDTH}}}},
        {"65.53 m", {{{far, WIDTH, HEIGHT, .float_metres = true}}}},
        {"pose", {{good}, .pose.known = true}},
        {"time", {{good}, true, INT64_MAX}},
    };
    dw_sink *sink = open_sink((dw_sink_options){0});
    for (unsigned i = 0; i < DW_COUNT(wrong); i++) {
        dw_error error;
        write_frame(sink, &(dw_input_frame){{good}});
        cr_assert_eq(dw_sink_write(sink, &wrong[i].frame, &error), DW_ERROR_USAGE);
        cr_assert(strstr(error.message, wrong[i].cause), "%s", error.message);
    }
    dw_source *source = read_back(sink);
    cr_assert_eq(dw_source_describe(source)->frame_count, DW_COUNT(wrong));
    for (unsigned i = 0; i < DW_COUNT(wrong); i++) {
        dw_frame frame = next(source);
        cr_assert_eq(frame.sequence, i);
        dw_frame_release(&frame);
    }
    dw_source_close(source);
}

Test(sink, wrong_options_are_refused) {
    const dw_sink_options wrong[] = {
        {"jpeg"},
        {"dwr", .intrinsics = {NAN, 1, 1, 1}},
        {"dwr", .units_per_metre = 0.001},
        {"dwr", .key_every = DW_MAX_KEY_EVERY + 1},
        {"dwr", .choice.profile = "best"},
        {"dwr", .named = (const char *const[]){"loop", NULL}},
    };
    for (unsigned i = 0; i < DW_COUNT(wrong); i++) {
        dw_sink *sink;
        cr_assert_eq(dw_sink_open("/dev/null", &wrong[i], &sink, NULL), DW_ERROR_USAGE, "%u", i);
    }
}
