/* The depth of whatever stood still through a run of frames. */
#pragma once

#include "depthwire.h"

#define ALIGN_MAX_FRAMES 120

/* Writes each pixel's median, or a hole where something moved or readings were mostly lacking. The
 * images, of which there are 1 to ALIGN_MAX_FRAMES, have the geometry's format. */
dw_status align_still_depth(dw_geometry *geometry, const dw_image *images, unsigned count,
                            uint16_t *still, dw_error *error);
