/* The recorder's own options. */
#pragma once

#include "sink/driver.h"

typedef struct dw_recorder_options {
    uint32_t key_every;
    double split;  /* the seconds of each part; 0 writes a single file */
    uint64_t keep; /* the most bytes of parts; 0 keeps all */
} dw_recorder_options;

extern const dw_named_option dw_recorder_option_table[];

dw_status dw_recorder_options_read(const dw_sink_options *given, dw_recorder_options *options,
                                   dw_error *error);
