/* Casts rays at the scene's solids, one row of a picture at a time. */
#pragma once

#include "client/demo/scene.h"
#include "depthwire.h"

/* A row holds each pixel's nearness: this over its distance in metres, and 0 for no reading. It is
 * linear in disparity, as a Kinect's noise and shadows are. */
#define DW_NEARNESS_AT_ONE_METRE 8192

typedef struct dw_demo_camera {
    dw_vec position;
    dw_intrinsics lens;
    int width, height;
} dw_demo_camera;

/* The scene's camera, moved to the right by `offset` metres. */
dw_demo_camera dw_demo_camera_make(const dw_intrinsics *lens, const dw_format *format, float offset);

typedef struct dw_pixel_area {
    int left, right, top, bottom; /* right and bottom lie outside it */
} dw_pixel_area;

/* A solid as one camera sees it. The vectors are along the solid's own axes. */
typedef struct dw_sighting {
    dw_solid solid;
    dw_vec eye, light;
    dw_vec ray, ray_across, ray_down; /* through pixel (0, 0), and the steps to its neighbours */
    dw_pixel_area body, shadow;
} dw_sighting;

dw_sighting dw_sight(const dw_demo_camera *camera, const dw_solid *solid);

/* Draws the solids, and their shadows on the floor, into row `y` wherever they are nearer than what
 * is there. `mosaic` is a row of a Bayer image, or NULL for nearness alone. */
void dw_render_row(const dw_demo_camera *camera, const dw_sighting *sightings, size_t count, int y,
                   int16_t *nearness, uint8_t *mosaic);
