/* The window's feeds: one for a source, or one for each camera of a rig. It defines the calls of
 * scene/shell.h that steer them. */
#pragma once

#include "client/viewer/scene/viewer.h"
#include "client/viewer/window.h"

/* One camera on this machine is opened at once, and anything else in the background. `wake` is as
 * in dw_feed_setup. Stop the feeds even if this fails. */
dw_status dw_feeds_start(const dw_window_options *options, dw_viewer *viewer, void (*wake)(void),
                         dw_error *error);
void dw_feeds_stop(void);

/* Passes what has happened on to the viewer. */
void dw_feeds_deliver(void);

/* Whether every source has ended at some time. */
bool dw_feeds_have_ended(void);
/* The error that ended one of them, if any. */
dw_status dw_feeds_outcome(dw_error *error);
