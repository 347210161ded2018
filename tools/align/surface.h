/* What a camera sees, as small flat patches that can be looked up by direction. */
#pragma once

#include "tools/align/tag.h"

/* In the depth camera's axes. The normal faces the camera. */
typedef struct align_patch {
    dw_vec3 point, normal;
} align_patch;

typedef struct align_surface {
    float step; /* from one cell to the next, in x / z and y / z */
    align_patch *patches;
    size_t count;
    uint32_t *cells; /* one more than the index of each cell's patch; 0 for none */
} align_surface;

/* Destroy the surface whether or not this succeeds. */
dw_status align_surface_create(align_surface *surface, const align_cloud *cloud,
                               double focal_length, dw_error *error);
void align_surface_destroy(align_surface *surface);

/* The patch that the camera sees in the direction of a point, or NULL. */
const align_patch *align_surface_towards(const align_surface *surface, dw_vec3 point);

/* About how far off a patch is at this distance, in metres. It grows as a stereo camera's does. */
static inline float align_depth_error(float metres) {
    return 0.001F + 0.001F * metres * metres;
}
