/* The lens that a CameraInfo states. */
#pragma once

#include "io/ros/messages.h"

/* For images of this size, which binning, a region or scaling may have made smaller. All zero if
 * the camera is not calibrated, or if this fails. The info's text is not used. */
dw_status ros_lens_from_info(const ros_camera_info_fields *info, dw_distortion_model model,
                             bool rectified, const dw_format *format, dw_lens *lens,
                             dw_error *error);

/* DW_ERROR_UNSUPPORTED for a model that is not known, unless nothing distorts. */
dw_status ros_distortion_model(const ros_camera_info_fields *info, dw_distortion_model *model,
                               dw_error *error);
