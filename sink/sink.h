/* What the commands and the transfer need from a sink, beyond the public header. */
#pragma once

#include "sink/driver.h"

typedef struct dw_sink_totals {
    uint64_t frames;  /* written */
    uint64_t missing; /* made by the camera and not written, wherever they were lost */
    uint64_t dropped; /* those of them that this sink had no room for */
    uint64_t gaps;    /* runs of missing frames */
    uint64_t bytes;
    int64_t duration_ns;
} dw_sink_totals;

struct dw_sink {
    dw_sink_options options; /* its strings are cleared after opening */
    dw_workers *workers;
    dw_sink_driver *driver;
    dw_error failure; /* the first, which stays */
    dw_sink_totals totals;
    dw_sink_extent extent;
    uint64_t cameras_seen;        /* a bit for each of a rig's cameras, or bit 0 for the only one */
    uint64_t unreported;          /* missing frames that the driver has yet to be told of */
    uint64_t source_loss;         /* dw_source_missing, as far as it has been counted */
    struct dw_importer *importer; /* for dw_sink_write */
};

/* Whether one such sink holds all of a rig's cameras. `format` is as in the options. */
bool dw_sink_takes_sets(const char *name, const char *format);

/* Opens a sink for a source's frames. Its driver gets `extra`, which may be NULL. */
dw_status dw_sink_open_with(const void *extra, const char *name, const dw_sink_options *options,
                            dw_sink **sink, dw_error *error);

/* dw_sink_close, which also gives the final totals. */
dw_status dw_sink_finish(dw_sink *sink, dw_sink_totals *totals, dw_error *error);

/* From now on frames that must be coded wait for a thread of the sink's own. */
dw_status dw_sink_work_in_background(dw_sink *sink, dw_error *error);

/* Counts frames that should have come next. */
void dw_sink_count_missing(dw_sink *sink, uint64_t count);

/* Writes a frame, or counts it as missing. `input.missing` is filled in here. */
dw_status dw_sink_put(dw_sink *sink, dw_sink_input input, dw_error *error);

/* Due before the first read of a source whose frames the sink will get. */
dw_status dw_sink_attach(dw_sink *sink, dw_source *source, dw_error *error);

/* Counts what the source has lost since the last call. Due once more when reading stops. */
void dw_sink_follow_loss(dw_sink *sink, const dw_source *source);

/* Both that and dw_sink_put, for the frame that has just been read. */
dw_status dw_sink_put_from(dw_sink *sink, dw_source *source, const dw_frame *frame, bool may_wait,
                           dw_error *error);

/* For a driver's `attach`: fails if the source reads the file or the folder of parts at `path`. */
dw_status dw_sink_check_unread(const char *path, dw_source *source, dw_error *error);
