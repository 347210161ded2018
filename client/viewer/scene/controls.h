/* The bars at the top and bottom of the window. */
#pragma once

#include "client/viewer/scene/viewer.h"

/* Lays them out to suit the window's width, and sets the viewport and the sliders' tracks. */
void dw_controls_sketch(dw_viewer *viewer);
