#include "io/ros/lens.h"

#include <math.h>
#include <string.h>

#include "common/base/error.h"

dw_status ros_distortion_model(const ros_camera_info_fields *info, dw_distortion_model *model,
                               dw_error *error) {
    const char *name = info->distortion_model;
    unsigned used = ROS_MAX_COEFFICIENTS;
    while (used > 0 && info->d[used - 1] == 0)
        used--;
    *model = DW_DISTORTION_NONE;
    if (used > 0 && (strcmp(name, "plumb_bob") == 0 || strcmp(name, "rational_polynomial") == 0))
        *model = DW_DISTORTION_BROWN_CONRADY;
    if (strcmp(name, "equidistant") == 0 || strcmp(name, "fisheye") == 0)
        *model = DW_DISTORTION_FISHEYE;
    if (used > dw_distortion_coefficient_count(*model))
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "the distortion '%.40s' with %u coefficients is not known", name, used);
    return DW_OK;
}

/* The calibration is of the whole sensor, and the image shows a region of it. */
static dw_status fit(const ros_camera_info_fields *info, const dw_format *format,
                     dw_intrinsics *camera, dw_error *error) {
    bool cropped = info->region.width && info->region.height;
    double width = cropped ? info->region.width : info->width;
    double height = cropped ? info->region.height : info->height;
    camera->cx -= info->region.x;
    camera->cy -= info->region.y;
    if (width == 0 || height == 0)
        return DW_OK;
    double across = format->width / width, down = format->height / height;
    bool binned = info->binning[0] > 1 || info->binning[1] > 1;
    if (!binned && fabs(across / down - 1) > 0.02)
        return dw_fail(error, DW_ERROR_DATA,
                       "it is for %.0fx%.0f pixels, and the images have %ux%u", width, height,
                       format->width, format->height);
    *camera = dw_intrinsics_scale(camera, across, down);
    return DW_OK;
}

dw_status ros_lens_from_info(const ros_camera_info_fields *info, dw_distortion_model model,
                             bool rectified, const dw_format *format, dw_lens *lens,
                             dw_error *error) {
    const double *k = info->k, *p = info->p;
    dw_calibration made = {.intrinsics = {{k[0], k[4], k[2], k[5]}}, .distortions = {{model}}};
    dw_distortion *distortion = &made.distortions[0];
    memcpy(distortion->coefficients, info->d, sizeof distortion->coefficients);
    if (rectified)
        *distortion = (dw_distortion){0};
    if (rectified && p[0] != 0)
        made.intrinsics[0] = (dw_intrinsics){p[0], p[5], p[2], p[6]};
    *lens = (dw_lens){0};
    if (made.intrinsics[0].fx == 0)
        return DW_OK;
    DW_TRY(fit(info, format, &made.intrinsics[0], error));
    if (dw_calibration_check(&made, NULL) != DW_OK)
        return dw_fail(error, DW_ERROR_DATA, "no camera has such a lens");
    *lens = dw_lens_of(&made, 0);
    return DW_OK;
}
