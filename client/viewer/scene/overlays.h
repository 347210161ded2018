/* What lies over the picture: the state of the connection, the list of keys, the distance under the
 * cursor, and passing messages. */
#pragma once

#include "client/viewer/scene/viewer.h"

void dw_overlays_sketch(dw_viewer *viewer);

/* The camera whose state there is a card about, or NULL. */
const dw_scene_camera *dw_overlays_camera_on_card(const dw_viewer *viewer);
