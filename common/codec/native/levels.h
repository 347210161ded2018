/* How the encoder sizes depth up and turns it into levels. `samples` are the band's own. */
#pragma once

#include "common/codec/native/band.h"

/* Loads the skewed plane, and writes the palette's additions. False if they do not fit it; the band
 * may then be given a rest from palettes. */
bool dw_levels_load_by_palette(dw_band_job job, const uint8_t *samples, dw_byte_writer *writer);

/* Whether neighbours seldom differ by just 1, as after `within`, so that a palette brings them
 * closer. */
bool dw_levels_are_apart(const dw_band *band, const uint8_t *samples);

/* The median filter's radius in levels, from the skewed plane and the past one; or 0 for a frame
 * that it let through whole. With too few changes to tell, it is the radius last found. */
unsigned dw_levels_find_radius(dw_band *band);
