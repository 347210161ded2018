/* Where the picture lies in the window, and what lies under a spot. */
#pragma once

#include "client/viewer/scene/viewer.h"

/* The user's choice, or the nearest that the picture's streams allow. */
dw_display dw_stage_display(const dw_viewer *viewer);

/* In the space of the picture's camera. Seen from there, the picture just fits the stage. */
dw_eye dw_stage_eye(const dw_viewer *viewer);

/* Where a flat view puts this stream; empty if it does not show it. */
dw_rect dw_stage_pane(const dw_viewer *viewer, dw_stream stream);

/* The distances at the two ends of the colour map. */
dw_span dw_stage_tint_span(const dw_viewer *viewer);

/* A point of the picture's camera, in the space of the orbit. */
dw_vec3 dw_stage_to_orbit(const dw_viewer *viewer, dw_vec3 point);

/* The point that a depth pixel saw. False for a hole, or a reading that is clipped. */
bool dw_stage_point(const dw_viewer *viewer, unsigned x, unsigned y, dw_vec3 *point);

/* The point that is shown at a spot, in any view. */
bool dw_stage_pick(const dw_viewer *viewer, dw_spot spot, dw_vec3 *point);
