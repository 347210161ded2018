/* How the encoder sizes depth up, mostly from a few of its rows. `samples` are the band's own. */
#pragma once

#include "common/codec/native/band.h"

/* Whether the contour model suits: the readings lie in terraces whose edges flicker, or
 * which a filter is holding; `steady` says that there is one. */
bool dw_survey_has_contours(dw_band_job job, const uint8_t *pixels, bool steady);

/* Whether levels in the band's palette, which must hold the samples, take fewer bits than the
 * samples do, by more than its last additions cost. */
bool dw_survey_palette_pays(const dw_band *band, const uint8_t *samples);

dw_gradient_mode dw_survey_mode(dw_band_job job, const uint8_t *pixels);

/* A flag in scratch memory for each value that the palette lacks; or NULL if no row has a gap. With
 * `gaps` NULL, all rows are searched. */
const uint8_t *dw_survey_missing(dw_band_job job, const uint8_t *samples, const bool *gaps);
