/* Casts rays at the scene's solids, one row of a picture at a time. */
#pragma once

#include "client/demo/scene.h"
#include "depthwire.h"

/* A row holds each pixel's nearness: this over its distance in metres, and 0 for no reading. It is
 * linear in disparity, as a Kinect's noise and shadows are. */
#define DW_NEARNESS_AT_ONE_METRE 8192

typedef struct dw_demo_camera {
    dw_vec3 position;
    dw_intrinsics lens;
    int width, height;
    bool distorts; /* as the nominal Kinect's colour lens does */
} dw_demo_camera;

/* The camera that takes a stream of this format. */
dw_demo_camera dw_demo_camera_make(const dw_calibration *calibration, const dw_format *format);

typedef struct dw_pixel_area {
    int left, right, top, bottom; /* right and bottom lie outside it */
} dw_pixel_area;

/* A solid as one camera sees it. The vectors are along the solid's own axes. */
typedef struct dw_sighting {
    dw_solid solid;
    dw_vec3 eye, light;
    dw_vec3 right, down, ahead; /* the camera's axes */
    dw_pixel_area body, shadow;
} dw_sighting;

dw_sighting dw_sight(const dw_demo_camera *camera, const dw_solid *solid);

/* Draws the solids, and their shadows on the floor, into row `y` wherever they are nearer than what
 * is there. `mosaic` is a row of a Bayer image, or NULL for nearness alone. */
void dw_render_row(const dw_demo_camera *camera, const dw_sighting *sightings, size_t count, int y,
                   int16_t *nearness, uint8_t *mosaic);
