/* What lies over the picture: the state of the connection, the list of keys, the distance under the
 * cursor, and passing messages. */
#pragma once

#include "client/viewer/scene/viewer.h"

void dw_overlays_sketch(dw_viewer *viewer);
