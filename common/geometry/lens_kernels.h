/* Between pixels and points, for any lens, a row at a time. None of these touches a byte outside
 * a caller's images; rays need DW_BUFFER_SLACK. */
#pragma once

#include "common/simd/cpu.h"
#include "depthwire.h"

/* A lens, in the precision of the kernels. */
typedef struct dw_optics {
    dw_distortion_model model; /* NONE for any lens that does not distort */
    bool rational;             /* k4, k5 or k6 is in use */
    float fx, fy, cx, cy, k[8];
    float field; /* the square of the radius at z = 1 past which the model folds back on itself */
} dw_optics;

/* A dw_pose by rows, with the translation as the last column. */
typedef struct dw_float_pose {
    float rows[3][4];
} dw_float_pose;

typedef struct dw_depth_row {
    const uint16_t *values; /* 0, UINT16_MAX and `hole` are holes */
    uint32_t width;
    uint16_t hole;
    float unit;                 /* what one of `values` is in the unit of the results */
    const float *across, *down; /* x / z and y / z of each pixel; NaN where the lens has no ray */
    float down_offset;          /* is added to `down` */
} dw_depth_row;

typedef struct dw_lens_kernels {
    /* Distorts `count` points on the x axis, in place. */
    void (*distort_axis)(const dw_optics *optics, float *x, uint32_t count);

    /* The rays of row `y`. Those of the row above, if not NULL, are where the search starts. */
    void (*find_rays)(const dw_optics *optics, uint32_t y, uint32_t width, const float *above,
                      float *rays, size_t stride);

    /* One float for each pixel, or NaN. */
    void (*distances)(const dw_depth_row *row, float *distances);

    /* Three floats for each pixel, or NaN. `motion` may be NULL. */
    void (*points)(const dw_depth_row *row, const dw_float_pose *motion, float *points);

    /* Where a camera at the end of `motion` sees each pixel: two floats, or NaN. */
    void (*project)(const dw_depth_row *row, const dw_float_pose *motion, const dw_optics *optics,
                    float *pixels);
} dw_lens_kernels;

DW_DECLARE_KERNELS(dw_lens);
