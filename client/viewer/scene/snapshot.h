/* Saving this moment, through the shell. */
#pragma once

#include "client/viewer/scene/viewer.h"

/* The window, which must hold the picture alone. */
void dw_snapshot_png(const dw_viewer *viewer);

/* Every reading between the clips, with its colour if there is one. */
void dw_snapshot_ply(dw_viewer *viewer);
