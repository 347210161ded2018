/* Depth as another camera would see it, for any two lenses and any pose. Each pixel covers its
 * footprint there, so a narrower view has no cracks; where several meet, the nearest stays. */
#pragma once

#include "common/geometry/rays.h"

typedef struct dw_registration dw_registration;

/* `rays` are the depth camera's, and are needed only during the call. `lens` is that of the other
 * camera at the size of the depth image, and `pose` leads from the depth camera to it. */
dw_status dw_registration_create(dw_rays *rays, uint32_t height, const dw_lens *lens,
                                 const dw_pose *pose, dw_registration **registration,
                                 dw_error *error);
void dw_registration_destroy(dw_registration *registration);

/* Writes another image of the same size, in 1 / `units_per_metre` and with 0 for a hole. */
void dw_registration_apply(dw_registration *registration, const dw_distances *depth,
                           double units_per_metre, uint16_t *image);
