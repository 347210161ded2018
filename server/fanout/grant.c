/* Turns a subscriber's request into workers and a description. */
#include <stdio.h>

#include "common/base/error.h"
#include "server/fanout/negotiate.h"
#include "server/fanout/state.h"

void dw_track_move(dw_track *track, dw_worker *worker) {
    dw_worker *left = track->worker;
    if (worker != left)
        *track = (dw_track){.worker = worker};
    dw_worker_leave(left);
}

void dw_subscriber_leave_workers(dw_subscriber *subscriber) {
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        dw_track_move(&subscriber->tracks[stream], NULL);
}

static void fail(dw_subscriber *subscriber, const dw_error *reason) {
    subscriber->state = DW_SUBSCRIBER_FAILED;
    subscriber->failure = *reason;
}

void dw_subscriber_post(dw_subscriber *subscriber, dw_outbox_entry entry) {
    if (!dw_outbox_push(&subscriber->outbox, entry))
        fail(subscriber, &(dw_error){DW_ERROR_LIMIT, "too many messages are waiting to be read"});
}

void dw_subscriber_post_notice(dw_subscriber *subscriber, dw_notice notice, const char *text) {
    if (dw_outbox_is_full(&subscriber->outbox))
        return;
    dw_remark remark = {.code = notice};
    snprintf(remark.text, sizeof remark.text, "%s", text);
    dw_pool *pool = subscriber->fanout->message_pool;
    dw_outgoing message = dw_outgoing_make(pool, DW_MESSAGE_NOTICE, dw_remark_layout, &remark);
    dw_subscriber_post(subscriber, (dw_outbox_entry){message});
}

void dw_subscriber_answer_completeness(dw_subscriber *subscriber) {
    if (!subscriber->unanswered || subscriber->fanout->source_may_skip)
        return;
    dw_outgoing message = dw_outgoing_make(subscriber->fanout->message_pool, DW_MESSAGE_QUEUEING,
                                           dw_number_layout, &subscriber->unanswered);
    dw_subscriber_post(subscriber, (dw_outbox_entry){message});
    subscriber->unanswered = 0;
}

/* All or nothing. */
static dw_status change_workers(dw_subscriber *subscriber, dw_error *error) {
    dw_fanout *fanout = subscriber->fanout;
    dw_choice operators = dw_choice_borrow(&fanout->choice);
    dw_pipeline pipelines[DW_STREAM_COUNT];
    unsigned streams;
    DW_TRY(dw_negotiate(&subscriber->wanted, &operators, &fanout->status.description, &streams,
                        pipelines, error));
    dw_audience audience = subscriber->complete ? DW_FOR_ANYONE : DW_FOR_VIEWERS;
    dw_worker *workers[DW_STREAM_COUNT] = {0};
    dw_status status = DW_OK;
    for (dw_stream stream = 0; status == DW_OK && stream < DW_STREAM_COUNT; stream++)
        if (streams & DW_STREAM_BIT(stream))
            status = dw_worker_join(&fanout->workers, stream, &pipelines[stream], audience,
                                    subscriber->tracks[stream].worker, &workers[stream], error);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        if (status == DW_OK)
            dw_track_move(&subscriber->tracks[stream], workers[stream]);
        else
            dw_worker_leave(workers[stream]);
    }
    return status;
}

static void post_description(dw_subscriber *subscriber) {
    dw_description description = subscriber->fanout->status.description;
    description.frame_count = 0;
    description.duration_ns = 0;
    const char *title = subscriber->fanout->options.title;
    if (title && !subscriber->complete)
        snprintf(description.name, sizeof description.name, "%s", title);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        const dw_worker *worker = subscriber->tracks[stream].worker;
        description.streams[stream] = worker ? worker->output : (dw_stream_info){0};
    }
    dw_small_message message;
    dw_description_write(&description, &message);
    dw_outgoing copy =
        dw_outgoing_copy(subscriber->fanout->message_pool, message.bytes, message.size);
    dw_subscriber_post(subscriber, (dw_outbox_entry){copy});
}

static bool has_workers(const dw_subscriber *subscriber) {
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (subscriber->tracks[stream].worker)
            return true;
    return false;
}

void dw_subscriber_grant(dw_subscriber *subscriber) {
    const dw_fanout *fanout = subscriber->fanout;
    bool first = subscriber->state == DW_SUBSCRIBER_WAITING;
    /* A description promises a complete client every later frame. In an outage none are coming. */
    if (first && subscriber->complete && fanout->source_may_skip && fanout->status.streaming)
        return;
    dw_error error;
    subscriber->wants_change = false;
    if (change_workers(subscriber, &error) == DW_OK) {
        subscriber->state = DW_SUBSCRIBER_DESCRIBED;
        subscriber->granted = subscriber->wanted;
        post_description(subscriber);
        if (first && !fanout->status.streaming)
            dw_subscriber_post_notice(subscriber, fanout->absence.code, fanout->absence.text);
    } else if (has_workers(subscriber)) {
        subscriber->wanted = subscriber->granted;
        dw_subscriber_post_notice(subscriber, DW_NOTICE_REMARK, error.message);
    } else {
        fail(subscriber, &error);
    }
}
