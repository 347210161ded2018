/* The thread that owns the camera. */
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/util.h"
#include "source/capture/state.h"

/* A stream that is overdue gets a grace period, which brings these to 2 s and 5 s. */
#define GRACE_NS (250 * DW_NS_PER_MS)
#define STALL_NS (2 * DW_NS_PER_SECOND - GRACE_NS)
#define FIRST_IMAGE_NS (5 * DW_NS_PER_SECOND - GRACE_NS)
#define SETTLING_NS (3 * DW_NS_PER_SECOND)
#define SETTLING_RETRY_NS (200 * DW_NS_PER_MS)
#define SHORTEST_RETRY_NS (10 * DW_NS_PER_MS)
#define LONGEST_RETRY_NS DW_NS_PER_SECOND

/* ---- Telling the reader ---- */

static void wake_reader_and_unlock(dw_capture *self) {
    if (self->waiter)
        dw_waiter_wake(self->waiter);
    pthread_mutex_unlock(&self->lock);
}

/* A replay has waited for room, while a camera's oldest frames give way. */
static void post(dw_capture *self, const dw_capture_event *event) {
    dw_capture_event dropped;
    pthread_mutex_lock(&self->lock);
    while (!self->plan.replays && dw_queue_length(self->events) >= self->backlog &&
           dw_queue_pop(self->events, &dropped, 0) == DW_OK)
        dw_frame_release(&dropped.frame);
    if (dw_queue_push_dropping(self->events, event, &dropped))
        dw_frame_release(&dropped.frame);
    wake_reader_and_unlock(self);
}

static void post_frames(dw_capture *self, bool flush) {
    dw_capture_event event = {.opening = self->opening};
    while (dw_pairer_pop(&self->pairer, flush, &event.frame)) {
        event.frame.sequence = self->sequence + event.frame.skipped;
        event.frame.issued_time_ns = dw_clock_unix_ns();
        self->sequence = event.frame.sequence + 1;
        post(self, &event);
    }
}

void dw_capture_add(dw_capture *self, dw_stream stream, const dw_pairer_entry *entry) {
    self->watchdogs[stream] = (dw_watchdog){dw_clock_monotonic_ns() + STALL_NS};
    self->retry_gap_ns = 0;
    self->outage.status = DW_OK;
    dw_pairer_push(&self->pairer, stream, entry);
    post_frames(self, false);
}

/* Reports each new cause once, and sets the time of the next try. */
static void note_outage(dw_capture *self, const dw_error *cause) {
    self->retry_ns = dw_clock_monotonic_ns() + self->retry_gap_ns;
    self->retry_gap_ns = DW_CLAMP(self->retry_gap_ns * 2, SHORTEST_RETRY_NS, LONGEST_RETRY_NS);
    if (self->outage.status == DW_OK || strcmp(self->outage.message, cause->message) != 0)
        post(self, &(dw_capture_event){.outage = *cause});
    self->outage = *cause;
}

/* Goes around every call that sends the camera a command, so that the reader can see a hang. It
 * nests. */
static void set_busy(dw_capture *self, bool busy) {
    pthread_mutex_lock(&self->lock);
    self->busy_depth += busy ? 1 : -1;
    self->busy_since_ns = self->busy_depth ? dw_clock_monotonic_ns() : 0;
    pthread_cond_broadcast(&self->changed);
    if (busy && self->waiter)
        dw_waiter_wake(self->waiter);
    pthread_mutex_unlock(&self->lock);
}

/* ---- Opening and closing ---- */

static void close_camera(dw_capture *self) {
    if (!self->is_open)
        return;
    post_frames(self, true);
    set_busy(self, true);
    self->plan.ops->close(self->plan.camera);
    set_busy(self, false);
    self->is_open = self->is_started = false;
}

static dw_status open_camera(dw_capture *self, dw_error *error) {
    dw_capture_mode mode = self->mode;
    set_busy(self, true);
    dw_status status = self->plan.ops->open(self->plan.camera, &mode, error);
    set_busy(self, false);
    DW_TRY(status);
    self->is_open = true;
    self->pairer = (dw_pairer){0};
    memcpy(self->pairer.periods_ns, mode.periods_ns, sizeof mode.periods_ns);
    pthread_mutex_lock(&self->lock);
    self->mode = mode;
    self->opening++;
    pthread_mutex_unlock(&self->lock);
    return DW_OK;
}

/* Opening a camera can take it off the bus for a moment. */
dw_status dw_capture_reopen(dw_capture *self, dw_error *error) {
    close_camera(self);
    dw_status status = open_camera(self, error);
    if (status != DW_ERROR_IO || self->plan.replays)
        return status;
    int64_t end_ns = dw_clock_monotonic_ns() + SETTLING_NS;
    while (status != DW_OK && status != DW_ERROR_UNSUPPORTED && dw_clock_monotonic_ns() < end_ns) {
        dw_clock_sleep_until(dw_clock_monotonic_ns() + SETTLING_RETRY_NS);
        status = open_camera(self, error);
    }
    return status;
}

static void try_again(dw_capture *self) {
    dw_error cause;
    if (open_camera(self, &cause) != DW_OK)
        note_outage(self, &cause);
}

/* ---- Streaming ---- */

static dw_status explain_silence(const dw_capture *self, dw_stream stream, dw_error *error) {
    const dw_capture_ops *ops = self->plan.ops;
    if (self->pairer.seen & DW_STREAM_BIT(stream))
        return dw_fail(error, DW_ERROR_DEVICE, "the %s has stalled; starting it again", ops->name);
    if (!self->pairer.seen)
        return dw_fail(error, DW_ERROR_DEVICE, "the %s sends no frames; check its power, and %s",
                       ops->name, ops->silence_remedy);
    return dw_fail(error, DW_ERROR_DEVICE, "the %s sends no %s; %s, or go without by --streams %s",
                   ops->name, dw_stream_word(stream), ops->silence_remedy,
                   dw_stream_name(dw_first_stream(self->pairer.seen)));
}

/* A stream that has stopped, or never began, gives no error. The camera is not to blame when this
 * machine is held up, so a stream has failed only after a grace period that ended on time. */
static dw_status check_watchdogs(dw_capture *self, dw_error *error) {
    int64_t now_ns = dw_clock_monotonic_ns();
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        dw_watchdog *watchdog = &self->watchdogs[stream];
        if (now_ns < watchdog->deadline_ns)
            continue;
        if (watchdog->in_grace && now_ns - watchdog->deadline_ns < GRACE_NS)
            return explain_silence(self, stream, error);
        *watchdog = (dw_watchdog){now_ns + GRACE_NS, .in_grace = true};
    }
    return DW_OK;
}

static dw_status start_camera(dw_capture *self, dw_error *error) {
    set_busy(self, true);
    dw_status status = self->plan.ops->start(self->plan.camera, error);
    set_busy(self, false);
    self->is_started = true;
    int64_t deadline_ns = dw_clock_monotonic_ns() + FIRST_IMAGE_NS;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        self->watchdogs[stream] =
            (dw_watchdog){self->pairer.periods_ns[stream] ? deadline_ns : INT64_MAX};
    return status;
}

/* False if the reader wants something first. */
static bool set_pumping(dw_capture *self, bool pumping) {
    pthread_mutex_lock(&self->lock);
    self->pumping = pumping = pumping && self->waiter && !self->request_pending;
    pthread_mutex_unlock(&self->lock);
    return pumping;
}

static dw_status pump_camera(dw_capture *self, dw_error *error) {
    const dw_capture_plan *plan = &self->plan;
    int64_t deadline_ns = INT64_MAX;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        deadline_ns = DW_MIN(deadline_ns, self->watchdogs[stream].deadline_ns);
    if (!set_pumping(self, true))
        return DW_OK;
    dw_status status = plan->ops->pump(plan->camera, self, dw_clock_timeout_ms(deadline_ns), error);
    set_pumping(self, false);
    return status != DW_OK || plan->replays ? status : check_watchdogs(self, error);
}

/* The reader is told before the camera is closed, which may never return. */
static void stream(dw_capture *self) {
    dw_error cause;
    dw_status status = self->is_started ? pump_camera(self, &cause) : start_camera(self, &cause);
    if (status == DW_OK)
        return;
    post_frames(self, true);
    if (status != DW_END)
        note_outage(self, &cause);
    pthread_mutex_lock(&self->lock);
    self->ended = self->plan.replays;
    if (self->ended)
        dw_queue_close(self->events);
    wake_reader_and_unlock(self);
    close_camera(self);
}

/* ---- Requests ---- */

static dw_status open_first(dw_capture *self, dw_error *error) {
    dw_status status = dw_capture_reopen(self, error);
    if (status == DW_OK || status == DW_ERROR_USAGE || !self->waits_for_camera)
        return status;
    note_outage(self, error);
    return DW_OK;
}

static dw_status move_motor(dw_capture *self, dw_error *error) {
    set_busy(self, true);
    dw_status status = self->plan.ops->move(self->plan.camera, self, &self->request, error);
    set_busy(self, false);
    return status;
}

static void answer_request(dw_capture *self) {
    dw_error reply = {0};
    bool moves = self->request.tilts || self->request.lights;
    reply.status = moves ? move_motor(self, &reply) : open_first(self, &reply);
    pthread_mutex_lock(&self->lock);
    self->reply = reply;
    self->request_pending = false;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

/* ---- The loop ---- */

typedef void job(dw_capture *self);

/* Called with the lock held. NULL once the capture is closing. */
static job *wait_for_job(dw_capture *self) {
    while (self->waiter) {
        bool must_wait = self->plan.replays && dw_queue_length(self->events) >= self->backlog;
        if (self->request_pending)
            return answer_request;
        if (!self->reading || self->ended || must_wait)
            pthread_cond_wait(&self->changed, &self->lock);
        else if (self->is_open)
            return stream;
        else if (self->retry_ns > dw_clock_monotonic_ns())
            dw_capture_wait_until(self, self->retry_ns);
        else
            return try_again;
    }
    return NULL;
}

void *dw_capture_run(void *capture) {
    dw_capture *self = capture;
    for (;;) {
        pthread_mutex_lock(&self->lock);
        job *next = wait_for_job(self);
        pthread_mutex_unlock(&self->lock);
        if (!next)
            break;
        next(self);
    }
    close_camera(self);
    pthread_mutex_lock(&self->lock);
    bool abandoned = self->abandoned;
    self->finished = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    if (abandoned)
        dw_capture_destroy(self);
    return NULL;
}
