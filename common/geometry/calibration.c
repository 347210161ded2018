#include "common/geometry/calibration.h"

#include <math.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/base/util.h"
#include "common/geometry/kinect.h"

#define MAX_NUMBER 1e7

static const struct {
    const char *name;
    unsigned coefficient_count;
} MODELS[DW_LAST_DISTORTION + 1] = {
    [DW_DISTORTION_NONE] = {"none", 0},
    [DW_DISTORTION_BROWN_CONRADY] = {"brown_conrady", 8},
    [DW_DISTORTION_MODIFIED_BROWN_CONRADY] = {"modified_brown_conrady", 5},
    [DW_DISTORTION_INVERSE_BROWN_CONRADY] = {"inverse_brown_conrady", 5},
    [DW_DISTORTION_FISHEYE] = {"fisheye", 4},
};

static const struct {
    const char *name, *text;
} ORIGINS[DW_LAST_ORIGIN + 1] = {
    [DW_CALIBRATION_NOMINAL] = {"nominal", "assumed: nominal, not measured"},
    [DW_CALIBRATION_DEVICE] = {"device", "from the device"},
    [DW_CALIBRATION_CONVENTION] = {"convention", "assumed: by the layout's convention"},
    [DW_CALIBRATION_OPTIONS] = {"options", "from options"},
    [DW_CALIBRATION_FILE] = {"file", "stated by a file"},
    [DW_CALIBRATION_GENERATED] = {"generated", "of the generated scene"},
};

bool dw_distorts(const dw_distortion *distortion) {
    bool distorts = distortion->model == DW_DISTORTION_FISHEYE;
    for (unsigned i = 0; i < dw_distortion_coefficient_count(distortion->model); i++)
        distorts |= distortion->coefficients[i] != 0;
    return distorts;
}

const char *dw_distortion_name(dw_distortion_model model) {
    return MODELS[model].name;
}

unsigned dw_distortion_coefficient_count(dw_distortion_model model) {
    return MODELS[model].coefficient_count;
}

/* The comparisons also refuse NaN. */
bool dw_intrinsics_are_plausible(const dw_intrinsics *intrinsics) {
    return intrinsics->fx > 1 / MAX_NUMBER && intrinsics->fx < MAX_NUMBER &&
           fabs(intrinsics->fy) > 1 / MAX_NUMBER && fabs(intrinsics->fy) < MAX_NUMBER &&
           fabs(intrinsics->cx) < MAX_NUMBER && fabs(intrinsics->cy) < MAX_NUMBER;
}

dw_intrinsics dw_intrinsics_scale(const dw_intrinsics *camera, double across, double down) {
    /* Whole coordinates are the middles of pixels. */
    return (dw_intrinsics){camera->fx * across, camera->fy * down,
                           camera->cx * across + (across - 1) / 2,
                           camera->cy * down + (down - 1) / 2};
}

static dw_status check_distortion(const dw_distortion *distortion, dw_error *error) {
    if ((unsigned)distortion->model > DW_LAST_DISTORTION)
        return dw_fail(error, DW_ERROR_USAGE, "the model of distortion is unknown");
    unsigned count = dw_distortion_coefficient_count(distortion->model);
    for (unsigned i = 0; i < DW_COUNT(distortion->coefficients); i++) {
        if (!(fabs(distortion->coefficients[i]) < MAX_NUMBER))
            return dw_fail(error, DW_ERROR_USAGE, "a coefficient of distortion is out of range");
        if (i >= count && distortion->coefficients[i] != 0)
            return dw_fail(error, DW_ERROR_USAGE, "the model '%s' has %u coefficients",
                           dw_distortion_name(distortion->model), count);
    }
    return DW_OK;
}

static dw_status check_camera(const dw_calibration *calibration, dw_stream stream,
                              dw_error *error) {
    const dw_intrinsics *pinhole = &calibration->intrinsics[stream];
    bool unset = pinhole->fx == 0 && pinhole->fy == 0 && pinhole->cx == 0 && pinhole->cy == 0;
    if (!unset && !dw_intrinsics_are_plausible(pinhole))
        return dw_fail(error, DW_ERROR_USAGE,
                       "the intrinsics are fx, fy, cx and cy in pixels, with fx and fy above 0");
    if ((unsigned)calibration->origins[stream] > DW_LAST_ORIGIN)
        return dw_fail(error, DW_ERROR_USAGE, "the origin is unknown");
    DW_TRY(check_distortion(&calibration->distortions[stream], error));
    return dw_pose_check(&calibration->poses[stream], error);
}

dw_status dw_calibration_check(const dw_calibration *calibration, dw_error *error) {
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        if (check_camera(calibration, stream, error) != DW_OK) {
            dw_error_prefix(error, "the %s camera", dw_stream_word(stream));
            return DW_ERROR_USAGE;
        }
    }
    return DW_OK;
}

bool dw_registers_as_kinect(const dw_description *description) {
    const dw_calibration *calibration = &description->calibration;
    const dw_format *depth = &description->streams[DW_DEPTH].format;
    return !calibration->registered && !calibration->poses[DW_COLOR].known &&
           dw_kinect_is_plausible(&calibration->kinect) &&
           (depth->pixel == DW_PIXEL_NONE || dw_format_has_kinect_size(depth));
}

static dw_pose depth_camera_pose(const dw_calibration *calibration) {
    if (calibration->registered && calibration->poses[DW_COLOR].known)
        return calibration->poses[DW_COLOR];
    return calibration->poses[DW_DEPTH].known ? calibration->poses[DW_DEPTH] : DW_POSE_IDENTITY;
}

dw_pose dw_camera_pose(const dw_description *description, dw_stream stream) {
    const dw_calibration *calibration = &description->calibration;
    dw_pose depth = depth_camera_pose(calibration);
    if (stream == DW_DEPTH || (stream == DW_COLOR && calibration->registered))
        return depth;
    if (stream != DW_COLOR || !dw_registers_as_kinect(description))
        return calibration->poses[stream];
    dw_pose from_depth = dw_kinect_color_pose(&calibration->kinect);
    return dw_pose_compose(&depth, &from_depth);
}

const char *dw_origin_name(dw_calibration_origin origin) {
    return ORIGINS[origin].name;
}

const char *dw_origin_text(dw_calibration_origin origin) {
    return ORIGINS[origin].text;
}

bool dw_describe_assumptions(const dw_description *description, char *text, size_t capacity) {
    const dw_calibration *calibration = &description->calibration;
    unsigned streams = dw_description_streams(description);
    char list[256] = "";
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (streams & DW_STREAM_BIT(stream) && calibration->intrinsics[stream].fx != 0 &&
            dw_origin_is_assumed(calibration->origins[stream]))
            dw_text_append(list, sizeof list, ", the %s lens", dw_stream_word(stream));
    if (streams & DW_STREAM_BIT(DW_DEPTH) && dw_origin_is_assumed(calibration->scale_origin))
        dw_text_append(list, sizeof list, ", the depth unit");
    if ((streams & DW_DEPTH_AND_COLOR) == DW_DEPTH_AND_COLOR &&
        dw_camera_pose(description, DW_COLOR).known &&
        dw_origin_is_assumed(calibration->pose_origin))
        dw_text_append(list, sizeof list, ", how colour lies over depth");
    if (calibration->poses_assumed)
        dw_text_append(list, sizeof list, ", the axes of the poses");
    if (description->rate_assumed)
        dw_text_append(list, sizeof list, ", the frame rate");
    *text = '\0';
    if (*list)
        dw_text_append(text, capacity, "assumed, since the source does not state them: %s",
                       list + 2);
    return *list;
}
