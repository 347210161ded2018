/* The named options of sinks. */
#pragma once

#include "sink/driver.h"

/* Those of every sink that writes files, and those of every export. */
extern const dw_named_option dw_sink_file_options[], dw_sink_export_options[];

/* Moves the named values that stand for fields into those fields. */
dw_status dw_sink_options_resolve(dw_sink_options *options, dw_error *error);

/* Refuses a name that neither stands for a field nor is among the type's own options. */
dw_status dw_sink_options_check(const dw_sink_options *options, const dw_sink_type *type,
                                dw_error *error);
