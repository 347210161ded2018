/* Tells a reader when a stream is less exact than they asked for. */
#pragma once

#include "depthwire.h"

/* Starts out zeroed. */
typedef struct dw_exactness {
    bool wanted[DW_STREAM_COUNT];            /* every bit was asked for */
    bool named[DW_STREAM_COUNT];             /* a pipeline was asked for by name */
    dw_stream_info checked[DW_STREAM_COUNT]; /* the last that was held against its pipeline */
    int32_t worst_told[DW_STREAM_COUNT];     /* a max_error */
} dw_exactness;

/* Due for each choice that is accepted. Naming `exact`, or nothing at all, asks for every bit. */
void dw_exactness_choose(dw_exactness *exactness, const char *default_profile,
                         const dw_choice *choice);

/* Due for each frame. Gives a notice once, and again only when a stream becomes worse. */
void dw_exactness_check(dw_exactness *exactness, const dw_description *description,
                        const dw_source_options *options);
