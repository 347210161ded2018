#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "server/fanout/state.h"
#include "source/waiter.h"

/* A client that has kept up for this long is no longer one who keeps skipping. */
#define RECOVERED_FRAMES 30

static void unlock_and_signal(dw_fanout *fanout) {
    pthread_mutex_unlock(&fanout->lock);
    pthread_cond_signal(&fanout->demand_changed);
}

/* The writer learns at once of the first and the last, so that a relay can tell its server. */
static void set_complete(dw_subscriber *subscriber, bool complete) {
    dw_fanout *fanout = subscriber->fanout;
    if (complete == subscriber->complete)
        return;
    subscriber->complete = complete;
    subscriber->flow.probing = !complete;
    fanout->status.recorders += complete ? 1 : -1;
    if (fanout->status.recorders == (complete ? 1 : 0))
        dw_fanout_interrupt_writer(fanout);
}

static bool is_always_complete(const dw_subscriber *subscriber) {
    return subscriber->wanted.complete || subscriber->fanout->options.complete;
}

dw_subscriber *dw_subscriber_create(dw_fanout *fanout, const dw_request *request,
                                    const dw_subscriber_setup *setup) {
    dw_subscriber *subscriber = calloc(1, sizeof *subscriber);
    if (!subscriber || !dw_outbox_init(&subscriber->outbox)) {
        free(subscriber);
        return NULL;
    }
    subscriber->fanout = fanout;
    subscriber->setup = *setup;
    subscriber->started = setup->passive;
    subscriber->wanted = subscriber->granted = *request;
    subscriber->wants_change = true;
    dw_flow_begin(&subscriber->flow, setup->round_trip_ns, !setup->passive,
                  dw_clock_monotonic_ns());

    pthread_mutex_lock(&fanout->lock);
    TAILQ_INSERT_TAIL(&fanout->subscribers, subscriber, link);
    if (fanout->options.join_waiter && !fanout->stopped && !fanout->status.finished)
        dw_waiter_wake(fanout->options.join_waiter);
    fanout->has_had_readers |= subscriber->started;
    set_complete(subscriber, is_always_complete(subscriber));
    pthread_mutex_unlock(&fanout->lock);
    return subscriber;
}

void dw_subscriber_destroy(dw_subscriber *subscriber) {
    if (!subscriber)
        return;
    dw_fanout *fanout = subscriber->fanout;
    pthread_mutex_lock(&fanout->lock);
    TAILQ_REMOVE(&fanout->subscribers, subscriber, link);
    dw_subscriber_leave_workers(subscriber);
    set_complete(subscriber, false);
    unlock_and_signal(fanout);
    dw_outbox_destroy(&subscriber->outbox);
    free(subscriber);
}

bool dw_subscriber_is_complete(const dw_subscriber *subscriber) {
    return subscriber->complete;
}

bool dw_subscriber_has_frames_in_flight(dw_subscriber *subscriber) {
    return subscriber->flow.count > 0; /* only the loop changes that */
}

/* ---- What the client says ---- */

/* It is called as late as may be, so that a burst of requests is answered once. */
static void grant_change(dw_subscriber *subscriber) {
    dw_fanout *fanout = subscriber->fanout;
    if (subscriber->wants_change && subscriber->state != DW_SUBSCRIBER_FAILED &&
        fanout->described.size && !fanout->status.finished) {
        dw_subscriber_grant(subscriber);
        pthread_cond_signal(&fanout->demand_changed);
    }
}

static dw_status take_play(dw_subscriber *subscriber, const dw_message *message, dw_error *error) {
    dw_fanout *fanout = subscriber->fanout;
    DW_TRY(dw_message_read(message, dw_play_layout, &fanout->demand.play, error));
    if (!fanout->options.has_timeline)
        return DW_OK;
    /* The frame that is sought may be the only one to go through a new choice. */
    grant_change(subscriber);
    fanout->demand.steer = true;
    dw_fanout_interrupt_writer(fanout);
    return DW_OK;
}

static void take_motor_command(dw_fanout *fanout, uint8_t type, int64_t number) {
    if (type == DW_MESSAGE_TILT) {
        fanout->demand.tilt = true;
        fanout->demand.tilt_degrees = (double)number / 1000;
    } else {
        fanout->demand.led = true;
        fanout->demand.led_state = (uint8_t)number;
    }
    dw_fanout_interrupt_writer(fanout);
}

/* A viewer again, it is not made to work through the frames that have queued. */
static void take_completeness(dw_subscriber *subscriber, int64_t number) {
    subscriber->unanswered = number;
    bool was_complete = subscriber->complete;
    set_complete(subscriber, number != 0 || is_always_complete(subscriber));
    dw_subscriber_answer_completeness(subscriber);
    if (!was_complete || subscriber->complete)
        return;
    unsigned dropped = dw_outbox_drop_frames(&subscriber->outbox);
    subscriber->missed += dropped;
    for (dw_stream stream = 0; dropped && stream < DW_STREAM_COUNT; stream++)
        subscriber->tracks[stream] = (dw_track){.worker = subscriber->tracks[stream].worker};
}

static dw_status take_number(dw_subscriber *subscriber, const dw_message *message,
                             dw_error *error) {
    int64_t number;
    DW_TRY(dw_message_read(message, dw_number_layout, &number, error));
    if (message->type == DW_MESSAGE_ACK) {
        dw_flow_acknowledge(&subscriber->flow, number, dw_clock_monotonic_ns());
    } else if (message->type == DW_MESSAGE_ECHO) {
        dw_flow_take_echo(&subscriber->flow, number, dw_clock_monotonic_ns());
    } else if (message->type == DW_MESSAGE_COMPLETE) {
        take_completeness(subscriber, number);
    } else if (message->type == DW_MESSAGE_SELECT) {
        subscriber->wanted.streams = number & DW_ALL_STREAMS;
        subscriber->wants_change = true;
    } else {
        take_motor_command(subscriber->fanout, message->type, number);
    }
    return DW_OK;
}

/* Where only the source can make a key, the subscriber goes on with deltas until that comes. */
static void want_keys(dw_subscriber *subscriber) {
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        dw_track *track = &subscriber->tracks[stream];
        if (track->coded_serial && track->worker->passes_on && !track->worker->can_rekey)
            subscriber->fanout->demand.keys |= DW_STREAM_BIT(stream);
        else
            track->serial = 0;
    }
}

static dw_status take(dw_subscriber *subscriber, const dw_message *message, dw_error *error) {
    switch (message->type) {
    case DW_MESSAGE_START:
        subscriber->started = subscriber->fanout->has_had_readers = true;
        return DW_OK;
    case DW_MESSAGE_WANT_KEY:
        want_keys(subscriber);
        return DW_OK;
    case DW_MESSAGE_CHOOSE:
        subscriber->wants_change = true;
        return dw_message_read(message, dw_choice_layout, &subscriber->wanted.choice, error);
    case DW_MESSAGE_PLAY:
        return take_play(subscriber, message, error);
    case DW_MESSAGE_ACK:
    case DW_MESSAGE_ECHO:
    case DW_MESSAGE_COMPLETE:
    case DW_MESSAGE_SELECT:
    case DW_MESSAGE_TILT:
    case DW_MESSAGE_LED:
        return take_number(subscriber, message, error);
    default:
        return DW_OK; /* from a later version */
    }
}

dw_status dw_subscriber_take(dw_subscriber *subscriber, const dw_message *message,
                             dw_error *error) {
    pthread_mutex_lock(&subscriber->fanout->lock);
    dw_status status = take(subscriber, message, error);
    if (status != DW_OK)
        subscriber->wanted = subscriber->granted;
    unlock_and_signal(subscriber->fanout);
    return status;
}

/* ---- What it is sent ---- */

static void count_image(dw_subscriber *subscriber, const dw_outbox_entry *entry, size_t size,
                        int64_t now_ns) {
    dw_track *track = &subscriber->tracks[entry->stream];
    size_t delta_size = entry->job->message.size;
    if (subscriber->steady_frames >= RECOVERED_FRAMES)
        track->heavy_keys = 0;
    else if (size > delta_size * 5 / 4)
        track->heavy_keys++;

    dw_flow_send(&subscriber->flow, entry->sequence, size, now_ns);
    subscriber->delta_bytes = (entry->starts_frame ? 0 : subscriber->delta_bytes) + delta_size;
    if (entry->ends_frame)
        dw_flow_end_frame(&subscriber->flow, subscriber->delta_bytes);
    if (entry->ends_frame && subscriber->setup.passive)
        dw_flow_acknowledge(&subscriber->flow, entry->sequence, now_ns);
}

static dw_status next_image(dw_subscriber *subscriber, const dw_outbox_entry *entry,
                            dw_outgoing *message, dw_error *error) {
    const dw_outgoing *result;
    DW_TRY(dw_job_result(entry->job, entry->rekeyed, &result, error));
    int64_t now_ns = dw_clock_monotonic_ns();
    if (entry->starts_frame && dw_flow_probe(&subscriber->flow, now_ns)) {
        *message = dw_outgoing_make(subscriber->fanout->message_pool, DW_MESSAGE_PROBE,
                                    dw_number_layout, &now_ns);
        return message->buffer ? DW_OK : dw_fail_memory(error);
    }
    *message = dw_outgoing_share(result);
    count_image(subscriber, entry, message->size, now_ns);
    dw_outbox_pop(&subscriber->outbox);
    return DW_OK;
}

static dw_status next(dw_subscriber *subscriber, dw_outgoing *message) {
    dw_fanout *fanout = subscriber->fanout;
    grant_change(subscriber);
    if (subscriber->state == DW_SUBSCRIBER_FAILED)
        return subscriber->failure.status;
    const dw_outbox_entry *entry = dw_outbox_peek(&subscriber->outbox);
    if (!entry)
        return fanout->status.finished ? DW_END : DW_TIMEOUT;
    if (entry->job)
        return next_image(subscriber, entry, message, &subscriber->failure);
    *message = dw_outgoing_share(&entry->message);
    dw_outbox_pop(&subscriber->outbox);
    return DW_OK;
}

dw_status dw_subscriber_next(dw_subscriber *subscriber, dw_outgoing *message, dw_closing *closing) {
    dw_fanout *fanout = subscriber->fanout;
    pthread_mutex_lock(&fanout->lock);
    dw_status status = next(subscriber, message);
    if (status == DW_OK) {
        fanout->status.bytes_sent += message->size;
        pthread_cond_signal(&fanout->demand_changed);
    } else if (status == DW_END) {
        *closing = fanout->outcome;
        closing->missing += subscriber->missed;
    } else if (status != DW_TIMEOUT) {
        *closing = dw_closing_make(&subscriber->failure, 0);
    }
    pthread_mutex_unlock(&fanout->lock);
    return status;
}
