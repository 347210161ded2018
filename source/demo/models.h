/* The cameras that the demo can be. */
#pragma once

#include "depthwire.h"

/* Where the camera is, in a world whose axes are x to the right, y away and z up from the floor. */
typedef struct dw_demo_viewpoint {
    const char *name;
    bool moves; /* it is carried about */
    bool sees_tag;
    double position[3], target[3]; /* of one that sees the tag */
} dw_demo_viewpoint;

/* `name` is the source's. */
dw_status dw_demo_describe(const char *name, dw_description *description,
                           const dw_demo_viewpoint **viewpoint, dw_error *error);

/* The device in that world. */
dw_pose dw_demo_pose(const dw_demo_viewpoint *viewpoint, double seconds);
