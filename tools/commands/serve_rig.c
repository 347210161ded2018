#include "tools/commands/serve_rig.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "server/server_sink.h"
#include "tools/cli/console.h"
#include "tools/cli/rig.h"
#include "tools/cli/source_options.h"

/* Recordings play once they have been watched this long, by when a client has all its cameras. */
#define WATCH_TICK_NS (50 * DW_NS_PER_MS)

struct served_rig {
    served_rig_setup setup;
    cli_rig_sinks recording; /* it has the cameras, and sinks only with --record */
    dw_fanout *_Atomic fanouts[DW_MAX_CAMERAS];
    bool finished[DW_MAX_CAMERAS]; /* its fan-out has been told that the camera is done */
    dw_pace pace;
    bool needs_watcher;
    int64_t play_ns; /* when they may begin to play; 0 while nobody watches */
    int play_event;  /* can be read while they may play */
};

typedef struct served_camera {
    served_rig *rig;
    dw_rig_camera *camera;
} served_camera;

static void on_notice(void *user, unsigned camera, dw_notice notice, const char *message) {
    served_rig *rig = user;
    rig->setup.log(NULL, message);
    if (rig->fanouts[camera])
        dw_fanout_notify(rig->fanouts[camera], notice, message);
}

/* ---- A camera's thread ---- */

/* A rig's recordings play while any one of them is watched, so that they stay in step. */
static bool await_watcher(void *user, const dw_frame *frame) {
    (void)frame;
    const served_camera *served = user;
    struct pollfd events[] = {{served->camera->rig->end_event, POLLIN, 0},
                              {served->rig->play_event, POLLIN, 0}};
    while (served->rig->needs_watcher && poll(events, 2, -1) <= 0)
        continue;
    return dw_rig_camera_goes_on(served->camera);
}

static void log_remark(void *user, dw_notice notice, const char *message) {
    (void)notice;
    const served_camera *served = user;
    char line[512] = "";
    dw_text_append(line, sizeof line, "%s: %s", served->camera->entry->name, message);
    served->rig->setup.log(NULL, line);
}

static dw_status serve_camera(void *user, dw_rig_camera *camera, dw_error *error) {
    served_rig *rig = user;
    served_camera served = {rig, camera};
    unsigned index = camera->member.index;
    dw_server_sink_setup setup = {rig->fanouts[index], rig->pace, cli_source.rate == DW_RATE_MAX};
    dw_transfer transfer = {camera->source, .copy = rig->recording.sinks[index],
                            .keeps_pace = !rig->setup.once && !setup.unpaced,
                            .on_read = await_watcher, .user = &served};
    camera->is_held = rig->pace != DW_PACE_SOURCE;
    dw_fanout_describe(setup.fanout, dw_source_describe(camera->source));
    /* A recorder makes the same remarks. */
    dw_sink_options options = {.format = "server",
                               .threads = 1,
                               .on_notice = transfer.copy ? NULL : log_remark,
                               .user = &served};
    DW_TRY(dw_sink_open_with(&setup, "", &options, &transfer.sink, error));
    await_watcher(&served, NULL);
    dw_status status = dw_transfer_run(&transfer, error);
    dw_sink_close(transfer.sink, NULL);
    return status;
}

/* ---- The command's thread ---- */

static dw_status add_camera(served_rig *rig, const dw_rig_camera *camera, dw_error *error) {
    dw_fanout *fanout;
    dw_fanout_options options = {cli_source.choice, .complete = rig->setup.once,
                                 .threads = camera->rig->options.threads,
                                 .title = camera->entry->name, .join_waiter = &camera->rig->waiter};
    DW_TRY(dw_server_add_camera(rig->setup.server, camera->entry->name, &options, &fanout, error));
    dw_server_place_camera(rig->setup.server, &camera->entry->pose);
    rig->fanouts[camera->member.index] = fanout;
    if (camera->away)
        dw_fanout_notify(fanout, DW_NOTICE_NO_CAMERA, "the camera is not there; waiting for it");
    return DW_OK;
}

static void choose_pace(served_rig *rig) {
    const dw_rig_cameras *cameras = rig->recording.rig;
    bool runs_unwatched = rig->setup.record_path || (cli_source.seconds > 0 && cameras->endless);
    if (rig->setup.once)
        rig->pace = DW_PACE_SLOWEST;
    else if (cli_source.rate == DW_RATE_MAX && !cameras->live)
        rig->pace = runs_unwatched ? DW_PACE_QUICKEST_OR_NONE : DW_PACE_QUICKEST;
    rig->needs_watcher = rig->pace == DW_PACE_SOURCE && !cameras->live && !runs_unwatched;
}

dw_status served_rig_open(const char *name, const served_rig_setup *setup, served_rig **made,
                          dw_error *error) {
    served_rig *rig = *made = calloc(1, sizeof *rig);
    if (!rig)
        return dw_fail_memory(error);
    rig->setup = *setup;
    if ((rig->play_event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        return dw_fail(error, DW_ERROR_IO, "too many open files; close some, or raise `ulimit -n`");
    cli_source.complete = setup->once || setup->record_path;
    cli_rig_sinks *recording = &rig->recording;
    DW_TRY(cli_rig_open(name, (dw_rig_setup){.relays = true, .on_notice = on_notice, .user = rig},
                        &recording->rig, error));
    choose_pace(rig);
    for (unsigned i = 0; i < recording->rig->count; i++)
        DW_TRY(add_camera(rig, &recording->rig->cameras[i], error));
    if (!setup->record_path)
        return DW_OK;
    DW_TRY(cli_rig_sinks_open_folder(recording, setup->record_path, "dwr", name, error));
    for (unsigned i = 0; i < recording->rig->count; i++)
        DW_TRY(dw_sink_work_in_background(recording->sinks[i], error));
    return DW_OK;
}

/* Returns when to look again. With no client, that is when the waiter is woken for one. */
static int64_t follow_watchers(served_rig *rig) {
    int64_t now_ns = dw_clock_monotonic_ns();
    unsigned subscribers = 0, pipelines = 0;
    for (unsigned i = 0; i < rig->recording.rig->count; i++) {
        dw_fanout_status status;
        dw_fanout_get_status(rig->fanouts[i], &status);
        subscribers += status.subscribers;
        pipelines += status.pipelines;
    }
    if (!pipelines) {
        rig->play_ns = 0;
        eventfd_read(rig->play_event, &(eventfd_t){0});
    } else if (!rig->play_ns) {
        rig->play_ns = now_ns + WATCH_TICK_NS;
    } else if (now_ns >= rig->play_ns) {
        eventfd_write(rig->play_event, 1);
    }
    return subscribers ? now_ns + WATCH_TICK_NS : INT64_MAX;
}

static void finish_fanouts(served_rig *rig) {
    const dw_rig_cameras *cameras = rig->recording.rig;
    for (unsigned i = 0; i < cameras->count; i++) {
        const dw_rig_camera *camera = &cameras->cameras[i];
        if (camera->state == DW_CAMERA_DONE && !rig->finished[i]) {
            bool failed = camera->outcome.status != DW_OK;
            dw_fanout_finish(rig->fanouts[i],
                             failed ? &camera->outcome : &(dw_error){DW_END, "no more frames"}, 0);
            rig->finished[i] = true;
        }
    }
}

/* The fan-outs come first, or their clients would take the stop for the end of the stream. */
static void stop(served_rig *rig) {
    for (unsigned i = 0; i < rig->recording.rig->count; i++)
        dw_fanout_stop(rig->fanouts[i]);
    dw_rig_cameras_end(rig->recording.rig);
}

dw_status served_rig_run(served_rig *rig, dw_error *error) {
    dw_rig_cameras *cameras = rig->recording.rig;
    dw_rig_cameras_start(cameras, serve_camera, rig);
    for (dw_error fault = {DW_OK}; dw_rig_cameras_supervise(cameras);) {
        int64_t next_ns =
            rig->needs_watcher ? follow_watchers(rig) : dw_clock_monotonic_ns() + DW_RIG_TICK_NS;
        finish_fanouts(rig);
        if (cli_interrupted())
            stop(rig);
        bool told = fault.status != DW_OK;
        fault.status = cli_rig_sinks_list(&rig->recording, &fault);
        if (fault.status != DW_OK && !told)
            rig->setup.log(NULL, fault.message);
        struct pollfd interrupt = {cameras->ending ? -1 : cli_interrupt_descriptor(), POLLIN, 0};
        dw_waiter_wait(&cameras->waiter, &interrupt, next_ns);
    }
    finish_fanouts(rig);
    for (const dw_rig_camera *each = cameras->cameras; each < cameras->cameras + cameras->count;
         each++)
        if (each->source && each->outcome.status != DW_OK)
            return dw_fail(error, each->outcome.status, "%s: %s", each->entry->name,
                           each->outcome.message);
    return DW_OK;
}

dw_status served_rig_finish(served_rig *rig, dw_status status, dw_error *error) {
    if (!rig)
        return status;
    if (rig->recording.folder)
        status = cli_rig_sinks_close(&rig->recording, status, error);
    dw_rig_cameras_close(rig->recording.rig);
    close(rig->play_event);
    free(rig);
    return status;
}
