/* What stands and moves in the demo's room. Metres: x to the right, y up from the floor, and z away
 * from the camera. */
#pragma once

#include <stddef.h>

typedef struct dw_vec {
    float x, y, z;
} dw_vec;

static inline dw_vec dw_vec_step(dw_vec from, dw_vec direction, float distance) {
    return (dw_vec){from.x + direction.x * distance, from.y + direction.y * distance,
                    from.z + direction.z * distance};
}

static inline float dw_vec_dot(dw_vec a, dw_vec b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

typedef enum dw_shape { DW_SHAPE_BOX, DW_SHAPE_BALL, DW_SHAPE_COLUMN, DW_SHAPE_WALL } dw_shape;

/* Red, green and blue from 0 to 255, at a point given from the solid's centre along its own axes.
 */
typedef dw_vec dw_pattern(dw_vec at);

typedef struct dw_solid {
    dw_shape shape; /* a wall is the flat rectangle that has no size along one axis */
    dw_vec centre;
    dw_vec reach; /* half its size */
    dw_vec color;
    float turn;          /* about the upright, in radians */
    dw_pattern *pattern; /* in place of the colour; may be NULL */
} dw_solid;

/* The walls come first. */
extern const dw_solid dw_scene_still[];
extern const size_t dw_scene_still_count;

#define DW_SCENE_MOVING_COUNT 2
void dw_scene_moving(double seconds, dw_solid solids[DW_SCENE_MOVING_COUNT]);
