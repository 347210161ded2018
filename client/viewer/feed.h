/* Reads a source on a thread of its own, so that the window never waits for a frame. */
#pragma once

#include "client/viewer/scene/picture.h"
#include "proto/control.h"

/* Opens the source with this on_notice and user in its options. */
typedef dw_status dw_feed_opener(const char *name, const dw_source_options *hooks,
                                 dw_source **source, dw_error *error);

/* What has happened since it was last taken, in this order. */
typedef struct dw_feed_news {
    bool has_picture, has_notice;
    dw_picture picture;
    dw_remark notice;
    dw_error end; /* DW_OK while it goes on */
} dw_feed_news;

typedef struct dw_feed dw_feed;

/* What is on this machine is opened at once. A server is opened in the background and, if
 * `patient`, waited for. `wake` is called, on any thread, when there is news. */
dw_status dw_feed_start(const char *name, dw_feed_opener *open, bool patient, void (*wake)(void),
                        dw_feed **feed, dw_error *error);
/* A feed that is still waiting for its server is left behind, for the process to end. */
void dw_feed_stop(dw_feed *feed);

/* The caller releases the picture. */
void dw_feed_take(dw_feed *feed, dw_feed_news *news);

/* Each replaces an earlier request of its kind that has not been carried out. */
void dw_feed_choose(dw_feed *feed, const dw_stored_choice *wish);
void dw_feed_tilt(dw_feed *feed, double degrees);
void dw_feed_pause(dw_feed *feed, bool paused);
/* That frame comes even while paused. Any picture before it already has its index, so that quick
 * steps add up. */
void dw_feed_seek(dw_feed *feed, uint64_t index);
