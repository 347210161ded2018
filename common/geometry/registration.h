/* Depth as another camera would see it, for any two lenses and any pose. Each pixel covers its
 * footprint there, so a narrower view has no cracks; where several meet, the nearest stays. */
#pragma once

#include "common/geometry/rays.h"

typedef struct dw_registration dw_registration;

/* `lens` is that of the other camera at the size of the depth image, and `pose` leads from the
 * depth camera to it. */
dw_status dw_registration_create(dw_rays *rays, uint32_t height, const dw_lens *lens,
                                 const dw_pose *pose, dw_registration **registration,
                                 dw_error *error);
void dw_registration_destroy(dw_registration *registration);

/* Adds row `y`, whose unit is such that `units_per_metre` results make a metre. */
void dw_registration_add(dw_registration *registration, uint32_t y, const dw_depth_row *row,
                         double units_per_metre);

/* Writes the image of the rows that were added, with 0 for a hole, and starts afresh. */
void dw_registration_finish(dw_registration *registration, uint16_t *image);
