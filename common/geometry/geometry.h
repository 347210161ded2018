/* Real units: what the command and the viewers need beyond the public header. */
#pragma once

#include "common/geometry/calibration.h"

/* As dw_geometry_create, but dw_geometry_millimetres will count 1 / `units_per_metre`, which is at
 * most 30000. A distance that does not fit in 16 bits becomes a hole. */
dw_status dw_geometry_create_in(const dw_description *description, uint32_t units_per_metre,
                                dw_geometry **geometry, dw_error *error);

/* Builds what dw_geometry_millimetres needs for a view, after which that cannot fail. */
dw_status dw_geometry_prepare(dw_geometry *geometry, dw_view view, dw_error *error);

/* Whether depth can be had in DW_VIEW_COLOR. */
bool dw_geometry_can_register(const dw_description *description);

/* The lens of a depth image in that view, and the pose of its camera on the device. */
dw_lens dw_geometry_lens(const dw_geometry *geometry, dw_view view);
dw_pose dw_geometry_pose(const dw_geometry *geometry, dw_view view);

/* How many pixels of the colour image one of DW_VIEW_COLOR spans, across and down. */
void dw_geometry_color_scale(const dw_geometry *geometry, double scale[2]);
