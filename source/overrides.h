/* The options that replace what a source says of its lens and its depth unit. */
#pragma once

#include "depthwire.h"

static inline bool dw_overrides_unit(const dw_source_options *options) {
    return options->units_per_metre || options->metres_per_unit != 0;
}

/* Refuses an override that no camera could have, or that this source has no use for. */
dw_status dw_overrides_check(const dw_source_options *options, const dw_description *description,
                             dw_error *error);

/* Applying them again changes nothing. */
void dw_overrides_apply(const dw_source_options *options, dw_description *description);
