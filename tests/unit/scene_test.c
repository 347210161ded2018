#include <criterion/criterion.h>
#include <math.h>

#include "client/viewer/scene/viewport.h"
#include "common/base/clock.h"
#include "common/pipeline/profile.h"

Test(scene, a_glide_does_not_depend_on_the_frame_rate) {
    dw_orbit smooth = {.now = {.distance = 1}, .goal = {{1, 2, 3}, 4, 1, -0.5F}}, rough = smooth;
    for (int i = 0; i < 24; i++)
        dw_orbit_advance(&smooth, 1.0F / 120);
    dw_orbit_advance(&rough, 0.2F);
    cr_assert_float_eq(smooth.now.yaw, rough.now.yaw, 1e-4);
    cr_assert_float_eq(smooth.now.distance, rough.now.distance, 1e-4);
    cr_assert(rough.now.yaw > 0.5 && rough.now.yaw < 1);

    cr_assert_not(dw_orbit_advance(&rough, 2));
    cr_assert_eq(rough.now.yaw, 1);
}

Test(scene, a_reset_goes_the_short_way_round) {
    dw_orbit orbit = {.now = {.distance = 1, .yaw = 4 * (float)M_PI + 0.1F}};
    dw_orbit_go(&orbit, (dw_viewpoint){.distance = 1});
    cr_assert_float_eq(orbit.now.yaw, 0.1, 1e-4);
}

Test(scene, panning_keeps_the_target_under_the_finger) {
    dw_orbit orbit = {.goal = {{0, 0, 2}, 3, 0.7F, 0.3F}};
    dw_orbit_pan(&orbit, 50.0F / 500, -20.0F / 500);
    dw_eye eye = dw_eye_of(&orbit.goal, (dw_spot){100, 100}, 500);
    dw_spot spot;
    cr_assert_float_eq(dw_eye_project(&eye, (dw_vec3){0, 0, 2}, &spot), 3, 1e-4);
    cr_assert_float_eq(spot.x, 150, 1e-2);
    cr_assert_float_eq(spot.y, 80, 1e-2);
}

Test(scene, the_meter_counts_what_was_received_but_not_shown) {
    dw_meter meter = {0};
    int64_t now_ns = 0;
    /* Every second frame of a stream of 50 a second. */
    for (uint64_t frames = 1; frames <= 101; frames += 2, now_ns += 40 * DW_NS_PER_MS) {
        dw_progress progress = {frames, {frames * 10000, frames * 5000}};
        dw_meter_count(&meter, &progress, 7 * DW_NS_PER_MS, now_ns);
    }
    cr_assert_float_eq(meter.bars[DW_METER_BARS - 1][DW_DEPTH], 4, 1e-3);
    cr_assert_float_eq(dw_meter_rate(&meter, DW_METER_BARS - 1), 6, 1e-3);
    cr_assert_float_eq(meter.frame_rate, 25, 1e-3);
    cr_assert_float_eq(meter.latency_ms, 7, 1e-3);
    cr_assert_eq(meter.skipped, 50);

    dw_meter_tick(&meter, now_ns + 2 * DW_NS_PER_SECOND);
    dw_meter_tick(&meter, now_ns + 4 * DW_NS_PER_SECOND);
    cr_assert_eq(meter.frame_rate, 0);
    cr_assert_float_eq(dw_meter_peak(&meter), 6, 1e-3);
}

static dw_source *open_demo(const char *name, unsigned streams) {
    dw_source *source;
    dw_source_options options = {.streams = streams, .threads = 1, .default_profile = "live"};
    cr_assert_eq(dw_source_open(name, &options, &source, NULL), DW_OK);
    return source;
}

static void make_next(dw_picture_maker *maker, dw_source *source) {
    dw_frame frame;
    cr_assert_eq(dw_source_read(source, &frame, DW_FOREVER, NULL), DW_OK);
    cr_assert_eq(dw_picture_make(maker, dw_source_describe(source), &frame, NULL), DW_OK);
    dw_frame_release(&frame);
}

Test(scene, a_picture_follows_a_change_of_source) {
    dw_source *both = open_demo("demo:160x120", 0);
    dw_source *depth = open_demo("demo:80x60", DW_STREAM_BIT(DW_DEPTH));
    dw_picture_maker maker = {0};
    make_next(&maker, both);
    cr_assert(dw_picture_has(&maker.latest, DW_COLOR));
    make_next(&maker, depth);
    cr_assert_not(dw_picture_has(&maker.latest, DW_COLOR));
    cr_assert_eq(maker.latest.images[DW_DEPTH].format.width, 80);
    cr_assert_eq(maker.latest.progress.frames, 2);
    cr_assert(maker.latest.bulk.near < maker.latest.middle &&
              maker.latest.middle <= maker.latest.bulk.far);
    dw_picture_maker_destroy(&maker);
    dw_source_close(both);
    dw_source_close(depth);
}

Test(scene, picking_finds_the_point_that_is_drawn_there) {
    dw_source *source = open_demo("demo:160x120", 0);
    dw_picture_maker maker = {0};
    make_next(&maker, source);
    static dw_viewer viewer = {.camera_count = 1,
                               .anchor = {true, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}},
                               .clip = {0, INFINITY},
                               .viewport = {0, 50, 800, 500},
                               .orbit.now = {{0, 0, 3}, 3, 0.4F, 0.2F}};
    viewer.cameras[0].picture = maker.latest;

    dw_eye eye = dw_viewport_eye(&viewer, 0);
    unsigned tried = 0;
    for (unsigned pixel = 0; pixel < 160 * 120; pixel += 211) {
        dw_vec3 point;
        dw_reading picked;
        dw_spot spot, found;
        if (!dw_scene_camera_point(viewer.cameras, viewer.clip, pixel % 160, pixel / 160, &point))
            continue;
        float ahead = dw_eye_project(&eye, point, &spot);
        cr_assert(dw_viewport_pick(&viewer, spot, &picked));
        cr_assert_leq(dw_eye_project(&eye, picked.point, &found), ahead);
        cr_assert_lt(hypotf(found.x - spot.x, found.y - spot.y), 8);
        tried++;
    }
    cr_assert_gt(tried, 50);
    dw_picture_maker_destroy(&maker);
    dw_source_close(source);
}

Test(scene, a_new_radius_leaves_the_rest_of_the_pipeline) {
    dw_source *source = open_demo("demo:80x60", 0);
    dw_description before = *dw_source_describe(source);
    dw_chooser chooser = {0};
    dw_chooser_follow(&chooser, &before);
    cr_assert_str_eq(dw_profiles[chooser.profile_in_use].name, "live");

    for (int radius = 0; radius <= 15; radius += 5) {
        dw_chooser_ask_radius(&chooser, radius);
        dw_choice choice = dw_choice_borrow(&chooser.choice);
        cr_assert_eq(dw_source_choose(source, &choice, NULL), DW_OK);
        const dw_description *after = dw_source_describe(source);
        cr_assert_eq(after->streams[DW_DEPTH].max_error, radius);
        cr_assert(dw_pipeline_equal(&after->streams[DW_COLOR].pipeline,
                                    &before.streams[DW_COLOR].pipeline));
    }
    dw_chooser_follow(&chooser, dw_source_describe(source));
    cr_assert_eq(chooser.profile_in_use, -1);

    /* A late answer does not move the label, but a refusal does. */
    dw_chooser_follow(&chooser, &before);
    cr_assert_eq(chooser.radius, 15);
    dw_chooser_withdraw(&chooser);
    cr_assert_eq(chooser.radius, 1);
    dw_source_close(source);
}
