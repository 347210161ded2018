/* A RealSense's streams, unit, lenses and poses, as a description. */
#include <ctype.h>
#include <math.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/base/util.h"
#include "common/geometry/calibration.h"
#include "io/lens.h"
#include "source/realsense/device.h"

#define USUAL_UNITS_PER_METRE 1000

static void add_stream(dw_capture_mode *mode, dw_stream stream, dw_format format, int fps) {
    dw_description *description = &mode->description;
    format.units_per_metre = stream == DW_DEPTH ? USUAL_UNITS_PER_METRE : 0;
    description->streams[stream].format = format;
    description->calibration.intrinsics[stream] = dw_typical_intrinsics(&format);
    description->frame_rate = DW_MAX(description->frame_rate, fps);
    mode->periods_ns[stream] = DW_NS_PER_SECOND / fps;
}

void dw_rs2_describe_typical(const dw_rs2_request *request, dw_capture_mode *mode) {
    static const dw_pixel pixels[DW_STREAM_COUNT] = {DW_PIXEL_METRIC, DW_PIXEL_YUYV, DW_PIXEL_GRAY};
    *mode = (dw_capture_mode){.description.name = "RealSense"};
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (pixels[stream] && request->streams & DW_STREAM_BIT(stream))
            add_stream(mode, stream, (dw_format){pixels[stream], 848, 480}, 30);
}

/* False for a model that we cannot describe. */
static bool read_distortion(const rs2_intrinsics *lens, dw_distortion *distortion) {
    static const dw_distortion_model models[] = {
        [DW_RS2_DISTORTION_MODIFIED_BROWN_CONRADY] = DW_DISTORTION_MODIFIED_BROWN_CONRADY,
        [DW_RS2_DISTORTION_INVERSE_BROWN_CONRADY] = DW_DISTORTION_INVERSE_BROWN_CONRADY,
        [DW_RS2_DISTORTION_BROWN_CONRADY] = DW_DISTORTION_BROWN_CONRADY,
        [DW_RS2_DISTORTION_KANNALA_BRANDT4] = DW_DISTORTION_FISHEYE,
    };
    if (lens->model >= DW_COUNT(models) || lens->model == DW_RS2_DISTORTION_FTHETA)
        return false;
    *distortion = (dw_distortion){models[lens->model]};
    unsigned count = dw_distortion_coefficient_count(distortion->model);
    for (unsigned i = 0; i < DW_MIN(count, DW_COUNT(lens->coeffs)); i++) {
        if (!isfinite(lens->coeffs[i]))
            return false;
        distortion->coefficients[i] = lens->coeffs[i];
    }
    if (!dw_distorts(distortion))
        *distortion = (dw_distortion){0};
    return true;
}

/* A lens that the device does not state stays the typical one, and is called assumed. */
static void read_lens(const dw_rs2_profile *profile, dw_stream stream,
                      dw_calibration *calibration) {
    rs2_intrinsics lens = {0};
    dw_rs2.get_video_stream_intrinsics(profile->handle, &lens, NULL);
    dw_intrinsics pinhole = {lens.fx, lens.fy, lens.ppx, lens.ppy};
    dw_distortion distortion;
    if (!dw_intrinsics_are_plausible(&pinhole) || !read_distortion(&lens, &distortion))
        return;
    calibration->intrinsics[stream] = pinhole;
    calibration->distortions[stream] = distortion;
    calibration->origins[stream] = DW_CALIBRATION_DEVICE;
}

static dw_pose read_pose(const dw_rs2_profile *camera, const dw_rs2_profile *reference) {
    rs2_extrinsics motion = {0};
    dw_rs2.get_extrinsics(camera->handle, reference->handle, &motion, NULL);
    dw_pose pose = {.known = true};
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++)
            pose.rotation[row][column] = motion.rotation[3 * column + row];
        pose.translation[row] = motion.translation[row];
    }
    return dw_pose_check(&pose, NULL) == DW_OK ? pose : (dw_pose){0};
}

static void read_unit(const dw_rs2_device *device, dw_description *description) {
    rs2_sensor *sensor = device->sensors[device->chosen[DW_DEPTH].sensor].handle;
    dw_format *depth = &description->streams[DW_DEPTH].format;
    if (dw_format_set_unit(depth, dw_rs2.get_depth_scale(sensor, NULL), NULL) == DW_OK)
        description->calibration.scale_origin = DW_CALIBRATION_DEVICE;
}

static void read_name(const dw_rs2_device *device, dw_description *description) {
    const char *model = dw_rs2.get_device_info(device->handle, DW_RS2_CAMERA_INFO_NAME, NULL);
    dw_text_append(description->name, sizeof description->name, "%s%s%s",
                   model ? model : "RealSense", device->serial[0] ? " " : "", device->serial);
    for (char *letter = description->name; *letter; letter++)
        *letter = isascii(*letter) && !iscntrl(*letter) ? *letter : '?';
}

void dw_rs2_describe(const dw_rs2_device *device, dw_capture_mode *mode) {
    dw_calibration *calibration = &mode->description.calibration;
    const dw_rs2_profile *reference = NULL;
    *mode = (dw_capture_mode){.description.calibration.pose_origin = DW_CALIBRATION_DEVICE};
    read_name(device, &mode->description);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        const dw_rs2_profile *profile = &device->chosen[stream];
        if (!profile->handle)
            continue;
        add_stream(mode, stream,
                   (dw_format){profile->format->pixel, profile->width, profile->height},
                   profile->fps);
        read_lens(profile, stream, calibration);
        reference = reference ? reference : profile;
        calibration->poses[stream] = read_pose(profile, reference);
    }
    if (device->chosen[DW_DEPTH].handle)
        read_unit(device, &mode->description);
}
