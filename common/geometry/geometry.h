/* Real units: what the command and the viewers need beyond the public header.
 *
 * An image in DW_VIEW_COLOR has the depth image's size whatever the colour image's is. A source
 * whose depth is not registered and that has no Kinect parameters gives no way to find that view:
 * its two cameras are then taken to be one. */
#pragma once

#include "common/image/image.h"

/* As dw_geometry_create, but dw_geometry_millimetres will count 1 / `units_per_metre`, which is at
 * most 30000. A distance that does not fit in 16 bits becomes a hole. */
dw_status dw_geometry_create_in(const dw_description *description, uint32_t units_per_metre,
                                dw_geometry **geometry, dw_error *error);

/* Whether DW_VIEW_COLOR is really the colour camera's. */
bool dw_geometry_can_register(const dw_description *description);

/* Where the colour camera lies. Its slight turns about the other two axes are in its cx and cy. */
typedef struct dw_color_pose {
    double roll;     /* radians that its x axis is turned towards the depth camera's y axis */
    double baseline; /* metres from the depth camera, along that x axis */
} dw_color_pose;

/* The pose that, with both cameras' intrinsics, comes nearest to registration. All zero where the
 * two views are one. */
dw_color_pose dw_geometry_color_pose(const dw_description *description);

/* The camera of a depth image in that view. */
dw_intrinsics dw_geometry_intrinsics(const dw_geometry *geometry, dw_view view);

/* How many pixels of the colour image one of DW_VIEW_COLOR spans, across and down. */
void dw_geometry_color_scale(const dw_geometry *geometry, double scale[2]);

/* The same camera with `across` and `down` times as many pixels. */
dw_intrinsics dw_intrinsics_scale(const dw_intrinsics *camera, double across, double down);
