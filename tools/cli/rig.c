#include "tools/cli/rig.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "source/source.h"
#include "tools/cli/console.h"
#include "tools/cli/file_limit.h"
#include "tools/cli/source_options.h"

/* How far a sink for one set looks for a whole one. */
#define MAX_OPENING_SETS 300

static void say_notice(void *user, unsigned camera, dw_notice notice, const char *message) {
    (void)user, (void)camera, (void)notice;
    cli_say("%s", message);
}

static dw_source_options users_options(void) {
    dw_source_options options = cli_source;
    options.named = (const char *const *)cli_driver_values.items;
    cli_raise_file_limit();
    return options;
}

static void pace_if_endless(dw_rig_cameras *rig) {
    if (rig->endless && cli_source_paces_endless())
        rig->rate = DW_RATE_RECORDED;
}

dw_status cli_rig_open(const char *name, dw_rig_setup setup, dw_rig_cameras **rig,
                       dw_error *error) {
    dw_source_options options = users_options();
    setup.on_notice = setup.on_notice ? setup.on_notice : say_notice;
    DW_TRY(dw_rig_cameras_open(name, &options, &setup, rig, error));
    pace_if_endless(*rig);
    return DW_OK;
}

dw_status cli_rig_open_sets(const char *name, dw_rig **rig, dw_error *error) {
    dw_source_options options = users_options();
    DW_TRY(dw_rig_open(name, &options, rig, error));
    pace_if_endless(dw_rig_cameras_of(*rig));
    return DW_OK;
}

dw_status cli_rig_read(dw_rig *rig, dw_frame_set *set, dw_error *error) {
    dw_rig_cameras_of(rig)->waiter.watched = cli_interrupt_descriptor();
    while (!cli_interrupted()) {
        dw_status status = dw_rig_read(rig, set, DW_FOREVER, error);
        if (status != DW_INTERRUPTED)
            return status;
    }
    return dw_fail(error, DW_END, "interrupted");
}

cli_ros_name cli_rig_ros_name(const char *name) {
    cli_ros_name made;
    snprintf(made.text, sizeof made.text, "%s%s", isalpha((unsigned char)*name) ? "" : "camera_",
             name);
    for (char *dash; (dash = strchr(made.text, '-'));)
        *dash = '_';
    return made;
}

bool cli_is_served_rig(const char *name) {
    if (!dw_source_name_is_remote(name))
        return false;
    dw_rig_file rig;
    dw_status status = dw_rig_file_load(&rig, name, &cli_source, NULL);
    dw_rig_file_destroy(&rig);
    return status == DW_OK;
}

/* ---- A transfer for each camera ---- */

static bool goes_on(void *user, const dw_frame *frame) {
    (void)frame;
    return dw_rig_camera_goes_on(user);
}

static dw_status transfer_camera(void *user, dw_rig_camera *camera, dw_error *error) {
    dw_sink *sink = ((cli_rig_sinks *)user)->sinks[camera->member.index];
    return dw_transfer_run(&(dw_transfer){camera->source, sink, .on_read = goes_on, .user = camera},
                           error);
}

static void show_progress(const dw_rig_cameras *rig) {
    uint64_t frames = 0;
    unsigned there = 0;
    for (unsigned i = 0; i < rig->count; i++) {
        frames += rig->cameras[i].member.frames;
        there += !rig->cameras[i].away;
    }
    cli_progress("%" PRIu64 " frames, from %u of %u cameras", frames, there, rig->count);
}

dw_status cli_rig_transfer(cli_rig_sinks *outputs, dw_error *error) {
    dw_rig_cameras *rig = outputs->rig;
    dw_status status = DW_OK;
    cli_catch_interrupts();
    dw_rig_cameras_start(rig, transfer_camera, outputs);
    while (dw_rig_cameras_supervise(rig)) {
        status = status == DW_OK ? cli_rig_sinks_list(outputs, error) : status;
        if (cli_interrupted() || status != DW_OK)
            dw_rig_cameras_end(rig);
        show_progress(rig);
        struct pollfd interrupt = {rig->ending ? -1 : cli_interrupt_descriptor(), POLLIN, 0};
        dw_waiter_wait(&rig->waiter, &interrupt, dw_clock_monotonic_ns() + DW_RIG_TICK_NS);
    }
    cli_progress_end();
    return status;
}

dw_status cli_rig_save(const char *name, const char *folder, const char *format, dw_error *error) {
    cli_rig_sinks outputs = {0};
    cli_source.complete = true;
    /* A recording's poses are in its rig.json, where they can be corrected. */
    DW_TRY(cli_rig_open(name, (dw_rig_setup){.places = !format}, &outputs.rig, error));
    dw_status status = cli_rig_sinks_open_folder(&outputs, folder, format, name, error);
    if (status == DW_OK)
        status = cli_rig_transfer(&outputs, error);
    status = cli_rig_sinks_close(&outputs, status, error);
    dw_rig_cameras_close(outputs.rig);
    return status;
}

/* ---- One sink for all ---- */

static dw_status put_set(dw_rig *rig, const dw_frame_set *set, dw_sink *sink, dw_error *error) {
    unsigned last = set->count - 1;
    while (!set->present[last])
        last--;
    for (unsigned i = 0; i <= last; i++) {
        if (!set->present[i])
            continue;
        cli_ros_name name = cli_rig_ros_name(dw_rig_name(rig, i));
        dw_sink_camera camera = {i, name.text, dw_rig_pose(rig, i), .ends_set = i == last};
        dw_sink_input input = {&set->frames[i], dw_rig_describe(rig, i), .may_wait = true,
                               .camera = &camera};
        dw_sink_count_missing(sink, set->frames[i].skipped);
        dw_status status = dw_sink_put(sink, input, error);
        if (status == DW_ERROR_UNSUPPORTED)
            dw_error_prefix(error, "%s", dw_rig_name(rig, i));
        DW_TRY(status);
    }
    return DW_OK;
}

static bool has_every_camera(const dw_rig_cameras *rig, const dw_frame_set *set) {
    for (unsigned i = 0; i < set->count; i++)
        if (!set->present[i] && rig->cameras[i].entry->source && !rig->cameras[i].away)
            return false;
    return true;
}

/* Cameras do not begin together, so the very first set often lacks some. */
static dw_status put_first_whole_set(dw_rig *rig, dw_sink *sink, dw_error *error) {
    dw_frame_set set;
    dw_status status;
    while ((status = cli_rig_read(rig, &set, error)) == DW_OK &&
           !has_every_camera(dw_rig_cameras_of(rig), &set))
        dw_frame_set_release(&set);
    if (status == DW_END && !cli_interrupted())
        return dw_fail(
            error, DW_ERROR_DATA,
            "none of the first sets has every camera; give a later --start, or make OUT a folder");
    if (status != DW_OK)
        return status == DW_END ? DW_OK : status;
    for (unsigned i = 0; i < set.count; i++)
        dw_sink_count_missing(sink,
                              !set.present[i] && dw_rig_cameras_of(rig)->cameras[i].entry->source);
    status = put_set(rig, &set, sink, error);
    dw_frame_set_release(&set);
    return status;
}

static dw_status attach_cameras(dw_rig_cameras *rig, dw_sink *sink, dw_error *error) {
    for (dw_rig_camera *each = rig->cameras; each < rig->cameras + rig->count; each++)
        if (each->state == DW_CAMERA_OPEN)
            DW_TRY(dw_sink_attach(sink, each->source, error));
    return DW_OK;
}

static dw_status put_sets(dw_rig *rig, dw_sink *sink, dw_error *error) {
    dw_frame_set set;
    dw_status status;
    while ((status = cli_rig_read(rig, &set, error)) == DW_OK) {
        status = put_set(rig, &set, sink, error);
        dw_frame_set_release(&set);
        DW_TRY(status);
        cli_progress("%" PRIu64 " frames, %" PRIu64 " missing", sink->totals.frames,
                     sink->totals.missing);
    }
    uint64_t missing = 0;
    for (unsigned i = 0; i < dw_rig_cameras_of(rig)->count; i++)
        missing += dw_rig_missing(rig, i);
    dw_sink_count_missing(sink, missing - DW_MIN(missing, sink->totals.missing));
    return status == DW_END ? DW_OK : status;
}

dw_status cli_rig_fuse(const char *name, dw_sink *sink, dw_error *error) {
    dw_rig *rig;
    cli_source.complete = true;
    bool one_set = sink->driver->frame_limit == 1;
    if (one_set)
        cli_source.frames = MAX_OPENING_SETS;
    DW_TRY(cli_rig_open_sets(name, &rig, error));
    cli_catch_interrupts();
    dw_status status = attach_cameras(dw_rig_cameras_of(rig), sink, error);
    if (status == DW_OK)
        status = one_set ? put_first_whole_set(rig, sink, error) : put_sets(rig, sink, error);
    cli_progress_end();
    dw_rig_close(rig);
    return status;
}
