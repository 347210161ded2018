#include "source/kinect/capture.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/thread.h"
#include "common/base/util.h"
#include "source/kinect/pairer.h"
#include "source/pairing.h"

#define PUMP_MS 50
#define STALL_NS (2 * DW_NS_PER_SECOND)
#define FIRST_IMAGE_NS (5 * DW_NS_PER_SECOND)
#define SETTLING_NS (3 * DW_NS_PER_SECOND)
#define SETTLING_RETRY_NS (200 * DW_NS_PER_MS)
#define SHORTEST_RETRY_NS (10 * DW_NS_PER_MS)
#define LONGEST_RETRY_NS DW_NS_PER_SECOND

/* A frame, or with another status than DW_OK the news of an outage. */
typedef struct event {
    dw_frame frame;
    dw_error outage;
} event;

struct dw_capture {
    dw_capture_plan plan;
    pthread_t thread;

    /* The thread's own. Times are monotonic. */
    dw_kinect_device *device;
    dw_motor_setting motor;
    dw_tick_clock clock;
    dw_pairer pairer;
    uint64_t sequence, image_count;
    bool heard[DW_STREAM_COUNT]; /* since the device was opened */
    int64_t silence_ns[DW_STREAM_COUNT];
    int64_t retry_ns, retry_gap_ns;
    dw_error outage;   /* the last one reported, until images come again */
    dw_error no_motor; /* why it is out of reach, until the device is lost */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool streaming, closing, ended;
    dw_kinect_identity identity;
    /* One errand at a time: the first opening, and then each motor setting. */
    bool errand_open;
    dw_motor_setting errand;
    dw_error errand_result;
    unsigned first, count;
    event events[DW_CAPTURE_MAX_BACKLOG];
};

/* ---- The queue ---- */

static event take_event(dw_capture *self) {
    event oldest = self->events[self->first];
    self->first = (self->first + 1) % DW_COUNT(self->events);
    self->count--;
    return oldest;
}

static void post(dw_capture *self, const event *news) {
    event dropped = {0};
    pthread_mutex_lock(&self->lock);
    if (self->count == self->plan.backlog)
        dropped = take_event(self);
    self->events[(self->first + self->count++) % DW_COUNT(self->events)] = *news;
    pthread_mutex_unlock(&self->lock);
    dw_waiter_wake(self->plan.waiter);
    dw_frame_release(&dropped.frame);
}

static void post_frames(dw_capture *self, bool flush) {
    for (event news = {0}; dw_pairer_pop(&self->pairer, flush, &news.frame);) {
        news.frame.sequence = self->sequence++;
        news.frame.issued_time_ns = dw_clock_unix_ns();
        post(self, &news);
    }
}

static void on_image(void *user, dw_image *image, uint32_t stamp) {
    dw_capture *self = user;
    dw_stream stream = dw_pixel_stream(image->format.pixel);
    int64_t now_ns = dw_clock_monotonic_ns();
    self->heard[stream] = true;
    self->silence_ns[stream] = 0;
    image->host_time_ns = dw_clock_unix_ns();
    image->device_time_ns = dw_tick_clock_time_ns(&self->clock, stream, stamp, now_ns);
    self->image_count++;
    self->retry_gap_ns = 0;
    self->outage.status = DW_OK;
    dw_pairer_push(&self->pairer, image);
    post_frames(self, false);
}

/* ---- The device ---- */

static void disconnect(dw_capture *self) {
    dw_kinect_device_close(self->device);
    self->device = NULL;
    post_frames(self, true);
    memset(self->heard, 0, sizeof self->heard);
    memset(self->silence_ns, 0, sizeof self->silence_ns);
}

static dw_status apply(dw_capture *self, const dw_motor_setting *setting, dw_error *error) {
    if (setting->tilts)
        DW_TRY(dw_kinect_device_tilt(self->device, setting->degrees, error));
    return setting->lights ? dw_kinect_device_led(self->device, setting->led, error) : DW_OK;
}

static dw_status connect_device(dw_capture *self, dw_error *error) {
    dw_kinect_wish *wish = &self->plan.wish;
    dw_kinect_identity identity;
    DW_TRY(dw_kinect_device_open(wish, &self->device, &identity, error));
    /* Numbers shift as Kinects come and go, and another camera must not take this one's place. A
     * Kinect that was the only one may be swapped for a new one. */
    if (identity.serial[0] && !identity.alone)
        memcpy(wish->serial, identity.serial, sizeof wish->serial);
    pthread_mutex_lock(&self->lock);
    self->identity = identity;
    pthread_mutex_unlock(&self->lock);
    return DW_OK;
}

/* Reports each new cause once, and sets the time of the next try. */
static void note_outage(dw_capture *self, const dw_error *cause) {
    self->retry_ns = dw_clock_monotonic_ns() + self->retry_gap_ns;
    self->retry_gap_ns = DW_CLAMP(self->retry_gap_ns * 2, SHORTEST_RETRY_NS, LONGEST_RETRY_NS);
    if (self->outage.status == DW_OK || strcmp(self->outage.message, cause->message) != 0)
        post(self, &(event){.outage = *cause});
    self->outage = *cause;
}

static void reconnect(dw_capture *self) {
    dw_error cause;
    dw_status status = connect_device(self, &cause);
    if (status == DW_OK) {
        apply(self, &self->motor, NULL);
        return;
    }
    /* Pictures matter more than a motor that cannot be had. */
    if (status == DW_ERROR_UNSUPPORTED) {
        self->plan.wish.motor = false;
        self->motor = (dw_motor_setting){0};
    }
    note_outage(self, &cause);
}

static dw_status explain_silence(const dw_capture *self, dw_stream stream, dw_error *error) {
    if (self->heard[stream])
        return dw_fail(error, DW_ERROR_DEVICE, "the Kinect has stalled; starting it again");
    if (!self->heard[!stream])
        return dw_fail(error, DW_ERROR_DEVICE,
                       "the Kinect sends no frames; check its power, and give it a USB 2 "
                       "controller of its own");
    return dw_fail(error, DW_ERROR_DEVICE,
                   "the Kinect sends no %s; give it a USB 2 controller of its own, or go without "
                   "by --streams %s",
                   stream == DW_DEPTH ? "depth" : "video", dw_stream_name(!stream));
}

/* libfreenect gives no error for a stream that has stopped, or never began. Only time spent
 * listening counts, since the Kinect is not to blame when this machine is held up. */
static dw_status check_alive(dw_capture *self, int64_t pumped_ns, dw_error *error) {
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        if (self->plan.periods_ns[stream])
            self->silence_ns[stream] += DW_MIN(pumped_ns, 2 * PUMP_MS * DW_NS_PER_MS);
        if (self->silence_ns[stream] > (self->heard[stream] ? STALL_NS : FIRST_IMAGE_NS))
            return explain_silence(self, stream, error);
    }
    return DW_OK;
}

static void pump_camera(dw_capture *self) {
    dw_error cause;
    int64_t start_ns = dw_clock_monotonic_ns();
    if (dw_kinect_device_pump(self->device, PUMP_MS, &cause) == DW_OK &&
        check_alive(self, dw_clock_monotonic_ns() - start_ns, &cause) == DW_OK)
        return;
    disconnect(self);
    self->no_motor.status = DW_OK;
    note_outage(self, &cause);
}

/* One call past the end would make fakenect print to stdout. */
static void pump_dump(dw_capture *self) {
    dw_status status = dw_kinect_device_pump(self->device, PUMP_MS, NULL);
    if (status == DW_OK && self->image_count < self->plan.replayed_images)
        return;
    disconnect(self);
    if (status != DW_OK)
        note_outage(self, &(dw_error){status,
                                      "fakenect stopped before the end of its dump, as it does at "
                                      "an empty line or file; give the dump itself as the source"});
    pthread_mutex_lock(&self->lock);
    self->ended = true;
    pthread_mutex_unlock(&self->lock);
    dw_waiter_wake(self->plan.waiter);
}

/* ---- Errands ---- */

/* libfreenect resets a later model's audio device as it opens the camera, which can take the Kinect
 * off the bus for a moment. */
static dw_status connect_patiently(dw_capture *self, dw_error *error) {
    dw_status status = connect_device(self, error);
    if (status != DW_ERROR_IO)
        return status;
    int64_t end_ns = dw_clock_monotonic_ns() + SETTLING_NS;
    while (status != DW_OK && status != DW_ERROR_UNSUPPORTED && dw_clock_monotonic_ns() < end_ns) {
        dw_clock_sleep_until(dw_clock_monotonic_ns() + SETTLING_RETRY_NS);
        status = connect_device(self, error);
    }
    return status;
}

static dw_status open_first(dw_capture *self, dw_error *error) {
    dw_status status = connect_patiently(self, error);
    if (status == DW_OK || !self->plan.wait)
        return status;
    note_outage(self, error);
    return DW_OK;
}

/* This interrupts everybody's frames, so a refusal is remembered: some programs keep asking. */
static dw_status reopen_with_motor(dw_capture *self, dw_error *error) {
    if (self->no_motor.status != DW_OK)
        return (*error = self->no_motor).status;
    disconnect(self);
    self->plan.wish.motor = true;
    dw_status status = connect_patiently(self, error);
    self->plan.wish.motor = status == DW_OK;
    if (status == DW_ERROR_UNSUPPORTED || status == DW_ERROR_DENIED)
        self->no_motor = *error;
    return status;
}

static dw_status move(dw_capture *self, const dw_motor_setting *setting, dw_error *error) {
    dw_kinect_wish *wish = &self->plan.wish;
    if (!wish->motor && (self->device || self->no_motor.status != DW_OK))
        DW_TRY(reopen_with_motor(self, error));
    if (self->device)
        DW_TRY(apply(self, setting, error));
    wish->motor = true;
    if (setting->tilts)
        self->motor.tilts = true, self->motor.degrees = setting->degrees;
    if (setting->lights)
        self->motor.lights = true, self->motor.led = setting->led;
    return DW_OK;
}

static void run_errand(dw_capture *self) {
    const dw_motor_setting *setting = &self->errand;
    dw_error *result = &self->errand_result;
    result->status =
        setting->tilts || setting->lights ? move(self, setting, result) : open_first(self, result);
    pthread_mutex_lock(&self->lock);
    self->errand_open = false;
    pthread_mutex_unlock(&self->lock);
    pthread_cond_broadcast(&self->changed);
}

static dw_status send_errand(dw_capture *self, const dw_motor_setting *setting, dw_error *error) {
    pthread_mutex_lock(&self->lock);
    self->errand = *setting;
    self->errand_open = true;
    pthread_cond_broadcast(&self->changed);
    while (self->errand_open)
        pthread_cond_wait(&self->changed, &self->lock);
    pthread_mutex_unlock(&self->lock);
    if (error && self->errand_result.status != DW_OK)
        *error = self->errand_result;
    return self->errand_result.status;
}

/* ---- The thread ---- */

typedef void job(dw_capture *self);

/* Called with the lock held. NULL once the capture is closing. */
static job *wait_for_job(dw_capture *self) {
    while (!self->closing) {
        bool replaying = self->plan.replayed_images > 0;
        /* One image can settle all that the pairer holds, and an outage may follow. */
        bool room = self->count + DW_PAIRER_DEPTH + 2 <= self->plan.backlog;
        struct timespec retry = {self->retry_ns / DW_NS_PER_SECOND,
                                 self->retry_ns % DW_NS_PER_SECOND};
        if (self->errand_open)
            return run_errand;
        if (!self->streaming || self->ended || (replaying && !room))
            pthread_cond_wait(&self->changed, &self->lock);
        else if (self->device)
            return replaying ? pump_dump : pump_camera;
        else if (self->retry_ns > dw_clock_monotonic_ns())
            pthread_cond_clockwait(&self->changed, &self->lock, CLOCK_MONOTONIC, &retry);
        else
            return reconnect;
    }
    return NULL;
}

static void *run(void *argument) {
    dw_capture *self = argument;
    for (;;) {
        pthread_mutex_lock(&self->lock);
        job *next = wait_for_job(self);
        pthread_mutex_unlock(&self->lock);
        if (!next)
            break;
        next(self);
    }
    disconnect(self);
    return NULL;
}

/* ---- The reader's side ---- */

static void destroy(dw_capture *self) {
    while (self->count) {
        event unread = take_event(self);
        dw_frame_release(&unread.frame);
    }
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++)
        dw_pool_destroy(self->plan.wish.pools[stream]);
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

dw_status dw_capture_open(const dw_capture_plan *plan, dw_capture **capture, dw_error *error) {
    dw_capture *self = calloc(1, sizeof *self);
    if (!self)
        return dw_fail_memory(error);
    self->plan = *plan;
    memcpy(self->pairer.periods_ns, plan->periods_ns, sizeof plan->periods_ns);
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->changed, NULL);
    dw_kinect_wish *wish = &self->plan.wish;
    wish->on_image = on_image;
    wish->user = self;
    wish->pools[DW_DEPTH] = dw_pool_create();
    wish->pools[DW_COLOR] = dw_pool_create();
    dw_status status = wish->pools[DW_DEPTH] && wish->pools[DW_COLOR]
                           ? dw_thread_start(&self->thread, "dw-kinect", run, self, error)
                           : dw_fail_memory(error);
    if (status != DW_OK)
        destroy(self);
    else if ((status = send_errand(self, &(dw_motor_setting){0}, error)) != DW_OK)
        dw_capture_close(self);
    else
        *capture = self;
    return status;
}

void dw_capture_close(dw_capture *self) {
    pthread_mutex_lock(&self->lock);
    self->closing = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    pthread_join(self->thread, NULL);
    destroy(self);
}

dw_kinect_identity dw_capture_identity(dw_capture *self) {
    pthread_mutex_lock(&self->lock);
    dw_kinect_identity identity = self->identity;
    pthread_mutex_unlock(&self->lock);
    return identity;
}

dw_status dw_capture_next(dw_capture *self, int timeout_ms, dw_frame *frame, dw_error *outage) {
    int64_t deadline_ns = dw_clock_deadline_ns(timeout_ms);
    pthread_mutex_lock(&self->lock);
    self->streaming = true;
    pthread_cond_broadcast(&self->changed);
    for (bool waiting = true; waiting && !self->count && !self->ended;) {
        pthread_mutex_unlock(&self->lock);
        waiting = dw_waiter_wait(self->plan.waiter, NULL, deadline_ns);
        pthread_mutex_lock(&self->lock);
    }
    event news = self->count ? take_event(self)
                             : (event){.outage.status = self->ended ? DW_END : DW_TIMEOUT};
    pthread_mutex_unlock(&self->lock);
    *frame = news.frame;
    *outage = news.outage;
    return news.outage.status;
}

dw_status dw_capture_move(dw_capture *self, const dw_motor_setting *setting, dw_error *error) {
    return send_errand(self, setting, error);
}
