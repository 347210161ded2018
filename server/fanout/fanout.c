#include <stdio.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/image/image.h"
#include "common/pipeline/profile.h"
#include "server/fanout/state.h"

static dw_status set_up(dw_fanout *fanout, dw_error *error) {
    const dw_fanout_options *options = &fanout->options;
    DW_TRY(dw_choice_check(NULL, &options->choice, error));
    DW_TRY(dw_choice_store(&fanout->choice, &options->choice, error));
    fanout->message_pool = dw_pool_create();
    fanout->job_pool = dw_pool_create();
    if (!fanout->message_pool || !fanout->job_pool)
        return dw_fail_memory(error);
    return dw_workers_create(options->threads, &fanout->workers.slices, error);
}

dw_status dw_fanout_create(const dw_fanout_options *options, dw_fanout **fanout, dw_error *error) {
    dw_fanout *made = malloc(sizeof *made);
    if (!made)
        return dw_fail_memory(error);
    *made = (dw_fanout){.options = *options,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .demand_changed = PTHREAD_COND_INITIALIZER,
                        .subscribers = TAILQ_HEAD_INITIALIZER(made->subscribers),
                        .workers = {.input = &made->status.description,
                                    .on_progress = options->wake_loop,
                                    .user = options->user},
                        .status.streaming = true};
    dw_status status = set_up(made, error);
    if (status == DW_OK)
        *fanout = made;
    else
        dw_fanout_destroy(made);
    return status;
}

void dw_fanout_destroy(dw_fanout *fanout) {
    if (!fanout)
        return;
    dw_worker_set_reap(&fanout->workers, true);
    dw_workers_destroy(fanout->workers.slices);
    dw_pool_destroy(fanout->message_pool);
    dw_pool_destroy(fanout->job_pool);
    pthread_cond_destroy(&fanout->demand_changed);
    pthread_mutex_destroy(&fanout->lock);
    free(fanout);
}

static void unlock_and_wake_loop(dw_fanout *fanout) {
    pthread_mutex_unlock(&fanout->lock);
    fanout->options.wake_loop(fanout->options.user);
}

/* ---- The writer ---- */

void dw_fanout_describe(dw_fanout *fanout, const dw_description *description) {
    if (!dw_description_streams(description))
        return;
    pthread_mutex_lock(&fanout->lock);
    if (!dw_description_update(description, &fanout->described)) {
        pthread_mutex_unlock(&fanout->lock);
        return;
    }
    fanout->status.description = *description;
    dw_worker_set_invalidate(&fanout->workers);
    dw_subscriber *each;
    TAILQ_FOREACH(each, &fanout->subscribers, link) {
        dw_subscriber_leave_workers(each);
        if (each->state != DW_SUBSCRIBER_FAILED)
            dw_subscriber_grant(each);
    }
    unlock_and_wake_loop(fanout);
}

void dw_fanout_write(dw_fanout *fanout, const dw_frame *frame, uint64_t missing) {
    pthread_mutex_lock(&fanout->lock);
    fanout->status.frames_read++;
    dw_fanout_schedule(fanout, frame, missing);
    pthread_mutex_unlock(&fanout->lock);
}

void dw_fanout_expect_skips(dw_fanout *fanout, bool may_skip) {
    if (may_skip == fanout->source_may_skip)
        return;
    pthread_mutex_lock(&fanout->lock);
    fanout->source_may_skip = may_skip;
    dw_subscriber *each;
    TAILQ_FOREACH(each, &fanout->subscribers, link) {
        dw_subscriber_answer_completeness(each);
    }
    unlock_and_wake_loop(fanout);
}

void dw_fanout_locate(dw_fanout *fanout, const dw_position *position) {
    pthread_mutex_lock(&fanout->lock);
    fanout->unskippable =
        position->seeks != fanout->position.seeks || position->index + 1 == position->frame_count;
    fanout->position = *position;
    pthread_mutex_unlock(&fanout->lock);
}

void dw_fanout_notify(dw_fanout *fanout, dw_notice notice, const char *text) {
    if (notice == DW_NOTICE_INEXACT)
        return; /* each client sees that in its own description */
    /* To a relay's clients, the server upstream is the camera. */
    if (notice == DW_NOTICE_RECONNECTING)
        notice = DW_NOTICE_NO_CAMERA;
    pthread_mutex_lock(&fanout->lock);
    if (notice == DW_NOTICE_NO_CAMERA || notice == DW_NOTICE_STREAMING) {
        fanout->status.streaming = notice == DW_NOTICE_STREAMING;
        fanout->absence.code = notice;
        snprintf(fanout->absence.text, sizeof fanout->absence.text, "%s", text);
    }
    dw_subscriber *each;
    TAILQ_FOREACH(each, &fanout->subscribers, link) {
        if (each->state == DW_SUBSCRIBER_DESCRIBED)
            dw_subscriber_post_notice(each, notice, text);
    }
    unlock_and_wake_loop(fanout);
}

void dw_fanout_finish(dw_fanout *fanout, const dw_error *outcome, uint64_t missing) {
    pthread_mutex_lock(&fanout->lock);
    /* A server that is stopped just hangs up, so that its clients wait for it to come back. */
    if (!fanout->stopped && !fanout->status.finished) {
        fanout->status.finished = true;
        fanout->outcome = dw_closing_make(outcome, missing);
    }
    unlock_and_wake_loop(fanout);
}

static bool is_over(const dw_fanout *fanout, dw_pace pace) {
    return fanout->stopped || (pace == DW_PACE_SLOWEST && fanout->has_had_readers &&
                               TAILQ_EMPTY(&fanout->subscribers));
}

bool dw_fanout_await(dw_fanout *fanout, dw_pace pace, dw_demand *demand) {
    dw_demand *wanted = &fanout->demand;
    pthread_mutex_lock(&fanout->lock);
    while (!(wanted->frame = dw_fanout_wants_frame(fanout, pace)) && !wanted->tilt &&
           !wanted->led && !wanted->steer && !is_over(fanout, pace))
        pthread_cond_wait(&fanout->demand_changed, &fanout->lock);
    *demand = *wanted;
    *wanted = (dw_demand){0};
    demand->complete = fanout->status.recorders > 0;
    const dw_worker *worker;
    LIST_FOREACH(worker, &fanout->workers.list, link) {
        unsigned stream_bit = worker->users ? DW_STREAM_BIT(worker->stream) : 0;
        demand->streams |= stream_bit;
        demand->pixels |= worker->passes_on ? 0 : stream_bit;
    }
    bool going_on = !is_over(fanout, pace);
    pthread_mutex_unlock(&fanout->lock);
    return going_on;
}

void dw_fanout_await_idle(dw_fanout *fanout, int64_t patience_ns) {
    int64_t end_ns = dw_clock_monotonic_ns() + patience_ns;
    struct timespec end = {end_ns / DW_NS_PER_SECOND, end_ns % DW_NS_PER_SECOND};
    pthread_mutex_lock(&fanout->lock);
    while (!dw_worker_set_is_idle(&fanout->workers) &&
           pthread_cond_clockwait(&fanout->demand_changed, &fanout->lock, CLOCK_MONOTONIC, &end) ==
               0)
        continue;
    pthread_mutex_unlock(&fanout->lock);
}

void dw_fanout_set_interrupt(dw_fanout *fanout, void (*interrupt)(void *user), void *user) {
    pthread_mutex_lock(&fanout->lock);
    fanout->interrupt = interrupt;
    fanout->interrupt_user = user;
    pthread_mutex_unlock(&fanout->lock);
}

/* ---- The loop ---- */

void dw_fanout_poll(dw_fanout *fanout) {
    pthread_mutex_lock(&fanout->lock);
    dw_worker_set_reap(&fanout->workers, false);
    pthread_cond_signal(&fanout->demand_changed); /* a worker may have room again */
    pthread_mutex_unlock(&fanout->lock);
    for (dw_subscriber *each = TAILQ_FIRST(&fanout->subscribers), *next; each; each = next) {
        next = TAILQ_NEXT(each, link);
        each->setup.on_ready(each->setup.user);
    }
}

void dw_fanout_stop(dw_fanout *fanout) {
    pthread_mutex_lock(&fanout->lock);
    fanout->stopped = true;
    dw_fanout_interrupt_writer(fanout);
    pthread_mutex_unlock(&fanout->lock);
}

void dw_fanout_get_status(dw_fanout *fanout, dw_fanout_status *status) {
    pthread_mutex_lock(&fanout->lock);
    *status = fanout->status;
    status->pipelines = dw_worker_set_count(&fanout->workers);
    status->images_encoded = atomic_load(&fanout->workers.images_encoded);
    status->keys_made = atomic_load(&fanout->workers.keys_made);
    const dw_subscriber *each;
    TAILQ_FOREACH(each, &fanout->subscribers, link) {
        status->subscribers++;
        status->frames_owed += each->complete ? dw_subscriber_backlog(each) : 0;
    }
    pthread_mutex_unlock(&fanout->lock);
}
