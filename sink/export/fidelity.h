/* How far an export's depth is from the sensor's: what the source did to it, and what we do. */
#pragma once

#include "sink/export/format.h"

/* Calls dw_export_rate_value for each value, for a conversion to `units_per_metre`. */
void dw_export_rate_units(dw_export *export);

/* `depth` is the source's image, or NULL. Safe on any thread. */
dw_export_changes dw_export_measure_changes(const dw_export *export, const uint16_t *depth);

/* Makes `written` true of this frame too, and says whether that changed it. */
bool dw_export_update_labels(dw_export *export, const dw_export_job *job);

void dw_export_mention_changes(const dw_export *export);
