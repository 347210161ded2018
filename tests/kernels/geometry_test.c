#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"
#include "common/geometry/geometry.h"
#include "common/geometry/kinect.h"
#include "tests/kernels/check.h"

static uint16_t depth[DW_KINECT_PIXELS], millimetres[DW_KINECT_PIXELS];
static float points[DW_KINECT_PIXELS][3];

static dw_description kinect_description(const dw_kinect_parameters *kinect) {
    return (dw_description){
        .streams[DW_DEPTH].format = {DW_PIXEL_DISPARITY, DW_KINECT_WIDTH, DW_KINECT_HEIGHT,
                                     .hole = DW_DISPARITY_HOLE},
        .calibration = dw_kinect_calibration(kinect, NULL),
    };
}

static dw_geometry *create(dw_description description) {
    dw_geometry *geometry;
    CHECK(dw_geometry_create(&description, &geometry, NULL) == DW_OK);
    return geometry;
}

/* Which NaN comes out of arithmetic is up to the processor. */
static void check_points_as_scalar(float *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = isnan(values[i]) ? INFINITY : values[i];
    CHECK_SAME_AS_SCALAR(values, count * sizeof *values);
}

KERNEL_TEST(disparity_has_a_distance_only_before_the_pole) {
    const dw_kinect_parameters *kinect = &dw_kinect_nominal;
    CHECK(dw_kinect_millimetres(kinect, 800) == 1193);
    CHECK(dw_kinect_millimetres(kinect, 1040) == 6992);
    for (unsigned raw = 1085; raw <= UINT16_MAX; raw++)
        CHECK(dw_kinect_millimetres(kinect, raw) == 0);
    /* Nearer than this, several values share a millimetre. */
    for (unsigned raw = 600; raw < 1084; raw++)
        CHECK(dw_kinect_disparity(kinect, dw_kinect_millimetres(kinect, raw)) == raw);
    CHECK(dw_kinect_disparity(kinect, 0) == DW_DISPARITY_HOLE);
}

KERNEL_TEST(any_mixture_of_disparities_is_looked_up) {
    uint64_t seed = 3;
    for (size_t i = 0, middle = 0, spread = 1; i < DW_KINECT_PIXELS; i++) {
        if (i % 20 == 0) {
            middle = dw_random(&seed) % 1200;
            spread = (size_t)1 << dw_random(&seed) % 17;
        }
        depth[i] = middle - spread / 2 + dw_random(&seed) % spread;
        depth[i] = dw_random(&seed) % 8 ? depth[i] : DW_DISPARITY_HOLE;
    }
    dw_geometry *geometry = create(kinect_description(&dw_kinect_nominal));
    dw_geometry_millimetres(geometry, depth, DW_VIEW_DEPTH, millimetres);
    for (size_t i = 0; i < DW_KINECT_PIXELS; i++)
        CHECK(millimetres[i] == dw_kinect_millimetres(&dw_kinect_nominal, depth[i]));
    dw_geometry_destroy(geometry);
}

KERNEL_TEST(registration_keeps_the_nearest_reading_at_each_place) {
    static uint16_t expected[DW_KINECT_PIXELS];
    const dw_kinect_parameters *kinect = &dw_kinect_nominal;
    uint64_t seed = 1;
    memset(expected, 0, sizeof expected);
    for (unsigned y = 0; y < DW_KINECT_HEIGHT; y++) {
        int32_t places[DW_KINECT_WIDTH][2];
        dw_kinect_warp_row(kinect, y, places);
        for (unsigned x = 0; x < DW_KINECT_WIDTH; x++) {
            unsigned raw = depth[y * DW_KINECT_WIDTH + x] =
                dw_random(&seed) % (x % 9 ? 1100 : 65536);
            unsigned distance = dw_kinect_millimetres(kinect, raw);
            if (distance == 0 || distance >= DW_KINECT_MAX_MILLIMETRES)
                continue;
            unsigned column =
                (places[x][0] + dw_kinect_shift(kinect, distance)) / DW_KINECT_SUBPIXELS;
            if (column >= DW_KINECT_WIDTH)
                continue;
            uint16_t *pixel = &expected[places[x][1] * DW_KINECT_WIDTH + column];
            *pixel = *pixel ? DW_MIN(*pixel, distance) : distance;
        }
    }
    dw_geometry *geometry = create(kinect_description(NULL));
    dw_geometry_millimetres(geometry, depth, DW_VIEW_COLOR, millimetres);
    CHECK(memcmp(millimetres, expected, sizeof expected) == 0);
    for (dw_view view = DW_VIEW_DEPTH; view <= DW_VIEW_COLOR; view++) {
        dw_geometry_points(geometry, depth, view, points[0]);
        check_points_as_scalar((float *)points, 3 * DW_KINECT_PIXELS);
    }
    dw_geometry_destroy(geometry);
}

static const float *only_point(dw_geometry *geometry, dw_view view) {
    dw_geometry_points(geometry, depth, view, points[0]);
    for (unsigned i = 0; i < DW_KINECT_PIXELS; i++)
        if (!isnan(points[i][2]))
            return points[i];
    kernel_test_fail("there is a point", __FILE__, __LINE__);
}

KERNEL_TEST(the_two_views_differ_only_by_the_distance_between_the_cameras) {
    static const unsigned spots[][3] = {
        {320, 240, 600}, {320, 240, 1000}, {100, 80, 900}, {540, 400, 900}, {540, 80, 700}};
    dw_geometry *geometry = create(kinect_description(NULL));
    for (size_t i = 0; i < DW_COUNT(spots); i++) {
        memset(depth, 0xff, sizeof depth);
        depth[spots[i][1] * DW_KINECT_WIDTH + spots[i][0]] = spots[i][2];
        float seen[3];
        memcpy(seen, only_point(geometry, DW_VIEW_DEPTH), sizeof seen);
        const float *registered = only_point(geometry, DW_VIEW_COLOR);
        float tolerance = 0.006F * seen[2]; /* three pixels */
        CHECK(fabsf(registered[0] + 0.025F - seen[0]) < tolerance);
        CHECK(fabsf(registered[1] - seen[1]) < tolerance);
        CHECK(registered[2] == seen[2]);
    }
    dw_geometry_destroy(geometry);
}

KERNEL_TEST(an_imitated_kinect_has_the_usual_values_and_moves_nothing) {
    dw_kinect_parameters kinect = dw_kinect_imitate(525);
    dw_description description = kinect_description(&kinect);
    CHECK(fabs(description.calibration.intrinsics[DW_DEPTH].fx - 525) < 0.001);
    for (unsigned i = 0; i < DW_KINECT_PIXELS; i++)
        depth[i] = 400 + i % 601;
    dw_geometry *geometry = create(description);
    dw_geometry_millimetres(geometry, depth, DW_VIEW_COLOR, millimetres);
    for (unsigned i = 0; i < DW_KINECT_PIXELS; i++)
        CHECK(abs(millimetres[i] - dw_kinect_millimetres(&dw_kinect_nominal, depth[i])) <= 1);
    dw_geometry_destroy(geometry);
}

static void check_metric(uint32_t width, uint32_t units_per_metre, uint64_t *seed) {
    const uint16_t hole = 7, special[] = {0, 1, hole, UINT16_MAX};
    size_t count = 2 * width;
    uint16_t *values = malloc(count * sizeof *values), *converted = malloc(count * sizeof *values);
    float *cloud = malloc(3 * count * sizeof *cloud);
    for (size_t i = 0; i < count; i++)
        values[i] = i % 3 ? dw_random(seed) : special[dw_random(seed) % DW_COUNT(special)];
    dw_geometry *geometry = create((dw_description){
        .streams[DW_DEPTH].format = {DW_PIXEL_METRIC, width, 2, units_per_metre, hole},
        .calibration.intrinsics[DW_DEPTH] = {500, 250, 3, 0.5},
    });
    dw_geometry_millimetres(geometry, values, DW_VIEW_DEPTH, converted);
    dw_geometry_points(geometry, values, DW_VIEW_DEPTH, cloud);
    for (size_t i = 0; i < count; i++) {
        bool missing = values[i] == 0 || values[i] == hole || values[i] == UINT16_MAX;
        double z = (double)values[i] / units_per_metre;
        double rounded = fmax(round(1000.0 * values[i] / units_per_metre), 1);
        CHECK(converted[i] == (missing || rounded >= UINT16_MAX ? 0 : rounded));
        const double expected[] = {z * (i % width - 3.0) / 500, i < width ? z / -500 : z / 500, z};
        for (unsigned axis = 0; axis < 3; axis++)
            CHECK(missing ? isnan(cloud[3 * i + axis])
                          : fabs(cloud[3 * i + axis] - expected[axis]) < 1e-6 * z);
    }
    dw_geometry_destroy(geometry);
    free(values);
    free(converted);
    free(cloud);
}

KERNEL_TEST(metric_depth_is_rounded_and_projected_at_any_width) {
    static const uint32_t units[] = {1000, 5000, 4000, 100};
    uint64_t seed = 2;
    for (uint32_t width = 1; width <= 40; width++)
        for (size_t i = 0; i < DW_COUNT(units); i++)
            check_metric(width, units[i], &seed);
}

KERNEL_TEST(wild_calibration_is_refused_or_harmless) {
    uint64_t seed = 3;
    for (unsigned i = 0; i < DW_KINECT_PIXELS; i++)
        depth[i] = dw_random(&seed) % 2100;
    for (unsigned round = 0; round < 6; round++) {
        dw_description description = kinect_description(NULL);
        dw_kinect_parameters *kinect = &description.calibration.kinect;
        for (size_t i = 0; i < DW_COUNT(kinect->registration); i++)
            kinect->registration[i] = (int32_t)dw_random(&seed) >> 5 * round;
        kinect->start_lines = dw_random(&seed) % 600;
        kinect->color_distance = round % 2 ? -900 : 40;
        dw_geometry *geometry = create(description);
        dw_geometry_millimetres(geometry, depth, DW_VIEW_COLOR, millimetres);
        CHECK_SAME_AS_SCALAR(millimetres, sizeof millimetres);
        dw_geometry_destroy(geometry);

        *(round % 2 ? &kinect->const_shift : &description.calibration.intrinsics[0].fx) = NAN;
        CHECK(dw_geometry_create(&description, &geometry, NULL) == DW_ERROR_DATA);
    }
}

static dw_description two_cameras(uint32_t width, uint32_t height, double zoom,
                                  dw_distortion distortion) {
    dw_intrinsics lens = {width, width, (width - 1) / 2.0, (height - 1) / 2.0}, zoomed = lens;
    zoomed.fx = zoomed.fy = width * zoom;
    return (dw_description){
        .streams = {{{DW_PIXEL_METRIC, width, height, 1000}}, {{DW_PIXEL_RGB, width, height}}},
        .calibration = {.intrinsics = {lens, zoomed},
                        .distortions = {distortion, distortion},
                        .poses[DW_COLOR] = DW_POSE_IDENTITY},
    };
}

static const dw_distortion DISTORTIONS[] = {
    {DW_DISTORTION_NONE},
    {DW_DISTORTION_BROWN_CONRADY, {0.4, -0.1, 0.002, -0.003, 0.01, 0.7, -0.02, 0.01}},
    {DW_DISTORTION_INVERSE_BROWN_CONRADY, {-0.06, 0.07, 0.002, -0.003, -0.02}},
    {DW_DISTORTION_FISHEYE, {0.02, -0.01, 0.003, -0.001}},
};

KERNEL_TEST(a_camera_in_the_same_place_sees_each_pixel_where_it_is) {
    uint64_t seed = 4;
    for (uint32_t width = 1; width <= 70; width += 3) {
        uint32_t height = width / 2 + 1, count = width * height;
        dw_geometry *geometry = create(two_cameras(width, height, 1, DISTORTIONS[width % 4]));
        for (uint32_t i = 0; i < count; i++)
            depth[i] = i % 7 == 3 ? 0 : 300 + dw_random(&seed) % 9000;
        CHECK(dw_geometry_millimetres(geometry, depth, DW_VIEW_COLOR, millimetres) == DW_OK);
        CHECK(memcmp(millimetres, depth, count * sizeof *depth) == 0);
        float *pixels = malloc(2 * count * sizeof *pixels);
        CHECK(dw_geometry_project(geometry, depth, DW_COLOR, pixels, NULL) == DW_OK);
        for (uint32_t i = 0; i < count; i++) {
            uint32_t x = i % width, y = i / width;
            double off = hypot(pixels[2 * i] - (double)x, pixels[2 * i + 1] - (double)y);
            CHECK(depth[i] ? off < 0.001 : isnan(off));
        }
        check_points_as_scalar(pixels, 2 * count);
        free(pixels);
        dw_geometry_destroy(geometry);
    }
}

KERNEL_TEST(a_narrower_view_has_no_cracks_and_the_nearer_surface_hides_the_other) {
    enum { WIDTH = 101, HEIGHT = 61, MIDDLE = HEIGHT / 2 * WIDTH + WIDTH / 2 };
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        depth[i] = abs(i % WIDTH - WIDTH / 2 - 5) < 3 ? 1000 : 4000;
    for (unsigned round = 0; round < 8; round++) {
        dw_description cameras =
            two_cameras(WIDTH, HEIGHT, 1.3 + 0.4 * round, DISTORTIONS[round % 4]);
        cameras.calibration.poses[DW_COLOR].translation[0] = 0.05;
        dw_geometry *geometry = create(cameras);
        dw_geometry_millimetres(geometry, depth, DW_VIEW_COLOR, millimetres);
        CHECK(millimetres[MIDDLE] == 1000);
        /* To the right is what the post hides from the depth camera. */
        for (int i = 0; i < WIDTH * HEIGHT; i++)
            CHECK(millimetres[i] || i % WIDTH > WIDTH / 2);
        CHECK_SAME_AS_SCALAR(millimetres, WIDTH * HEIGHT * sizeof *millimetres);
        dw_geometry_destroy(geometry);
    }
}

/* Half a pixel's shift makes each footprint cover 2x2, also from just outside the image. */
KERNEL_TEST(footprints_reach_in_over_every_edge_and_leave_nothing_for_the_next_image) {
    enum { WIDTH = 300, HEIGHT = 9, COUNT = WIDTH * HEIGHT };
    uint64_t seed = 6;
    for (int shift = -2; shift <= 1; shift++) {
        dw_description cameras = two_cameras(WIDTH, HEIGHT, 1, DISTORTIONS[0]);
        cameras.calibration.intrinsics[DW_COLOR].cx += shift + 0.5;
        cameras.calibration.intrinsics[DW_COLOR].cy += shift + 0.5;
        dw_geometry *geometry = create(cameras);
        for (int image = 0; image < 2; image++) {
            for (int i = 0; i < COUNT; i++)
                depth[i] = dw_random(&seed) % 3 ? 0 : 1 + dw_random(&seed) % 65534;
            dw_geometry_millimetres(geometry, depth, DW_VIEW_COLOR, millimetres);
            for (int i = 0; i < COUNT; i++) {
                uint16_t nearest = 0;
                for (int corner = 0; corner < 4; corner++) {
                    unsigned x = i % WIDTH - shift - corner % 2, y = i / WIDTH - shift - corner / 2;
                    uint16_t value = x < WIDTH && y < HEIGHT ? depth[y * WIDTH + x] : 0;
                    nearest = value && (!nearest || value < nearest) ? value : nearest;
                }
                CHECK(millimetres[i] == nearest);
            }
        }
        dw_geometry_destroy(geometry);
    }
}

KERNEL_TEST(a_view_that_cannot_be_computed_is_an_error_and_all_holes) {
    dw_description cameras = two_cameras(3, 1, 1, DISTORTIONS[0]);
    cameras.calibration.poses[DW_COLOR].known = false;
    dw_geometry *geometry = create(cameras);
    depth[2] = millimetres[2] = 1000;
    CHECK(dw_geometry_check_view(geometry, DW_VIEW_COLOR, NULL) == DW_ERROR_UNSUPPORTED);
    CHECK(dw_geometry_millimetres(geometry, depth, DW_VIEW_COLOR, millimetres) != DW_OK);
    CHECK(dw_geometry_points(geometry, depth, DW_VIEW_COLOR, points[0]) != DW_OK);
    CHECK(millimetres[2] == 0 && isnan(points[2][2]));
    CHECK(dw_geometry_world_points(geometry, depth, DW_VIEW_DEPTH, &(dw_pose){0}, points[0],
                                   NULL) == DW_ERROR_UNSUPPORTED);
    dw_geometry_destroy(geometry);
}

KERNEL_TEST(wild_lenses_and_poses_are_harmless) {
    uint64_t seed = 5;
    for (unsigned round = 0; round < 40; round++) {
        double wild[12];
        for (size_t i = 0; i < DW_COUNT(wild); i++)
            wild[i] = ldexp((double)(dw_random(&seed) % 2001) - 1000, (int)(round % 20) - 14);
        dw_distortion distortion = {1 + round % 4, {wild[0], wild[1], wild[2], wild[3]}};
        dw_description cameras = two_cameras(37, 19, fabs(wild[4]) + 0.01, distortion);
        cameras.calibration.poses[DW_COLOR] = dw_pose_from_quaternion(wild + 5, wild + 8);
        for (unsigned i = 0; i < 37 * 19; i++)
            depth[i] = dw_random(&seed);
        dw_geometry *geometry = create(cameras);
        CHECK(dw_geometry_points(geometry, depth, DW_VIEW_COLOR, points[0]) == DW_OK);
        check_points_as_scalar((float *)points, 3 * 37 * 19);
        dw_geometry_destroy(geometry);
    }
}
