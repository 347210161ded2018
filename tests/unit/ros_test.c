#include <criterion/criterion.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/util.h"
#include "io/ros/assembler.h"
#include "io/ros/lens.h"
#include "io/ros/rvl.h"

#define FRAMES 90

static const dw_format FORMATS[] = {{DW_PIXEL_METRIC, 2, 2, 1000}, {DW_PIXEL_RGB, 2, 2}};

typedef struct camera {
    ros_assembler *assembler;
    int64_t period_ns, offset_ns;
    unsigned color_every, pairs, depths;
    uint64_t last_sequence, missing;
} camera;

/* Each image holds the number of its frame. */
static void take_frames(camera *self, int64_t now_ns) {
    for (dw_frame frame; ros_assembler_next(self->assembler, now_ns, &frame, NULL);) {
        const uint8_t *depth = frame.images[DW_DEPTH].pixels,
                      *color = frame.images[DW_COLOR].pixels;
        cr_assert(!depth || !color || *depth == *color);
        self->pairs += depth && color;
        self->depths += depth != NULL;
        self->missing += frame.sequence ? frame.sequence - self->last_sequence - 1 : 0;
        self->last_sequence = frame.sequence;
        dw_frame_release(&frame);
    }
}

static void send(camera *self, dw_stream stream, unsigned number, int64_t now_ns) {
    uint8_t pixels[12] = {number};
    int64_t stamp_ns = DW_NS_PER_SECOND + number * self->period_ns + stream * self->offset_ns;
    ros_message message = ros_image((ros_header){stamp_ns, "eye"}, &FORMATS[stream], pixels);
    memcpy(message.bytes + message.size, pixels, message.pixels_size);
    ros_bytes bytes = {message.bytes, message.size + message.pixels_size};
    cr_assert_eq(ros_assembler_take(self->assembler, stream, ROS_IMAGE, bytes, now_ns, NULL),
                 DW_OK);
    take_frames(self, now_ns);
}

Test(ros, images_are_paired_and_gaps_counted_at_any_rate_offset_and_lag) {
    static const dw_source_options options = {0};
    for (uint64_t seed = 0; seed < 300; seed++) {
        uint64_t state = seed;
        camera self = {.period_ns = DW_NS_PER_SECOND / (int64_t)(15 + dw_random(&state) % 76),
                       .color_every = 1 + dw_random(&state) % 2};
        self.offset_ns = self.period_ns * ((int64_t)(dw_random(&state) % 81) - 40) / 100;
        unsigned lag = dw_random(&state) % 3, lost = 20 + dw_random(&state) % 40, pairs = 0;
        ros_assembler_setup setup = {{"/depth", "/color"}, &options};
        cr_assert_eq(ros_assembler_create(&setup, &self.assembler, NULL), DW_OK);
        for (unsigned tick = 0; tick < FRAMES + lag; tick++) {
            int64_t now_ns = 1 + tick * self.period_ns;
            unsigned late = tick - lag;
            if (tick < FRAMES && tick != lost)
                send(&self, DW_DEPTH, tick, now_ns);
            if (tick >= lag && late % self.color_every == 0 && late != lost) {
                send(&self, DW_COLOR, late, now_ns);
                pairs++;
            }
        }
        take_frames(&self, INT64_MAX);
        cr_assert(self.pairs == pairs && self.depths == FRAMES - 1 && self.missing == 1,
                  "seed %d: %u of %u pairs, %d missing", (int)seed, self.pairs, pairs,
                  (int)self.missing);
        ros_assembler_destroy(self.assembler);
    }
}

Test(ros, a_lens_follows_rectification_a_region_and_binning) {
    ros_camera_info_fields info = {.width = 640,
                                   .height = 480,
                                   .d = {0.1},
                                   .k = {500, 0, 319.5, 0, 500, 239.5},
                                   .p = {400, 0, 319.5, 0, 0, 400, 239.5},
                                   .binning = {2, 2},
                                   .region = {100, 40, 400, 400}};
    dw_format format = {DW_PIXEL_METRIC, 200, 200};
    dw_distortion_model model = DW_DISTORTION_BROWN_CONRADY;
    dw_lens lens;
    cr_assert_eq(ros_lens_from_info(&info, model, false, &format, &lens, NULL), DW_OK);
    cr_assert(lens.intrinsics.fx == 250 && lens.intrinsics.cx == 109.5 &&
              lens.intrinsics.cy == 99.5);
    cr_assert(dw_distorts(&lens.distortion));
    cr_assert_eq(ros_lens_from_info(&info, model, true, &format, &lens, NULL), DW_OK);
    cr_assert(lens.intrinsics.fx == 200 && !dw_distorts(&lens.distortion));

    info.binning[0] = info.binning[1] = 0;
    format.height = 100;
    cr_assert_eq(ros_lens_from_info(&info, model, false, &format, &lens, NULL), DW_ERROR_DATA);
    cr_assert_eq(lens.intrinsics.fx, 0);
}

Test(ros, rvl_gives_back_any_image_and_refuses_one_that_is_cut) {
    for (uint64_t state = 0, round = 0; round < 200; round++) {
        int16_t pixels[64], back[64];
        uint32_t words[RVL_BOUND(64) / sizeof(uint32_t)];
        for (size_t i = 0; i < DW_COUNT(pixels); i++)
            pixels[i] =
                (int16_t)(dw_random(&state) % 3 ? dw_random(&state) >> (48 + round % 16) : 0);
        size_t size = rvl_encode(pixels, DW_COUNT(pixels), words);
        cr_assert(rvl_decode((uint8_t *)words, size, back, DW_COUNT(back)));
        cr_assert_arr_eq(back, pixels, sizeof pixels);
        cr_assert_not(rvl_decode((uint8_t *)words, size - 1, back, DW_COUNT(back)));
    }
}
