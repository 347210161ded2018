#include "source/rig/cameras.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/thread.h"
#include "common/base/util.h"
#include "source/options.h"
#include "source/rig/recordings.h"
#include "source/source.h"

/* How long opening waits for a camera or server that does not answer, once another has. */
#define OPEN_PATIENCE_NS (2 * DW_NS_PER_SECOND)

void dw_rig_camera_notify(dw_rig_camera *camera, dw_notice notice, const char *format, ...) {
    const dw_rig_setup *setup = &camera->rig->setup;
    char message[sizeof(dw_error)];
    int length = snprintf(message, sizeof message, "%s: ", camera->entry->name);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + length, sizeof message - length, format, arguments);
    va_end(arguments);
    if (notice <= DW_NOTICE_RECONNECTING)
        camera->away = notice != DW_NOTICE_STREAMING;
    if (camera->away && !camera->member.frames)
        camera->came_late = true;
    if (setup->on_notice)
        setup->on_notice(setup->user, camera->member.index, notice, message);
}

/* ---- A camera's thread ---- */

static void pass_notice(void *user, dw_notice notice, const char *message) {
    dw_rig_camera *camera = user;
    /* Damage that the probe meets is told when reading meets it again. */
    if (notice == DW_NOTICE_DAMAGE && camera->is_recording && camera->state == DW_CAMERA_OPENING)
        return;
    /* A served rig has named the camera already. */
    size_t length = strlen(camera->entry->name);
    if (strncmp(message, camera->entry->name, length) == 0 &&
        strncmp(message + length, ": ", 2) == 0)
        message += length + 2;
    if (!camera->rig->ending || notice > DW_NOTICE_RECONNECTING)
        dw_rig_camera_notify(camera, notice, "%s", message);
}

static dw_status open_source(dw_rig_camera *camera, dw_error *error) {
    const dw_rig_cameras *rig = camera->rig;
    const char *name = camera->entry->source;
    if (!name)
        return dw_fail(error, DW_ERROR_DEVICE, "it gave no frame when the rig was recorded");
    dw_source_options options = rig->options;
    options.named = (const char *const *)camera->entry->named;
    options.on_notice = pass_notice;
    options.user = camera;
    options.wait = true;
    options.start = 0;
    options.frames = rig->setup.limits_sets ? 0 : options.frames;
    options.rate = DW_RATE_MAX;
    if (rig->setup.relays && !dw_source_name_is_remote(name))
        options.choice = (dw_choice){0};
    DW_TRY(dw_source_open_watching(name, &options, rig->end_event, &camera->source, error));
    dw_rig_recording_probe(camera);
    return DW_OK;
}

static bool await_task(dw_rig_cameras *rig) {
    pthread_mutex_lock(&rig->lock);
    while (!rig->task && !rig->ending)
        pthread_cond_wait(&rig->task_given, &rig->lock);
    bool given = rig->task;
    pthread_mutex_unlock(&rig->lock);
    return given;
}

/* These say that the file is wrong, where the others say that a camera is out of order. */
static bool is_mistake(dw_status status) {
    return status == DW_ERROR_USAGE || status == DW_ERROR_NOT_FOUND || status == DW_ERROR_DENIED ||
           status == DW_ERROR_RIG;
}

static dw_status open_and_read(dw_rig_camera *camera, dw_error *error) {
    dw_rig_cameras *rig = camera->rig;
    DW_TRY(open_source(camera, error));
    camera->state = DW_CAMERA_OPEN;
    dw_waiter_wake(&rig->waiter);
    if (!await_task(rig))
        return DW_OK;
    DW_TRY(dw_rig_recording_begin(camera, error));
    dw_source_join_rig(camera->source, &camera->member);
    return rig->task(rig->user, camera, error);
}

static void *run_camera(void *argument) {
    dw_rig_camera *camera = argument;
    dw_error *outcome = &camera->outcome;
    outcome->status = open_and_read(camera, outcome);
    dw_rig_member_leave(&camera->member);
    if (outcome->status != DW_OK && camera->rig->started)
        dw_rig_camera_notify(camera, DW_NOTICE_NO_CAMERA, "%s", outcome->message);
    camera->state = DW_CAMERA_DONE;
    dw_waiter_wake(&camera->rig->waiter);
    return NULL;
}

bool dw_rig_camera_must_end(dw_rig_camera *camera) {
    if (!camera->rig->ending)
        return false;
    if (!camera->is_ending) {
        dw_source_watch(camera->source, -1);
        dw_source_end_now(camera->source);
    }
    camera->is_ending = true;
    return true;
}

bool dw_rig_camera_goes_on(dw_rig_camera *camera) {
    if (camera->member.frames == 1)
        dw_waiter_wake(&camera->rig->waiter);
    return !dw_rig_camera_must_end(camera) || camera->member.frames > 0;
}

/* ---- Opening ---- */

static dw_status keep_options(dw_rig_cameras *rig, dw_error *error) {
    dw_source_options *options = &rig->options;
    dw_motor_options motor;
    DW_TRY(dw_source_options_resolve(options, NULL, &motor, error));
    if (motor.led >= 0 || !isnan(motor.tilt))
        return dw_fail(error, DW_ERROR_USAGE,
                       "tilt and LED belong to one camera; put them in its \"options\"");
    DW_TRY(dw_choice_store(&rig->choice, &options->choice, error));
    options->choice = dw_choice_borrow(&rig->choice);
    if ((options->token && !(options->token = rig->token = strdup(options->token))) ||
        (options->default_profile &&
         !(options->default_profile = rig->default_profile = strdup(options->default_profile))))
        return dw_fail_memory(error);
    options->named = NULL;
    rig->rate = options->rate;
    return DW_OK;
}

static dw_status start_threads(dw_rig_cameras *rig, dw_error *error) {
    for (unsigned i = 0; i < rig->count; i++) {
        dw_rig_camera *camera = &rig->cameras[i];
        camera->rig = rig;
        camera->entry = &rig->file.cameras[i];
        camera->member.name = camera->entry->name;
        camera->member.index = i;
        camera->member.pose = rig->setup.places ? camera->entry->pose : (dw_pose){0};
        camera->member.keeps_times = rig->file.is_served;
        DW_TRY(dw_thread_start(&camera->thread, "dw-camera", run_camera, camera, error));
        camera->has_thread = true;
    }
    return DW_OK;
}

bool dw_rig_camera_is_there(const dw_rig_camera *camera) {
    return camera->state == DW_CAMERA_OPEN && !camera->away;
}

static bool has_opened(const dw_rig_cameras *rig, bool out_of_patience) {
    bool some_there = rig->options.wait, some_opening = false;
    for (const dw_rig_camera *camera = rig->cameras; camera < rig->cameras + rig->count; camera++) {
        bool opening = camera->state == DW_CAMERA_OPENING;
        const char *source = camera->entry->source;
        if (opening && (!source || dw_source_name_is_path(source)))
            return false;
        some_opening |= opening;
        some_there |= dw_rig_camera_is_there(camera);
    }
    return !some_opening || (some_there && out_of_patience);
}

static dw_status fail_camera(const dw_rig_camera *camera, dw_error *error) {
    const dw_error *outcome = &camera->outcome;
    bool may_be_options = *camera->entry->named && outcome->status == DW_ERROR_USAGE;
    return dw_fail(error, outcome->status == DW_ERROR_RIG ? DW_ERROR_USAGE : outcome->status,
                   "camera \"%s\": \"source\"%s: %s", camera->entry->name,
                   may_be_options ? " or \"options\"" : "", outcome->message);
}

static dw_status check_cameras(dw_rig_cameras *rig, dw_error *error) {
    unsigned there = 0, failed = 0;
    for (dw_rig_camera *camera = rig->cameras; camera < rig->cameras + rig->count; camera++) {
        bool done = camera->state == DW_CAMERA_DONE;
        if (done && is_mistake(camera->outcome.status))
            return fail_camera(camera, error);
        there += dw_rig_camera_is_there(camera);
        failed += done;
    }
    if (failed == rig->count)
        return fail_camera(&rig->cameras[0], error);
    if (!there && !rig->options.wait)
        return dw_fail(error, DW_ERROR_DEVICE,
                       "no camera of the rig is there; check their sources, or wait with --wait");
    return DW_OK;
}

static void report_absent(dw_rig_cameras *rig) {
    rig->started = true;
    for (dw_rig_camera *camera = rig->cameras; camera < rig->cameras + rig->count; camera++)
        if (camera->state == DW_CAMERA_DONE)
            dw_rig_camera_notify(camera, DW_NOTICE_NO_CAMERA, "%s", camera->outcome.message);
        else if (camera->state == DW_CAMERA_OPENING)
            dw_rig_camera_notify(camera, DW_NOTICE_NO_CAMERA, "no answer yet; waiting for it");
}

static dw_status set_up(dw_rig_cameras *rig, const char *name, dw_error *error) {
    DW_TRY(dw_waiter_init(&rig->waiter, error));
    if ((rig->end_event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        return dw_fail(error, DW_ERROR_IO, "too many open files; close some, or raise `ulimit -n`");
    DW_TRY(keep_options(rig, error));
    DW_TRY(dw_rig_file_load(&rig->file, name, &rig->options, error));
    rig->count = rig->file.count;
    /* The cameras work side by side already. */
    if (!rig->options.threads)
        rig->options.threads = DW_CLAMP(dw_core_count() / rig->count, 1, 8);
    DW_TRY(start_threads(rig, error));
    int64_t patience_ns = dw_clock_monotonic_ns() + OPEN_PATIENCE_NS;
    while (!has_opened(rig, dw_clock_monotonic_ns() > patience_ns))
        dw_waiter_wait(&rig->waiter, NULL, dw_clock_monotonic_ns() + DW_RIG_TICK_NS);
    DW_TRY(check_cameras(rig, error));
    report_absent(rig);
    return dw_rig_recordings_line_up(rig, error);
}

dw_status dw_rig_cameras_open(const char *name, const dw_source_options *options,
                              const dw_rig_setup *setup, dw_rig_cameras **rig, dw_error *error) {
    dw_rig_cameras *made = *rig = calloc(1, sizeof *made);
    if (!made)
        return dw_fail_memory(error);
    made->setup = *setup;
    made->options = options ? *options : (dw_source_options){0};
    made->end_event = -1;
    pthread_mutex_init(&made->lock, NULL);
    pthread_mutex_init(&made->pace.lock, NULL);
    pthread_cond_init(&made->task_given, NULL);
    dw_status status = set_up(made, name, error);
    if (status != DW_OK) {
        dw_rig_cameras_close(made);
        *rig = NULL;
    }
    return status;
}

/* ---- Running ---- */

void dw_rig_cameras_start(dw_rig_cameras *rig, dw_rig_task *task, void *user) {
    pthread_mutex_lock(&rig->lock);
    dw_rig_recordings_set_pace(rig);
    rig->started_ns = dw_clock_monotonic_ns();
    rig->task = task;
    rig->user = user;
    pthread_cond_broadcast(&rig->task_given);
    pthread_mutex_unlock(&rig->lock);
}

void dw_rig_cameras_end(dw_rig_cameras *rig) {
    pthread_mutex_lock(&rig->lock);
    rig->ending = true;
    eventfd_write(rig->end_event, 1);
    pthread_cond_broadcast(&rig->task_given);
    pthread_mutex_unlock(&rig->lock);
}

void dw_rig_cameras_close(dw_rig_cameras *rig) {
    if (!rig)
        return;
    dw_rig_cameras_end(rig);
    for (dw_rig_camera *camera = rig->cameras; camera < rig->cameras + rig->count; camera++) {
        if (camera->has_thread)
            pthread_join(camera->thread, NULL);
        dw_source_close(camera->source);
    }
    if (rig->end_event >= 0)
        close(rig->end_event);
    dw_waiter_destroy(&rig->waiter);
    dw_rig_file_destroy(&rig->file);
    free(rig->token);
    free(rig->default_profile);
    free(rig);
}
