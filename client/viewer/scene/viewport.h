/* Where the picture lies in the window, and what lies under a spot. */
#pragma once

#include "client/viewer/scene/viewer.h"

/* The user's choice, or the nearest that the picture's streams allow. */
dw_display dw_viewport_display(const dw_viewer *viewer);

/* In the space of that camera's picture. From the current camera, its picture just fits the
 * viewport.
 */
dw_eye dw_viewport_eye(const dw_viewer *viewer, unsigned camera);

/* Where a flat view puts a stream. Both are empty if it does not show it. */
typedef struct dw_pane {
    dw_rect image;
    dw_rect visible; /* the part of that which is drawn */
} dw_pane;

dw_pane dw_viewport_pane(const dw_viewer *viewer, dw_stream stream);

#define DW_WHOLE_IMAGE ((dw_magnifier){1, {0.5F, 0.5F}})

/* Zooms the flat views, and moves their images by `shift` window units. */
void dw_viewport_magnify(dw_viewer *viewer, float factor, dw_spot shift);

/* The distances at the two ends of the colour map. */
dw_span dw_viewport_tint_span(const dw_viewer *viewer);

/* A point in the space of one camera's picture. */
typedef struct dw_reading {
    unsigned camera;
    dw_vec3 point;
} dw_reading;

dw_vec3 dw_viewport_to_orbit(const dw_viewer *viewer, dw_reading reading);

/* The reading that is shown at a spot, in any view. */
bool dw_viewport_pick(const dw_viewer *viewer, dw_spot spot, dw_reading *reading);
