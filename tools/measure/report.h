/* What `measure` prints. docs/serving.md lists the fields. */
#pragma once

#include <jansson.h>

#include "tools/measure/load.h"
#include "tools/measure/tally.h"

typedef struct measurement {
    dw_description description;
    frame_tally tally;
    load_summary others; /* no clients without --clients */
} measurement;

void report_progress(const frame_tally *tally);
void report_text(const measurement *result);
json_t *report_json(const measurement *result);
