#include "client/viewer/feeds.h"

#include <stdio.h>

#include "client/viewer/scene/shell.h"
#include "common/base/error.h"
#include "source/rig/file.h"
#include "source/source.h"

static const dw_window_options *window;
static dw_viewer *scene;
static dw_feed_setup shared;

/* It is never freed, since a feed that is left behind may still read it. */
static dw_rig_file rig;

static struct {
    dw_feed *feed;
    dw_error end;
} cameras[DW_MAX_CAMERAS];

/* ---- The scene's shell ---- */

void dw_shell_choose(unsigned camera, const dw_stored_choice *choice) {
    if (cameras[camera].feed)
        dw_feed_choose(cameras[camera].feed, choice);
}

void dw_shell_tilt(unsigned camera, double degrees) {
    dw_feed_tilt(cameras[camera].feed, degrees);
}

void dw_shell_pause(unsigned camera, bool paused) {
    dw_feed_pause(cameras[camera].feed, paused);
}

void dw_shell_seek(unsigned camera, uint64_t index) {
    dw_feed_seek(cameras[camera].feed, index);
}

/* ---- Starting and stopping ---- */

static dw_status start_rig(dw_error *error) {
    DW_TRY(dw_rig_file_load(&rig, window->name, &window->source, error));
    dw_rig_file_hide_sourceless(&rig);
    for (unsigned i = 0; i < rig.count; i++) {
        const dw_rig_entry *entry = &rig.cameras[i];
        dw_feed_setup setup = shared;
        setup.name = entry->source;
        setup.options.named = (const char *const *)entry->named;
        setup.background = true;
        dw_viewer_set_camera(scene, i, entry->name, &entry->pose);
        DW_TRY(dw_feed_start(&setup, &cameras[i].feed, error));
    }
    return DW_OK;
}

dw_status dw_feeds_start(const dw_window_options *options, dw_viewer *viewer, void (*wake)(void),
                         dw_error *error) {
    window = options;
    scene = viewer;
    shared = (dw_feed_setup){options->name, options->source,
                             .background = dw_source_name_is_remote(options->name),
                             .patient = !options->closes_at_end, .wake = wake};
    if (dw_rig_file_is_named(options->name))
        return start_rig(error);
    return dw_feed_start(&shared, &cameras[0].feed, error);
}

void dw_feeds_stop(void) {
    for (unsigned i = 0; i < DW_MAX_CAMERAS; i++) {
        dw_feed_stop(cameras[i].feed);
        cameras[i].feed = NULL;
    }
}

/* ---- News ---- */

static void take_end(unsigned camera, dw_error *end) {
    /* Only its server can say that a link is a rig's. */
    if (end->status == DW_ERROR_RIG && !rig.count) {
        dw_feeds_stop();
        if (start_rig(end) == DW_OK)
            return;
    }
    dw_viewer_end(scene, camera, end->status, end->message);
    cameras[camera].end = *end;
}

static void deliver(unsigned camera) {
    dw_feed_news news;
    dw_feed_take(cameras[camera].feed, &news);
    char *name = news.picture.description.name;
    if (window->title)
        snprintf(name, sizeof news.picture.description.name, "%s", window->title);
    if (news.has_picture)
        dw_viewer_show(scene, camera, &news.picture);
    if (news.has_notice)
        dw_viewer_notice(scene, camera, news.notice.code, news.notice.text);
    if (news.end.status != DW_OK)
        take_end(camera, &news.end);
}

void dw_feeds_deliver(void) {
    for (unsigned i = 0; i < scene->camera_count; i++)
        if (cameras[i].feed)
            deliver(i);
}

bool dw_feeds_have_ended(void) {
    for (unsigned i = 0; i < scene->camera_count; i++)
        if (cameras[i].feed && cameras[i].end.status == DW_OK)
            return false;
    return true;
}

dw_status dw_feeds_outcome(dw_error *error) {
    for (unsigned i = 0; i < scene->camera_count; i++) {
        const dw_error *end = &cameras[i].end;
        const char *name = scene->cameras[i].name;
        if (end->status != DW_OK && end->status != DW_END)
            return dw_fail(error, end->status, "%s%s%s", name, *name ? ": " : "", end->message);
    }
    return DW_OK;
}
