/* What stands and moves in the demo's room. Metres: x to the right, y up from the floor, and z away
 * from the camera. */
#pragma once

#include <stddef.h>

#include "common/geometry/vec3.h"

typedef enum dw_solid_shape {
    DW_SHAPE_BOX,
    DW_SHAPE_BALL,
    DW_SHAPE_COLUMN,
    DW_SHAPE_WALL
} dw_solid_shape;

typedef enum dw_pattern {
    DW_PATTERN_NONE,
    DW_PATTERN_FLOOR,
    DW_PATTERN_BACK_WALL,
    DW_PATTERN_BEACH_BALL,
    DW_PATTERN_TAG
} dw_pattern;

/* Red, green and blue. */
// clang-format off
#define CREAM  {244, 234, 212}
#define CORAL  {242, 96, 76}
#define AMBER  {250, 186, 58}
#define TEAL   {34, 176, 168}
#define NAVY   {38, 66, 116}
#define LEAF   {92, 184, 92}
#define WOOD   {186, 128, 80}
// clang-format on

typedef struct dw_solid {
    dw_solid_shape shape; /* a wall is the flat rectangle that has no size along one axis */
    dw_vec3 centre;
    dw_vec3 reach; /* half its size */
    dw_vec3 color;
    float turn;         /* about the upright, in radians */
    dw_pattern pattern; /* in place of the colour */
} dw_solid;

/* A sheet with an AprilTag lies on the floor, this far ahead. Its black square has this side. */
#define DW_SCENE_TAG_Z 1.4F
#define DW_SCENE_TAG_SIDE 0.32F

/* The walls come first. The tag is the last, so that a view can do without it. */
extern const dw_solid dw_scene_still[];
extern const size_t dw_scene_still_count;

#define DW_SCENE_MOVING_COUNT 2
void dw_scene_moving(double seconds, dw_solid solids[DW_SCENE_MOVING_COUNT]);
