/* Moves all the cameras together until the surfaces that they share coincide: point-to-plane ICP,
 * with the tag to hold whatever the surfaces leave free, such as a slide along a bare floor. */
#pragma once

#include "tools/align/surface.h"

typedef struct align_camera {
    const align_tag *tag;
    const align_surface *surface;
    dw_pose pose; /* from the depth camera to the tag, which is the world */

    /* How well it agrees with the others. Lengths are in metres. */
    double tag_offset; /* the furthest that it puts a corner of the tag from where they all do */
    double shared;     /* the share of its patches that another camera sees too */
    double gap;        /* the median distance from those to the other's surface; NaN with none */
    /* The gap that a tenth of them pass, in units of the depth error that is to be expected. Depth
     * that is bent can fit well over most of the view. */
    double wide_gap_in_errors;
} align_camera;

/* Takes each camera's tag and surface, and sets the rest. */
dw_status align_refine(align_camera *cameras, size_t count, dw_error *error);
