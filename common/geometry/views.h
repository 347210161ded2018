/* The two views that a depth image can be in, as far as a description tells. */
#pragma once

#include "common/geometry/calibration.h"

/* Refuses a source with no depth, and a calibration that no camera has. */
dw_status dw_depth_camera_check(const dw_description *description, dw_error *error);

/* DW_ERROR_UNSUPPORTED, with the reason, unless the stream's lens and pose are known. */
dw_status dw_target_camera_check(const dw_description *description, dw_stream stream,
                                 dw_error *error);

/* Whether depth can be had in DW_VIEW_COLOR. The first gives the reason if it cannot. */
dw_status dw_color_view_check(const dw_description *description, dw_error *error);
bool dw_geometry_can_register(const dw_description *description);

/* How many pixels of the colour image one of DW_VIEW_COLOR spans, across and down. */
void dw_color_view_scale(const dw_description *description, double scale[2]);

/* The lens of a depth image in that view, and the pose of its camera on the device. */
dw_lens dw_view_lens(const dw_description *description, dw_view view);
dw_pose dw_view_pose(const dw_description *description, dw_view view);

/* Leads from the depth camera to that of the stream. */
dw_pose dw_pose_from_depth(const dw_description *description, dw_stream stream);
