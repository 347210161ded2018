#include "common/geometry/views.h"

#include "common/base/error.h"
#include "common/geometry/kinect.h"

dw_status dw_depth_camera_check(const dw_description *description, dw_error *error) {
    const dw_format *depth = &description->streams[DW_DEPTH].format;
    const dw_calibration *calibration = &description->calibration;
    if (!dw_pixel_is_depth(depth->pixel))
        return dw_fail(error, DW_ERROR_UNSUPPORTED, "the source has no depth stream");
    DW_TRY(dw_format_check(depth, error));
    if (depth->pixel == DW_PIXEL_DISPARITY && !dw_kinect_is_plausible(&calibration->kinect))
        return dw_fail(error, DW_ERROR_DATA, "the source's Kinect calibration is not a camera's");
    if (dw_calibration_check(calibration, error) != DW_OK) {
        if (error)
            error->status = DW_ERROR_DATA;
        return DW_ERROR_DATA;
    }
    return DW_OK;
}

dw_status dw_target_camera_check(const dw_description *description, dw_stream stream,
                                 dw_error *error) {
    const char *word = dw_stream_word(stream);
    if (!dw_camera_pose(description, stream).known)
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "the source does not say where its %s camera is, so depth cannot be "
                       "registered to it",
                       word);
    if (!dw_intrinsics_are_plausible(&description->calibration.intrinsics[stream]))
        return dw_fail(error, DW_ERROR_UNSUPPORTED, "the source does not state its %s lens", word);
    return DW_OK;
}

dw_status dw_color_view_check(const dw_description *description, dw_error *error) {
    if (description->calibration.registered || dw_registers_as_kinect(description))
        return DW_OK;
    DW_TRY(dw_target_camera_check(description, DW_COLOR, error));
    DW_TRY(dw_target_camera_check(description, DW_DEPTH, error));
    const dw_format *color = &description->streams[DW_COLOR].format;
    if (!color->width || !color->height)
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "registration needs the size of the colour images; read that stream too");
    return DW_OK;
}

bool dw_geometry_can_register(const dw_description *description) {
    return dw_color_view_check(description, NULL) == DW_OK;
}

void dw_color_view_scale(const dw_description *description, double scale[2]) {
    const dw_format *depth = &description->streams[DW_DEPTH].format;
    const dw_format *color = &description->streams[DW_COLOR].format;
    color = color->width && color->height ? color : depth;
    scale[0] = (double)color->width / depth->width;
    /* A Kinect's 1280x1024 and 640x488 pictures have extra rows at the bottom. */
    bool kinect = dw_format_has_kinect_size(depth) &&
                  dw_kinect_is_plausible(&description->calibration.kinect);
    scale[1] = kinect ? scale[0] : (double)color->height / depth->height;
}

dw_lens dw_view_lens(const dw_description *description, dw_view view) {
    const dw_calibration *calibration = &description->calibration;
    if (view == DW_VIEW_DEPTH || calibration->registered)
        return dw_lens_of(calibration, DW_DEPTH);
    dw_lens lens = dw_lens_of(calibration, DW_COLOR);
    if (!description->streams[DW_COLOR].format.width ||
        !dw_intrinsics_are_plausible(&lens.intrinsics))
        return (dw_lens){dw_kinect_calibration(&calibration->kinect, NULL).intrinsics[DW_COLOR]};
    double scale[2];
    dw_color_view_scale(description, scale);
    lens.intrinsics = dw_intrinsics_scale(&lens.intrinsics, 1 / scale[0], 1 / scale[1]);
    return lens;
}

dw_pose dw_view_pose(const dw_description *description, dw_view view) {
    return dw_camera_pose(description, view == DW_VIEW_COLOR ? DW_COLOR : DW_DEPTH);
}

dw_pose dw_pose_from_depth(const dw_description *description, dw_stream stream) {
    dw_pose depth = dw_camera_pose(description, DW_DEPTH);
    dw_pose other = dw_camera_pose(description, stream);
    dw_pose from_device = dw_pose_invert(&other);
    return dw_pose_compose(&from_device, &depth);
}
