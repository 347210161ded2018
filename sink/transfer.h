/* The one loop that moves frames from a source to a sink, and tells the sink what was lost. */
#pragma once

#include "sink/sink.h"

typedef struct dw_transfer {
    dw_source *source;
    dw_sink *sink;
    /* May be NULL. It gets every frame after `sink`, and those still queued at a live source when
     * `sink` wants no more. If it fails the transfer goes on, and closing it tells why. */
    dw_sink *copy;
    bool keeps_pace; /* `copy` drops frames sooner than hold up even a source that could wait */

    /* May be NULL. Called after every read: with the frame, or with NULL if the read was
     * interrupted or timed out. False ends the transfer. */
    bool (*on_read)(void *user, const dw_frame *frame);
    void *user;
} dw_transfer;

/* DW_OK when the source has ended, the sink wants no more, or `on_read` says so. The caller then
 * reads the sinks' totals and closes them. */
dw_status dw_transfer_run(const dw_transfer *transfer, dw_error *error);
