/* The cameras that the demo can be. */
#pragma once

#include "depthwire.h"

/* `name` is the source's. Sets `moves` for a camera that is carried about. */
dw_status dw_demo_describe(const char *name, dw_description *description, bool *moves,
                           dw_error *error);

/* The device in the world, whose axes are x to the right, y away and z up from the floor. */
dw_pose dw_demo_pose(bool moves, double seconds);
