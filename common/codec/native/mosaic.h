/* RGB that a driver made from a mosaic is coded as that mosaic, the driver's recipe, and
 * corrections for the bytes that the rule gets wrong. The mosaic is in the job's scratch planes,
 * and the corrections are in its list. */
#pragma once

#include "common/codec/native/band.h"

/* Sets the band's recipe, gathers the mosaic and lists the corrections. False if no recipe is near
 * enough to pay. */
bool dw_mosaic_fit(dw_band_job job, const uint8_t *pixels, size_t *numbers);

/* False if a correction lies outside the band. */
bool dw_mosaic_rebuild(dw_band_job job, size_t numbers, uint8_t *pixels);
