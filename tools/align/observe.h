/* Watches one camera for a moment, and finds the tags and the surfaces that it sees. */
#pragma once

#include "tools/align/still.h"
#include "tools/align/surface.h"

typedef struct align_view {
    align_tag tags[ALIGN_MAX_TAGS]; /* at least one */
    size_t tag_count;
    align_surface surface;
    dw_pose on_device; /* of the depth camera */
} align_view;

/* Reads up to `frames`. The view starts out zeroed, and the caller destroys its surface whether or
 * not this succeeds. A message speaks of the camera as "it". */
dw_status align_observe(dw_source *source, unsigned frames, align_detector *detector,
                        align_view *view, dw_error *error);
