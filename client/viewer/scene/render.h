/* Drawing, through the shell's GPU. */
#pragma once

#include "client/viewer/scene/viewer.h"

/* Sends over the images that have changed. */
void dw_render_upload(dw_viewer *viewer);

/* The background and the picture. */
void dw_render_picture(const dw_viewer *viewer, float density);
/* The shapes of the sketch, over that. */
void dw_render_shapes(const dw_viewer *viewer, float density);
