/* dw_rig: each camera's thread fills a queue, and the reader takes sets from them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "source/rig/rig_state.h"

/* Frames in each camera's queue. A live one must hold those that wait for a late camera. */
#define RECORDING_QUEUE 2
#define FRESH_QUEUE 24
#define COMPLETE_QUEUE 96
#define NOTICE_QUEUE 256

/* A reader who is back this soon will catch up by itself. */
#define KEEPING_UP_NS (10 * DW_NS_PER_MS)

typedef struct queued_notice {
    dw_notice kind;
    char message[sizeof(dw_error)];
} queued_notice;

/* ---- The cameras' threads ---- */

static void queue_notice(void *user, unsigned camera, dw_notice kind, const char *message) {
    (void)camera;
    dw_rig *rig = user;
    queued_notice notice = {kind}, dropped;
    snprintf(notice.message, sizeof notice.message, "%s", message);
    dw_queue_push_dropping(rig->notices, &notice, &dropped);
    if (rig->is_open)
        dw_waiter_wake(&rig->cameras->waiter);
}

/* Frames share one copy of the description for as long as it stays the same. */
static bool follow_description(dw_rig *rig, const dw_source *source, dw_buffer **copy) {
    const void *now = dw_source_describe(source);
    if (*copy && memcmp(dw_buffer_data(*copy), now, sizeof(dw_description)) == 0)
        return true;
    dw_buffer_release(*copy);
    if ((*copy = dw_pool_take(rig->descriptions, sizeof(dw_description))))
        memcpy(dw_buffer_data(*copy), now, sizeof(dw_description));
    return *copy;
}

/* False once nobody takes frames any more. */
static bool hand_over(dw_rig *rig, dw_rig_camera *camera, dw_rig_arrival *arrival) {
    dw_queue *queue = rig->inputs[camera->member.index].arrivals;
    dw_rig_arrival dropped = {0};
    dw_status status = DW_OK;
    if (rig->cameras->live && !rig->cameras->options.complete) {
        dw_queue_push_dropping(queue, arrival, &dropped);
    } else {
        camera->is_held = true;
        if ((status = dw_queue_push(queue, arrival, 1, DW_FOREVER)) != DW_OK)
            dropped = *arrival;
        camera->member.last_arrival_ns = dw_clock_monotonic_ns();
        camera->is_held = false;
    }
    dw_rig_arrival_release(&dropped);
    dw_waiter_wake(&rig->cameras->waiter);
    return status == DW_OK;
}

static dw_status queue_frame(dw_rig *rig, dw_rig_camera *camera, dw_buffer **description,
                             dw_error *error) {
    dw_rig_arrival arrival = {0};
    dw_status status = dw_source_read(camera->source, &arrival.frame, DW_FOREVER, error);
    uint64_t lost = dw_source_missing(camera->source);
    rig->inputs[camera->member.index].lost = lost;
    DW_TRY(status);
    if (!follow_description(rig, camera->source, description)) {
        dw_frame_release(&arrival.frame);
        return dw_fail_memory(error);
    }
    arrival.description = dw_buffer_retain(*description);
    arrival.index = camera->member.frames - 1;
    arrival.number = arrival.index + lost;
    arrival.time_ns = dw_rig_recorded_time(&arrival.frame);
    arrival.arrival_ns = dw_clock_monotonic_ns();
    return hand_over(rig, camera, &arrival) ? DW_OK : DW_END;
}

static dw_status queue_frames(void *user, dw_rig_camera *camera, dw_error *error) {
    dw_rig *rig = user;
    dw_buffer *description = NULL;
    dw_status status;
    do {
        dw_rig_camera_must_end(camera);
        status = rig->is_closing ? DW_END : queue_frame(rig, camera, &description, error);
    } while (status == DW_OK || status == DW_INTERRUPTED);
    dw_buffer_release(description);
    return status == DW_END ? DW_OK : status;
}

/* ---- Reading ---- */

static void tell_notices(dw_rig *rig) {
    for (queued_notice notice; dw_queue_pop(rig->notices, &notice, 0) == DW_OK;)
        dw_notify(&rig->options, notice.kind, "%s", notice.message);
}

static bool take_wanted_set(dw_rig *rig, bool may_skip, dw_rig_arrival *set, int64_t *retry_ns) {
    dw_rig_arrival newer[DW_MAX_CAMERAS];
    size_t size = rig->cameras->count * sizeof *set;
    memset(set, 0, size);
    if (!dw_rig_take_set(rig, set, retry_ns))
        return false;
    while (may_skip && dw_rig_take_set(rig, memset(newer, 0, size), retry_ns)) {
        for (unsigned i = 0; i < rig->cameras->count; i++)
            dw_rig_arrival_release(&set[i]);
        memcpy(set, newer, size);
    }
    return true;
}

static void give_frame(dw_rig_input *input, dw_rig_arrival *arrival, dw_frame *frame) {
    *frame = arrival->frame;
    frame->skipped = arrival->number - DW_MIN(arrival->number, input->next_number);
    input->next_number = arrival->number + 1;
    input->passed_over = arrival->index - input->given;
    input->given++;
    if (arrival->description != input->described_by)
        memcpy(&input->description, dw_buffer_data(arrival->description), sizeof(dw_description));
    dw_buffer_release(input->described_by);
    input->described_by = arrival->description;
}

static void give_set(dw_rig *rig, dw_rig_arrival *arrivals, dw_frame_set *set) {
    int64_t first_ns = INT64_MAX, last_ns = 0;
    for (unsigned i = 0; i < rig->cameras->count; i++) {
        set->present[i] = arrivals[i].description != NULL;
        if (!set->present[i])
            continue;
        first_ns = DW_MIN(first_ns, arrivals[i].time_ns);
        last_ns = DW_MAX(last_ns, arrivals[i].time_ns);
        give_frame(&rig->inputs[i], &arrivals[i], &set->frames[i]);
    }
    set->count = rig->cameras->count;
    set->spread_ns = last_ns - first_ns;
    set->time_ns = first_ns + set->spread_ns / 2;
    rig->sets_read++;
}

/* A rig whose every camera has failed has not just ended. */
static dw_status end(const dw_rig_cameras *cameras, dw_error *error) {
    for (unsigned i = 0; i < cameras->count; i++)
        if (cameras->cameras[i].outcome.status == DW_OK)
            return dw_fail(error, DW_END, "no more frames");
    const dw_rig_camera *first = &cameras->cameras[0];
    return dw_fail(error, first->outcome.status, "%s: %s", first->entry->name,
                   first->outcome.message);
}

static dw_status await_set(dw_rig *rig, dw_frame_set *set, int64_t deadline_ns, dw_error *error) {
    dw_rig_cameras *cameras = rig->cameras;
    dw_rig_arrival arrivals[DW_MAX_CAMERAS];
    /* Sets that are ready before they are asked for show a reader who has fallen behind. */
    bool may_skip = cameras->live && !cameras->options.complete &&
                    dw_clock_monotonic_ns() - rig->left_ns > KEEPING_UP_NS;
    for (;; may_skip = false, tell_notices(rig)) {
        int64_t now_ns = dw_clock_monotonic_ns(), retry_ns = now_ns + DW_RIG_TICK_NS;
        bool running = dw_rig_cameras_supervise(cameras);
        if (dw_waiter_take_interrupt(&cameras->waiter))
            return dw_fail(error, DW_INTERRUPTED, "the read was interrupted");
        if (take_wanted_set(rig, may_skip, arrivals, &retry_ns)) {
            give_set(rig, arrivals, set);
            return DW_OK;
        }
        if (!running && dw_rig_is_drained(rig))
            return end(cameras, error);
        if (now_ns >= deadline_ns && retry_ns > now_ns)
            return dw_fail(error, DW_TIMEOUT, "no frame came in time");
        dw_waiter_wait(&cameras->waiter, NULL, DW_MIN(retry_ns, deadline_ns));
    }
}

dw_status dw_rig_read(dw_rig *rig, dw_frame_set *set, int timeout_ms, dw_error *error) {
    memset(set, 0, sizeof *set);
    if (!rig->started)
        dw_rig_cameras_start(rig->cameras, queue_frames, rig);
    rig->started = true;
    dw_status status = rig->set_limit && rig->sets_read == rig->set_limit
                           ? dw_fail(error, DW_END, "no more frames")
                           : await_set(rig, set, dw_clock_deadline_ns(timeout_ms), error);
    tell_notices(rig);
    rig->left_ns = dw_clock_monotonic_ns();
    return status;
}

void dw_frame_set_release(dw_frame_set *set) {
    for (unsigned i = 0; i < set->count; i++) {
        dw_frame_release(&set->frames[i]);
        set->present[i] = false;
    }
}

/* ---- Asking ---- */

unsigned dw_rig_count(const dw_rig *rig) {
    return rig->cameras->count;
}

const char *dw_rig_name(const dw_rig *rig, unsigned camera) {
    return rig->cameras->file.cameras[camera].name;
}

dw_pose dw_rig_pose(const dw_rig *rig, unsigned camera) {
    return rig->cameras->file.cameras[camera].pose;
}

const dw_description *dw_rig_describe(const dw_rig *rig, unsigned camera) {
    return &rig->inputs[camera].description;
}

uint64_t dw_rig_missing(const dw_rig *rig, unsigned camera) {
    const dw_rig_input *input = &rig->inputs[camera];
    return input->lost + input->passed_over + dw_rig_camera_unseen(&rig->cameras->cameras[camera]);
}

void dw_rig_interrupt(dw_rig *rig) {
    dw_waiter_interrupt(&rig->cameras->waiter);
}

dw_rig_cameras *dw_rig_cameras_of(dw_rig *rig) {
    return rig->cameras;
}

/* ---- Opening and closing ---- */

static dw_status make_inputs(dw_rig *rig, dw_error *error) {
    const dw_rig_cameras *cameras = rig->cameras;
    size_t length = !cameras->live              ? RECORDING_QUEUE
                    : cameras->options.complete ? COMPLETE_QUEUE
                                                : FRESH_QUEUE;
    for (unsigned i = 0; i < cameras->count; i++) {
        if (!(rig->inputs[i].arrivals = dw_queue_create(sizeof(dw_rig_arrival), length)))
            return dw_fail_memory(error);
        if (cameras->cameras[i].state == DW_CAMERA_OPEN)
            rig->inputs[i].description = *dw_source_describe(cameras->cameras[i].source);
    }
    return DW_OK;
}

static dw_status set_up(dw_rig *rig, const char *name, dw_error *error) {
    rig->notices = dw_queue_create(sizeof(queued_notice), NOTICE_QUEUE);
    rig->descriptions = dw_pool_create();
    if (!rig->notices || !rig->descriptions)
        return dw_fail_memory(error);
    dw_rig_setup setup = {
        .places = true, .limits_sets = true, .on_notice = queue_notice, .user = rig};
    dw_status status = dw_rig_cameras_open(name, &rig->options, &setup, &rig->cameras, error);
    tell_notices(rig);
    DW_TRY(status);
    rig->is_open = true;
    rig->set_limit = rig->cameras->options.frames;
    return make_inputs(rig, error);
}

dw_status dw_rig_open(const char *name, const dw_source_options *options, dw_rig **rig,
                      dw_error *error) {
    if (!(*rig = calloc(1, sizeof **rig)))
        return dw_fail_memory(error);
    if (options)
        (*rig)->options = *options;
    dw_status status = set_up(*rig, name, error);
    if (status != DW_OK) {
        dw_rig_close(*rig);
        *rig = NULL;
    }
    return status;
}

static void empty_input(dw_rig_input *input) {
    do
        dw_rig_arrival_release(&input->head);
    while (dw_queue_pop(input->arrivals, &input->head, 0) == DW_OK);
    dw_queue_destroy(input->arrivals);
    dw_buffer_release(input->described_by);
}

void dw_rig_close(dw_rig *rig) {
    if (!rig)
        return;
    rig->is_closing = true;
    for (unsigned i = 0; i < DW_MAX_CAMERAS && rig->inputs[i].arrivals; i++)
        dw_queue_close(rig->inputs[i].arrivals);
    dw_rig_cameras_close(rig->cameras);
    for (unsigned i = 0; i < DW_MAX_CAMERAS && rig->inputs[i].arrivals; i++)
        empty_input(&rig->inputs[i]);
    dw_queue_destroy(rig->notices);
    dw_pool_destroy(rig->descriptions);
    free(rig);
}
