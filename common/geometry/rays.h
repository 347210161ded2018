/* The direction in which each pixel of a camera looks. */
#pragma once

#include "common/geometry/calibration.h"
#include "common/geometry/lens_kernels.h"

/* A whole image. 0, UINT16_MAX and `hole` are holes. */
typedef struct dw_distances {
    const uint16_t *values;
    uint16_t hole;
    double metres_per_unit;
} dw_distances;

/* All zero is empty. */
typedef struct dw_rays {
    dw_intrinsics pinhole;
    bool distorted;
    uint32_t width;
    size_t stride;
    /* Rows of x / z and of y / z in turn, `stride` floats apart. A pinhole has one of x / z,
     * one of zeros, and one for dw_rays_select. */
    float *table;
} dw_rays;

dw_status dw_rays_create(dw_rays *rays, const dw_lens *lens, uint32_t width, uint32_t height,
                         dw_error *error);
void dw_rays_destroy(dw_rays *rays);

/* Points `row` at the rays of row `y`, until the next call. */
void dw_rays_select(dw_rays *rays, uint32_t y, dw_depth_row *row);
/* The same for the kernels, which add `down_offset`, so that a pinhole has no row to fill. */
void dw_rays_select_with_offset(const dw_rays *rays, uint32_t y, dw_depth_row *row);

dw_optics dw_optics_of(const dw_lens *lens);

dw_float_pose dw_float_pose_of(const dw_pose *pose);
