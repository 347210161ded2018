/* The native viewer. A process runs it once, and then ends. */
#pragma once

#include "client/viewer/feed.h"

#define DW_WINDOW_LEAST_SIDE 360

typedef struct dw_window_options {
    const char *name;
    const char *title; /* NULL for the source's own name */
    dw_source_options source;
    int width, height;
    int display; /* a dw_display */
    bool surface, fullscreen, controls_hidden;
    bool closes_at_end; /* otherwise it waits for a server, and stays open after the last frame */
} dw_window_options;

/* Returns when the user is done, with the error that ended the source if there was one. */
dw_status dw_window_run(const dw_window_options *options, dw_error *error);
