/* Tells the still regions of a depth image from the moving ones, by a sparse grid of samples. */
#pragma once

#include "depthwire.h"

typedef struct dw_motion dw_motion;

/* NULL when out of memory. */
dw_motion *dw_motion_create(const dw_format *format);
void dw_motion_destroy(dw_motion *motion);

/* Takes the next image, and returns the percentage of its readings that lie in moving or noisy
 * regions. Motion is measured against each value's `allowance`, and values that have none are left
 * out. */
unsigned dw_motion_update(dw_motion *motion, const uint16_t *image, const uint16_t *allowance);

/* For each DW_WITHIN_CHUNK pixels of the last image, whether they start in a still region. */
const bool *dw_motion_still_chunks(const dw_motion *motion);
