/* The controls that show a quantity. Each fills the box that it is given. */
#pragma once

#include "client/viewer/scene/viewer.h"

#define DW_CLIP_HANDLE_WIDTH 32.0F

/* The source's name, its size, and how true its streams are. */
void dw_gauge_source(dw_viewer *viewer, dw_rect box);
/* The bandwidth graph, with frame rate, latency and skips. */
void dw_gauge_bandwidth(dw_viewer *viewer, dw_rect box);
/* The colour map in metres, with a handle for each clip. Sets `viewer->scale`. */
void dw_gauge_scale(dw_viewer *viewer, dw_rect box);
/* The place in a recording. Sets `viewer->timeline`. */
void dw_gauge_timeline(dw_viewer *viewer, dw_rect box);
