/* A Kinect's depth in its colour camera's view, pixel for pixel as libfreenect registers it. */
#pragma once

#include "common/geometry/kinect.h"

#define DW_DEPTH_VALUES 65536

/* Make it with dw_scratch_create. */
typedef struct dw_kinect_registration {
    uint32_t places[DW_KINECT_PIXELS];
    uint32_t readings[DW_DEPTH_VALUES];
} dw_kinect_registration;

/* `units` holds the distance of each depth value, in 1 / `units_per_metre`. */
void dw_kinect_registration_init(dw_kinect_registration *tables, const dw_kinect_parameters *kinect,
                                 const uint16_t *units, uint32_t units_per_metre);

/* As dw_geometry_project, for a colour image with `scale` times as many pixels in a row. */
void dw_kinect_project(const dw_kinect_registration *tables, const uint16_t *depth, float scale,
                       float *pixels);
