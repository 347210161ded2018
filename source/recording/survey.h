/* What can be said of a whole recording without decoding it. */
#pragma once

#include "source/driver.h"
#include "source/recording/parts.h"

/* Makes each part go on from the one before, and gives the extent of them all. */
dw_status dw_survey_measure(dw_parts *parts, unsigned streams, dw_extent *whole, dw_error *error);

/* Reads the description of every segment. */
void dw_survey_fidelity(const dw_parts *parts, dw_survey *survey);
