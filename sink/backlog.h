/* Runs a driver on a thread of its own, so that coding a recording holds up no server. */
#pragma once

#include "sink/driver.h"

/* The most bytes of pixels that wait: over a second of a Kinect's. */
#define DW_BACKLOG_BYTES ((size_t)64 << 20)

/* Replaces `*driver` with one that owns it. On failure nothing has changed. */
dw_status dw_backlog_wrap(dw_sink_driver **driver, dw_error *error);
