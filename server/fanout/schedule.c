/* Decides who gets each frame. */
#include "common/base/clock.h"
#include "common/image/image.h"
#include "server/fanout/state.h"

/* The deep queues of all clients together. What two of them share counts twice. */
#define ALL_QUEUES_BYTES (2 * DW_QUEUE_BYTES)

/* A viewer's frame that has not left by now is held up by its encoder or its socket. */
#define OUTBOX_PATIENCE_NS (50 * DW_NS_PER_MS)

/* With an unpaced source, one frame is on its way while the one before is decoded. */
#define UNPACED_FRAMES 2

/* In a crowd, a viewer that is only late for a moment may have this many frames on their way. A
 * skip would mean waiting for a forced key or, in a large crowd, more keys than the loop can send.
 */
#define CROWD_BACKLOG_FRAMES 10
#define LARGE_CROWD 128

/* ---- Whether a subscriber has room ---- */

static size_t backlog_bytes(const dw_subscriber *subscriber) {
    return subscriber->outbox.expected_bytes + subscriber->flow.bytes;
}

static bool backlog_is_shallow(const dw_subscriber *subscriber) {
    return dw_subscriber_backlog(subscriber) < DW_SHALLOW_FRAMES &&
           backlog_bytes(subscriber) < DW_SHALLOW_BYTES;
}

static bool can_queue(const dw_subscriber *subscriber) {
    for (const dw_track *track = subscriber->tracks; track < subscriber->tracks + DW_STREAM_COUNT;
         track++)
        if (track->worker && !dw_worker_has_room(track->worker))
            return false;
    return !dw_outbox_is_full(&subscriber->outbox);
}

static bool is_fresh(const dw_subscriber *viewer, int64_t now_ns) {
    unsigned waiting = viewer->outbox.frames;
    bool held_up = waiting > 1 || (waiting && now_ns - viewer->queued_ns > OUTBOX_PATIENCE_NS);
    /* Flow control knows only the images that have left, so a slow link gets one frame at a time.
     */
    held_up |= viewer->outbox.expected_bytes && dw_flow_may_be_slow(&viewer->flow);
    return !held_up && dw_flow_is_fresh(&viewer->flow, !viewer->missed, now_ns);
}

static bool may_lag_in_crowd(const dw_subscriber *viewer) {
    if (viewer->missed || dw_subscriber_backlog(viewer) >= CROWD_BACKLOG_FRAMES ||
        !backlog_is_shallow(viewer) || (viewer->has_skipped && dw_flow_is_slow(&viewer->flow)))
        return false;
    for (const dw_track *track = viewer->tracks; track < viewer->tracks + DW_STREAM_COUNT; track++)
        if (track->worker &&
            track->worker->users >= (track->worker->can_rekey ? LARGE_CROWD : DW_CROWD))
            return true;
    return false;
}

static bool is_ready(const dw_frame_round *round, const dw_subscriber *subscriber) {
    if (!can_queue(subscriber))
        return false;
    if (round->fanout->unskippable)
        return true;
    if (!subscriber->complete)
        return is_fresh(subscriber, round->now_ns) || may_lag_in_crowd(subscriber);
    return backlog_is_shallow(subscriber) ||
           (round->memory_to_spare && dw_subscriber_backlog(subscriber) < DW_QUEUE_FRAMES &&
            backlog_bytes(subscriber) < DW_QUEUE_BYTES);
}

static bool would_take_frame_at_once(const dw_subscriber *subscriber, dw_pace pace,
                                     int64_t now_ns) {
    if (subscriber->complete || pace == DW_PACE_SLOWEST)
        return can_queue(subscriber) && backlog_is_shallow(subscriber);
    return can_queue(subscriber) && dw_subscriber_backlog(subscriber) < UNPACED_FRAMES &&
           is_fresh(subscriber, now_ns);
}

bool dw_fanout_wants_frame(const dw_fanout *fanout, dw_pace pace) {
    if (pace == DW_PACE_SOURCE || pace == DW_PACE_PAUSED)
        return pace == DW_PACE_SOURCE;
    unsigned readers = 0, ready = 0;
    int64_t now_ns = dw_clock_monotonic_ns();
    const dw_subscriber *each;
    TAILQ_FOREACH(each, &fanout->subscribers, link) {
        if (!each->started || !dw_subscriber_gets_frames(each))
            continue;
        if (pace == DW_PACE_WATCHED)
            return true;
        readers++;
        ready += would_take_frame_at_once(each, pace, now_ns);
    }
    if (!readers)
        return pace == DW_PACE_QUICKEST_OR_NONE;
    return pace == DW_PACE_SLOWEST ? ready == readers : ready > 0;
}

/* ---- The frame ---- */

static dw_outbox_entry book(const dw_frame_round *round, dw_track *track) {
    dw_worker *worker = track->worker;
    if (!worker->job)
        worker->job = dw_job_create(round->fanout->job_pool, round->frame, worker->stream);
    if (!worker->job)
        return (dw_outbox_entry){0};
    dw_outbox_entry entry = {.job = dw_job_retain(worker->job),
                             .stream = worker->stream,
                             .sequence = round->frame->sequence,
                             .expected_size = atomic_load(&worker->last_size),
                             .rekeyed = track->serial != worker->serial};
    dw_track_advance(round, track);
    return entry;
}

static void post_position(const dw_fanout *fanout, dw_subscriber *subscriber) {
    dw_outgoing message = dw_outgoing_make(fanout->message_pool, DW_MESSAGE_POSITION,
                                           dw_position_layout, &fanout->position);
    dw_subscriber_post(subscriber, (dw_outbox_entry){message});
}

static void give(const dw_frame_round *round, dw_subscriber *subscriber, unsigned streams) {
    if (round->fanout->options.has_timeline && !subscriber->setup.passive)
        post_position(round->fanout, subscriber);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        if (!(streams & DW_STREAM_BIT(stream)))
            continue;
        dw_outbox_entry entry = book(round, &subscriber->tracks[stream]);
        entry.starts_frame = stream == dw_first_stream(streams);
        entry.ends_frame = streams >> stream == 1;
        dw_subscriber_post(subscriber, entry);
    }
    subscriber->queued_ns = round->now_ns;
    subscriber->missed = 0;
    subscriber->steady_frames++;
    round->fanout->status.frames_sent++;
}

static void offer(const dw_frame_round *round, dw_subscriber *subscriber, uint64_t missing) {
    unsigned streams = 0;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        streams |= subscriber->tracks[stream].worker ? DW_STREAM_BIT(stream) : 0;
    streams &= dw_frame_streams(round->frame);
    if (streams && is_ready(round, subscriber) && dw_subscriber_enter(round, subscriber, streams)) {
        give(round, subscriber, streams);
        return;
    }
    subscriber->missed += missing;
    if (streams) {
        subscriber->missed++;
        subscriber->steady_frames = 0;
        subscriber->has_skipped = true;
        round->fanout->status.frames_skipped++;
    }
}

static size_t deep_queue_bytes(const dw_fanout *fanout) {
    size_t bytes = 0;
    const dw_subscriber *each;
    TAILQ_FOREACH(each, &fanout->subscribers, link) {
        bytes += backlog_is_shallow(each) ? 0 : backlog_bytes(each);
    }
    return bytes;
}

void dw_fanout_schedule(dw_fanout *fanout, const dw_frame *frame, uint64_t missing) {
    dw_frame_round round = {fanout, frame, dw_clock_monotonic_ns(),
                            deep_queue_bytes(fanout) < ALL_QUEUES_BYTES};
    fanout->workers.serial++;
    dw_subscriber *subscriber;
    TAILQ_FOREACH(subscriber, &fanout->subscribers, link) {
        if (dw_subscriber_gets_frames(subscriber))
            offer(&round, subscriber, missing);
    }
    dw_worker *worker;
    LIST_FOREACH(worker, &fanout->workers.list, link) {
        if (!worker->job)
            continue;
        worker->serial = fanout->workers.serial;
        dw_worker_submit(worker, worker->job);
        worker->job = NULL;
    }
}
