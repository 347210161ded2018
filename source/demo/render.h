/* Casts rays at the scene's solids, one row of a picture at a time. */
#pragma once

#include "common/geometry/rays.h"
#include "source/demo/scene.h"

/* A pixel's nearness is this over its distance in metres, and 0 for no reading. It is linear in
 * disparity, as a Kinect's noise and shadows are. */
#define DW_NEARNESS_AT_ONE_METRE 8192

/* Metres. Nothing comes closer to the camera. */
#define DW_DEMO_NEAREST 0.3F

typedef struct dw_axes {
    dw_vec3 right, down, ahead;
} dw_axes;

typedef struct dw_demo_camera {
    dw_vec3 position;
    dw_axes view;
    dw_intrinsics lens;
    int width, height;
    bool sees_color;
    bool distorts; /* as the nominal Kinect's colour lens does */
    dw_rays rays;  /* of a lens that states its distortion */
    float margin;  /* the most pixels that distortion moves anything by */
    dw_pose on_device;
} dw_demo_camera;

/* The caller destroys the camera's rays. */
dw_status dw_demo_camera_create(dw_demo_camera *camera, const dw_description *description,
                                dw_stream stream, dw_error *error);

/* `device` is as dw_demo_pose gives it. */
void dw_demo_camera_place(dw_demo_camera *camera, const dw_pose *device);

typedef struct dw_pixel_area {
    int left, right, top, bottom; /* right and bottom lie outside it */
} dw_pixel_area;

/* An oval on the floor, which only a colour camera sees. */
typedef struct dw_shadow {
    dw_pixel_area area;
    dw_vec3 eye, reach; /* from its centre */
    float darkness;
} dw_shadow;

/* A solid as one camera sees it. The vectors are along the solid's own axes. */
typedef struct dw_sighting {
    dw_solid solid;
    dw_vec3 eye, light;
    dw_axes view;
    dw_pixel_area body;
    dw_shadow shadow;
} dw_sighting;

dw_sighting dw_sight(const dw_demo_camera *camera, const dw_solid *solid);

/* Vectors overrun the picture's width, so the arrays have the largest. */
typedef struct dw_demo_row {
    int y;
    _Alignas(64) int16_t nearness[DW_MAX_SIDE];
    uint8_t mosaic[DW_MAX_SIDE]; /* of a Bayer image, if the camera sees colour */
} dw_demo_row;

/* Draws the solids and their shadows wherever they are nearer than what is in the row. */
void dw_render_row(const dw_demo_camera *camera, const dw_sighting *sightings, size_t count,
                   dw_demo_row *row);

typedef struct dw_demo_kernels {
    void (*draw_body)(const dw_demo_camera *camera, const dw_sighting *seen, dw_demo_row *row);
    void (*draw_shadow)(const dw_demo_camera *camera, const dw_shadow *shadow, dw_demo_row *row);
} dw_demo_kernels;
DW_DECLARE_KERNELS(dw_demo);
