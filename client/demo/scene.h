/* What stands and moves in the demo's room. Metres: x to the right, y up from the floor, and z away
 * from the camera. */
#pragma once

#include <stddef.h>

#include "common/geometry/vec3.h"

typedef enum dw_shape { DW_SHAPE_BOX, DW_SHAPE_BALL, DW_SHAPE_COLUMN, DW_SHAPE_WALL } dw_shape;

/* Red, green and blue from 0 to 255, at a point given from the solid's centre along its own axes.
 */
typedef dw_vec3 dw_pattern(dw_vec3 at);

typedef struct dw_solid {
    dw_shape shape; /* a wall is the flat rectangle that has no size along one axis */
    dw_vec3 centre;
    dw_vec3 reach; /* half its size */
    dw_vec3 color;
    float turn;          /* about the upright, in radians */
    dw_pattern *pattern; /* in place of the colour; may be NULL */
} dw_solid;

/* The walls come first. */
extern const dw_solid dw_scene_still[];
extern const size_t dw_scene_still_count;

#define DW_SCENE_MOVING_COUNT 2
void dw_scene_moving(double seconds, dw_solid solids[DW_SCENE_MOVING_COUNT]);
