/* Reads a source on a thread of its own, so that the window never waits for a frame. */
#pragma once

#include "client/viewer/scene/picture.h"
#include "proto/control.h"

/* What it points to lasts as long as the process. */
typedef struct dw_feed_setup {
    const char *name;
    dw_source_options options; /* but for `on_notice` and `user` */
    bool background;           /* it is opened on the feed's thread, and a failure comes as news */
    bool patient;              /* a server that is not there is waited for */
    void (*wake)(void);        /* called, on any thread, when there is news */
} dw_feed_setup;

/* What has happened since it was last taken, in this order. */
typedef struct dw_feed_news {
    bool has_picture, has_notice;
    dw_picture picture;
    dw_remark notice;
    dw_error end; /* DW_OK while it goes on */
} dw_feed_news;

typedef struct dw_feed dw_feed;

dw_status dw_feed_start(const dw_feed_setup *setup, dw_feed **feed, dw_error *error);
/* A feed that is still opening its source is left behind, for the process to end. */
void dw_feed_stop(dw_feed *feed);

/* The caller releases the picture. */
void dw_feed_take(dw_feed *feed, dw_feed_news *news);

/* Each replaces an earlier request of its kind that has not been carried out. */
void dw_feed_choose(dw_feed *feed, const dw_stored_choice *choice);
void dw_feed_tilt(dw_feed *feed, double degrees);
void dw_feed_pause(dw_feed *feed, bool paused);
/* That frame comes even while paused. Any picture before it already has its index, so that quick
 * steps add up. */
void dw_feed_seek(dw_feed *feed, uint64_t index);
