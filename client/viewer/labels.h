/* The scene's labels, in the system's sans-serif font. It also defines dw_shell_text_width. */
#pragma once

#include "client/viewer/scene/sketch.h"
#include "depthwire.h"

dw_status dw_labels_open(dw_error *error);

/* Pixels in a window unit, for all that is measured and drawn from now on. */
void dw_labels_set_density(float density);

/* The window's size is in pixels. */
void dw_labels_draw(const dw_sketch *sketch, int width, int height);
