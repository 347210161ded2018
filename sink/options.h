/* The named options of sinks. */
#pragma once

#include "sink/driver.h"

/* Moves the named values that stand for fields into those fields. */
dw_status dw_sink_options_resolve(dw_sink_options *options, dw_error *error);

/* Refuses a name that neither stands for a field nor is among the type's own options. */
dw_status dw_sink_options_check(const dw_sink_options *options, const dw_sink_type *type,
                                dw_error *error);
