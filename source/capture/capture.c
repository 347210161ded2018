/* The reader's side of a capture. */
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/util.h"
#include "source/capture/state.h"

/* Enough to ride out a hiccup, and too few to make a viewer late. */
#define FRESH_BACKLOG 3
#define COMPLETE_BACKLOG 30
_Static_assert(COMPLETE_BACKLOG > FRESH_BACKLOG + DW_STREAM_COUNT * DW_PAIRER_DEPTH,
               "one image of a replay can settle all that the pairer holds");

/* How long a camera may take over a command. Loading a motor's firmware takes up to 10 s more. */
#define COMMAND_NS (5 * DW_NS_PER_SECOND)
#define MOTOR_COMMAND_NS (15 * DW_NS_PER_SECOND)
#define CLOSING_NS (2 * DW_NS_PER_SECOND)

void dw_capture_wait_until(dw_capture *self, int64_t deadline_ns) {
    struct timespec deadline = {deadline_ns / DW_NS_PER_SECOND, deadline_ns % DW_NS_PER_SECOND};
    if (deadline_ns == INT64_MAX)
        pthread_cond_wait(&self->changed, &self->lock);
    else
        pthread_cond_clockwait(&self->changed, &self->lock, CLOCK_MONOTONIC, &deadline);
}

/* When the command in progress, if there is one, counts as hung. Needs the lock. */
static int64_t hang_time_ns(const dw_capture *self, int64_t patience_ns) {
    return self->busy_since_ns && !self->plan.replays ? self->busy_since_ns + patience_ns
                                                      : INT64_MAX;
}

/* Needs the lock. */
static void wake_thread(dw_capture *self) {
    pthread_cond_broadcast(&self->changed);
    if (self->pumping)
        self->plan.ops->interrupt(self->plan.camera);
}

/* Needs the lock. False if the camera has hung. */
static bool wait_for_change(dw_capture *self, int64_t patience_ns) {
    if (dw_clock_monotonic_ns() >= hang_time_ns(self, patience_ns))
        return false;
    dw_capture_wait_until(self, hang_time_ns(self, patience_ns));
    return true;
}

static dw_status fail_hung(const dw_capture *self, dw_error *error) {
    return dw_fail(error, DW_ERROR_DEVICE,
                   "the %s does not answer commands; unplug it, and plug it in again",
                   self->plan.ops->name);
}

/* ---- Reading ---- */

static void tell_of_outage(dw_capture *self, const char *message) {
    self->told_of_outage = self->driver.outage = true;
    dw_notify(self->options, DW_NOTICE_NO_CAMERA, "%s", message);
}

static void tell_of_hang(dw_capture *self) {
    dw_error hang;
    fail_hung(self, &hang);
    tell_of_outage(self, hang.message);
    self->told_of_hang = true;
}

/* False if frames of that opening can no longer be described. */
static bool describe(dw_capture *self, unsigned opening) {
    pthread_mutex_lock(&self->lock);
    if (opening != self->described_opening && opening == self->opening) {
        self->driver.description = self->mode.description;
        self->described_opening = opening;
    }
    pthread_mutex_unlock(&self->lock);
    return opening == self->described_opening;
}

/* Whether the event gave a frame. */
static bool take(dw_capture *self, dw_capture_event *event, dw_frame *frame) {
    if (event->outage.status != DW_OK) {
        tell_of_outage(self, event->outage.message);
        return false;
    }
    if (!describe(self, event->opening)) {
        dw_frame_release(&event->frame);
        return false;
    }
    if (self->told_of_outage)
        dw_notify(self->options, DW_NOTICE_STREAMING, "%s is streaming",
                  self->driver.description.name);
    self->told_of_outage = self->told_of_hang = false;
    self->driver.renumbered =
        self->last_frames_opening && self->last_frames_opening != event->opening;
    self->last_frames_opening = event->opening;
    *frame = event->frame;
    return true;
}

/* False if the read must end. */
static bool wait_for_event(dw_capture *self, int64_t deadline_ns) {
    pthread_mutex_lock(&self->lock);
    int64_t hang_ns = self->told_of_hang ? INT64_MAX : hang_time_ns(self, self->command_ns);
    pthread_mutex_unlock(&self->lock);
    if (dw_clock_monotonic_ns() >= hang_ns) {
        tell_of_hang(self);
        return true;
    }
    return dw_waiter_wait(self->waiter, NULL, DW_MIN(deadline_ns, hang_ns)) ||
           (hang_ns < deadline_ns && !dw_waiter_is_interrupted(self->waiter));
}

static dw_status pop_event(dw_capture *self, dw_capture_event *event) {
    dw_status status = dw_queue_pop(self->events, event, 0);
    pthread_mutex_lock(&self->lock);
    /* A camera's thread waits only for the first read; a replay's waits for room too. */
    if (!self->reading || self->plan.replays)
        pthread_cond_broadcast(&self->changed);
    self->reading = true;
    self->backlog =
        self->options->complete && !self->plan.replays ? COMPLETE_BACKLOG : FRESH_BACKLOG;
    pthread_mutex_unlock(&self->lock);
    return status;
}

static dw_status outlast_replay(dw_capture *self, int64_t deadline_ns) {
    if (!self->told_of_outage)
        tell_of_outage(self, "the camera is gone: fakenect has played its whole dump");
    dw_waiter_sleep_until(self->waiter, deadline_ns);
    return DW_TIMEOUT;
}

static dw_status capture_read(dw_driver *driver, dw_frame *frame, int timeout_ms, dw_error *error) {
    dw_capture *self = (dw_capture *)driver;
    int64_t deadline_ns = dw_clock_deadline_ns(timeout_ms);
    for (dw_capture_event event;;) {
        dw_status status = pop_event(self, &event);
        if (status == DW_END)
            return self->plan.outlasts_replay ? outlast_replay(self, deadline_ns) : DW_END;
        if (status == DW_OK && self->plan.replays && event.outage.status != DW_OK)
            return dw_fail(error, event.outage.status, "%s", event.outage.message);
        if (status == DW_OK && take(self, &event, frame))
            return DW_OK;
        if (status != DW_OK && !wait_for_event(self, deadline_ns))
            return DW_TIMEOUT;
    }
}

/* ---- Requests ---- */

/* Needs the lock. False if the camera has hung. */
static bool await_reply(dw_capture *self) {
    while (self->request_pending)
        if (!wait_for_change(self, self->command_ns))
            return false;
    return true;
}

static dw_status send_request(dw_capture *self, dw_motor_setting request, dw_error *error) {
    pthread_mutex_lock(&self->lock);
    bool answered = await_reply(self);
    if (answered) {
        self->request = request;
        self->request_pending = true;
        wake_thread(self);
        answered = await_reply(self);
    }
    dw_error reply = self->reply;
    pthread_mutex_unlock(&self->lock);
    if (!answered)
        return fail_hung(self, error);
    return reply.status == DW_OK ? DW_OK : dw_fail(error, reply.status, "%s", reply.message);
}

static dw_status move(dw_driver *driver, dw_motor_setting setting, dw_error *error) {
    dw_capture *self = (dw_capture *)driver;
    self->command_ns = MOTOR_COMMAND_NS;
    return send_request(self, setting, error);
}

static dw_status capture_tilt(dw_driver *driver, double degrees, dw_error *error) {
    return move(driver, (dw_motor_setting){.tilts = true, .degrees = degrees}, error);
}

static dw_status capture_led(dw_driver *driver, dw_led led, dw_error *error) {
    return move(driver, (dw_motor_setting){.lights = true, .led = led}, error);
}

/* ---- Opening and closing ---- */

void dw_capture_destroy(dw_capture *self) {
    for (dw_capture_event unread; self->events && dw_queue_pop(self->events, &unread, 0) == DW_OK;)
        dw_frame_release(&unread.frame);
    dw_queue_destroy(self->events);
    self->plan.ops->destroy(self->plan.camera);
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static void capture_close(dw_driver *driver) {
    dw_capture *self = (dw_capture *)driver;
    pthread_t thread = self->thread;
    pthread_mutex_lock(&self->lock);
    self->waiter = NULL;
    wake_thread(self);
    while (!self->finished && wait_for_change(self, CLOSING_NS))
        continue;
    bool finished = self->finished;
    self->abandoned = !finished;
    pthread_mutex_unlock(&self->lock);
    if (finished) {
        pthread_join(thread, NULL);
        dw_capture_destroy(self);
    } else {
        pthread_detach(thread);
    }
}

static dw_status start_thread(dw_capture *self, const dw_driver_setup *setup, dw_error *error) {
    static const dw_driver_ops plain = {capture_read, capture_close};
    static const dw_driver_ops with_motor = {capture_read, capture_close, .tilt = capture_tilt,
                                             .led = capture_led};
    const dw_capture_plan *plan = &self->plan;
    self->driver = (dw_driver){plan->ops->move ? &with_motor : &plain, plan->mode.description,
                               .live = !plan->replays};
    self->mode = plan->mode;
    self->options = setup->options;
    self->waiter = setup->waiter;
    self->command_ns = setup->uses_motor ? MOTOR_COMMAND_NS : COMMAND_NS;
    self->waits_for_camera = setup->options->wait && !plan->replays;
    self->backlog = FRESH_BACKLOG;
    self->events = dw_queue_create(sizeof(dw_capture_event), COMPLETE_BACKLOG);
    if (!self->events)
        return dw_fail_memory(error);
    return dw_thread_start(&self->thread, "dw-capture", dw_capture_run, self, error);
}

/* A camera that is waited for is reported at once, whether it is absent or hangs. */
static dw_status try_camera(dw_capture *self, dw_error *error) {
    dw_status status = send_request(self, (dw_motor_setting){0}, error);
    describe(self, 1);
    dw_capture_event absence;
    if (dw_queue_pop(self->events, &absence, 0) == DW_OK)
        tell_of_outage(self, absence.outage.message);
    if (status != DW_ERROR_DEVICE || !self->waits_for_camera)
        return status;
    tell_of_hang(self);
    return DW_OK;
}

dw_status dw_capture_open(const dw_capture_plan *plan, const dw_driver_setup *setup,
                          dw_driver **driver, dw_error *error) {
    dw_capture *self = calloc(1, sizeof *self);
    if (!self) {
        plan->ops->destroy(plan->camera);
        return dw_fail_memory(error);
    }
    self->plan = *plan;
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->changed, NULL);
    dw_status status = start_thread(self, setup, error);
    if (status != DW_OK) {
        dw_capture_destroy(self);
        return status;
    }
    status = try_camera(self, error);
    if (status == DW_OK)
        *driver = &self->driver;
    else
        capture_close(&self->driver);
    return status;
}

const char *dw_capture_remark(const dw_driver *driver) {
    return ((const dw_capture *)driver)->mode.remark;
}
