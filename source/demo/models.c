#include "source/demo/models.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "common/geometry/kinect.h"

#define CAMERA_HEIGHT 1.1

/* The last has no name, and is the default. */
static const dw_demo_viewpoint viewpoints[] = {
    {":handheld", .moves = true},
    {":left", .sees_tag = true, {-1, 0.5, 1.2}, {0.2, 1.7, 0.15}},
    {":middle", .sees_tag = true, {0, 0.2, 1.3}, {0, 1.9, 0.15}},
    {":right", .sees_tag = true, {1.1, 0.55, 1.25}, {-0.2, 1.7, 0.15}},
    {""},
};

static void describe_kinect(dw_description *description) {
    description->calibration = dw_kinect_calibration(&dw_kinect_nominal, NULL);
    description->streams[DW_DEPTH].format = (dw_format){
        DW_PIXEL_DISPARITY, DW_KINECT_WIDTH, DW_KINECT_HEIGHT, .hole = DW_DISPARITY_HOLE};
}

/* It registers its own depth, in millimetres. */
static void describe_plain(dw_description *description, uint32_t width, uint32_t height) {
    double zoom = DW_MAX((double)width / DW_KINECT_WIDTH, (double)height / DW_KINECT_HEIGHT);
    double focal = dw_kinect_calibration(NULL, NULL).intrinsics[DW_DEPTH].fx * zoom;
    dw_intrinsics lens = {focal, focal, (width - 1) / 2.0, (height - 1) / 2.0};
    description->calibration = (dw_calibration){.intrinsics = {lens, lens}, .registered = true};
    description->streams[DW_DEPTH].format = (dw_format){DW_PIXEL_METRIC, width, height, 1000};
}

/* It has all that a description can hold. */
static void describe_handheld(dw_description *description, uint32_t width, uint32_t height) {
    describe_plain(description, width, height);
    dw_format_set_unit(&description->streams[DW_DEPTH].format, 0.0003, NULL);
    dw_calibration *calibration = &description->calibration;
    dw_intrinsics wide = calibration->intrinsics[DW_DEPTH];
    wide.fx = wide.fy = 0.8 * wide.fx;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        if (stream == DW_COLOR)
            continue;
        if (stream != DW_DEPTH)
            description->streams[stream].format = (dw_format){DW_PIXEL_GRAY, width, height};
        calibration->intrinsics[stream] = wide;
        calibration->distortions[stream] =
            (dw_distortion){DW_DISTORTION_BROWN_CONRADY, {-0.16, 0.05, 0.001, -0.002}};
        calibration->poses[stream] = DW_POSE_IDENTITY;
    }
    calibration->registered = false;
    calibration->distortions[DW_COLOR] =
        (dw_distortion){DW_DISTORTION_BROWN_CONRADY, {0.08, -0.1, -0.001, 0.001, 0.03}};
    calibration->poses[DW_COLOR] = dw_pose_from_quaternion((double[]){0.032, 0.002, -0.004},
                                                           (double[]){0.02, -0.004, 0.003, 1});
}

static bool parse_size(const char *text, long *width, long *height) {
    char *end;
    *width = strtol(text + 1, &end, 10);
    *height = *end == 'x' || *end == 'X' ? strtol(end + 1, &end, 10) : 0;
    return *text == ':' && !*end && DW_MIN(*width, *height) >= 1 &&
           DW_MAX(*width, *height) <= DW_MAX_SIDE;
}

dw_status dw_demo_describe(const char *name, dw_description *description,
                           const dw_demo_viewpoint **viewpoint, dw_error *error) {
    const char *size = strchrnul(name, ':');
    const dw_demo_viewpoint *from = viewpoints;
    while (strncasecmp(size, from->name, strlen(from->name)) != 0)
        from++;
    *viewpoint = from;
    size += strlen(from->name);
    long width = 848, height = 480;
    if (*size && !parse_size(size, &width, &height))
        return dw_fail(error, DW_ERROR_USAGE,
                       "'%s' gives no size; write demo:WIDTHxHEIGHT, each from 1 to %d, with "
                       ":handheld, :left, :middle or :right before the size if you like",
                       name, DW_MAX_SIDE);
    *description =
        (dw_description){"demo scene", .frame_rate = DW_KINECT_FRAME_RATE, .seekable = true};
    if (from->moves)
        describe_handheld(description, width, height);
    else if (*size)
        describe_plain(description, width, height);
    else
        describe_kinect(description);
    const dw_format *depth = &description->streams[DW_DEPTH].format;
    description->streams[DW_COLOR].format = (dw_format){DW_PIXEL_RGB, depth->width, depth->height};

    dw_calibration *calibration = &description->calibration;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        calibration->origins[stream] = DW_CALIBRATION_GENERATED;
    calibration->scale_origin = calibration->pose_origin = DW_CALIBRATION_GENERATED;
    return DW_OK;
}

/* Upright, and aimed at its target. */
static dw_pose aimed_pose(const dw_demo_viewpoint *viewpoint) {
    const double *at = viewpoint->position, *target = viewpoint->target;
    double x = target[0] - at[0], y = target[1] - at[1], z = target[2] - at[2];
    double level = hypot(x, y), length = hypot(level, z), rise = z / length;
    return (dw_pose){true,
                     {{y / level, rise * x / level, x / length},
                      {-x / level, rise * y / level, y / length},
                      {0, -level / length, rise}},
                     {at[0], at[1], at[2]}};
}

dw_pose dw_demo_pose(const dw_demo_viewpoint *viewpoint, double seconds) {
    /* It looks down by 12 degrees. */
    static const dw_pose on_tripod = {
        true, {{1, 0, 0}, {0, -0.2079, 0.9781}, {0, -0.9781, -0.2079}}, {0, 0, CAMERA_HEIGHT}};
    if (viewpoint->sees_tag)
        return aimed_pose(viewpoint);
    if (!viewpoint->moves)
        return on_tripod;
    double sway = sin(0.7 * seconds), lean = sin(1.1 * seconds);
    dw_pose carried = dw_pose_from_quaternion((double[]){0.5 * sway, 0.15 * lean, 0.08 * lean},
                                              (double[]){0, 0.02 * lean, 0.1 * sway, 1});
    double level[4];
    dw_pose_quaternion(&on_tripod, level);
    dw_pose held = dw_pose_from_quaternion(on_tripod.translation, level);
    return dw_pose_compose(&carried, &held);
}
