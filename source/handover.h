/* How `depthwire run` tells the stand-in for libfreenect, in another process, what to open: the
 * name is in DEPTHWIRE_SOURCE, and DEPTHWIRE_SOURCE_OPTIONS has a named value on each line. */
#pragma once

#include "depthwire.h"

/* Sets both variables. `named` ends with NULL. */
dw_status dw_handover_offer(const char *name, const char *const *named, dw_error *error);

/* How long a call of the sync wrapper waits for a frame. It goes in DEPTHWIRE_TIMEOUT, in seconds;
 * without that, it is DW_FOREVER. */
dw_status dw_handover_offer_timeout(const char *seconds, dw_error *error);
int dw_handover_timeout_ms(void);

/* NULL if no source was handed over. */
const char *dw_handover_name(void);

/* Opens that source. The handed-over options replace those of `defaults`. */
dw_status dw_handover_open(const dw_source_options *defaults, dw_source **source, dw_error *error);
