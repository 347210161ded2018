/* Tells a reader who asked for exact frames when a stream is not exact. */
#pragma once

#include "depthwire.h"

/* Starts out zeroed. */
typedef struct dw_exactness {
    bool wanted[DW_STREAM_COUNT];
    int32_t worst_told[DW_STREAM_COUNT]; /* a max_error */
} dw_exactness;

/* Due for each choice that is accepted. Naming `exact`, or nothing at all, asks for every bit. */
void dw_exactness_choose(dw_exactness *exactness, const char *default_profile,
                         const dw_choice *choice);

/* Due for each frame. Gives a notice once, and again only when a stream becomes worse. */
void dw_exactness_check(dw_exactness *exactness, const dw_description *description,
                        const dw_source_options *options);
