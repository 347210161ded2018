/* Decides who gets each frame, and from which worker. */
#include "common/base/clock.h"
#include "common/image/image.h"
#include "server/fanout/state.h"

/* The deep queues of all clients together. What two of them share counts twice. */
#define ALL_QUEUES_BYTES (2 * DW_QUEUE_BYTES)

/* A viewer's frame that has not left by now is held up by its encoder or its socket. */
#define OUTBOX_PATIENCE_NS (50 * DW_NS_PER_MS)

/* With an unpaced source, one frame is on its way while the one before is decoded. */
#define UNPACED_FRAMES 2

/* How seldom a key may be forced on all of a worker's subscribers, for one who joins or skipped. */
#define JOIN_KEY_INTERVAL_NS (250 * DW_NS_PER_MS)
#define SKIP_KEY_INTERVAL_NS (2 * DW_NS_PER_SECOND)

/* A viewer gets a private worker after this many heavy keys, or sooner if its link is plainly slow.
 * It gives that back when it has kept up for this many frames, or fewer if it has never skipped. */
#define HEAVY_KEYS 3
#define STEADY_FRAMES 300
#define FIRST_STEADY_FRAMES 10

/* In a crowd, private workers cannot go round. So where a skip would mean waiting for a forced key,
 * a viewer that is only late for a moment may have this many frames on their way. */
#define CROWD 16
#define CROWD_BACKLOG_FRAMES 10

typedef struct frame_round {
    dw_fanout *fanout;
    const dw_frame *frame;
    int64_t now_ns;
    bool memory_to_spare;
} frame_round;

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
    /* Flow control knows only the frames that have left, so a slow link gets one at a time. */
    bool held_up = waiting > 1 || (waiting && (now_ns - viewer->queued_ns > OUTBOX_PATIENCE_NS ||
                                               dw_flow_may_be_slow(&viewer->flow)));
    return !held_up && dw_flow_is_fresh(&viewer->flow, !viewer->missed, now_ns);
}

static bool may_lag_in_crowd(const dw_subscriber *viewer) {
    if (viewer->missed || dw_subscriber_backlog(viewer) >= CROWD_BACKLOG_FRAMES ||
        !backlog_is_shallow(viewer))
        return false;
    for (const dw_track *track = viewer->tracks; track < viewer->tracks + DW_STREAM_COUNT; track++)
        if (track->worker && !track->worker->can_rekey && track->worker->users >= CROWD)
            return true;
    return false;
}

static bool is_ready(const frame_round *round, const dw_subscriber *subscriber) {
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

/* ---- Keys ---- */

static const dw_image *image_for(const frame_round *round, const dw_worker *worker) {
    return &round->frame->images[worker->stream];
}

static bool needs_forced_key(const dw_track *track) {
    const dw_worker *worker = track->worker;
    return track->serial != worker->serial &&
           (!worker->can_rekey || worker->role == DW_WORKER_PRIVATE);
}

static bool key_for_all_is_due(const frame_round *round, const dw_track *track) {
    return round->now_ns - track->worker->forced_key_ns >=
           (track->serial ? SKIP_KEY_INTERVAL_NS : JOIN_KEY_INTERVAL_NS);
}

/* Whether its worker passes on a packet that it cannot follow, and that comes with no key. */
static bool lacks_source_key(const frame_round *round, const dw_track *track) {
    const dw_image *image = image_for(round, track->worker);
    return track->worker->passes_on && !dw_image_offers_key(image) &&
           image->coded->serial != track->coded_serial + 1;
}

static void ask_source_for_key(const frame_round *round, const dw_track *track) {
    dw_worker *worker = track->worker;
    if (image_for(round, worker)->coded &&
        (worker->can_rekey || key_for_all_is_due(round, track))) {
        round->fanout->demand.keys |= DW_STREAM_BIT(worker->stream);
        worker->forced_key_ns = round->now_ns;
    }
}

/* Without the source's key a worker must code the stream a second time or, if its codec can rekey,
 * hold up its other subscribers while it decodes from the last key. */
static bool can_enter_passed_stream(const frame_round *round, const dw_subscriber *subscriber,
                                    const dw_track *track) {
    const dw_worker *worker = track->worker;
    return !lacks_source_key(round, track) || round->fanout->options.has_timeline ||
           (worker->can_rekey && (worker->users == 1 || subscriber->complete));
}

static bool can_enter(const frame_round *round, const dw_subscriber *subscriber,
                      const dw_track *track) {
    const dw_worker *worker = track->worker;
    if (worker->passes_on && image_for(round, worker)->coded)
        return can_enter_passed_stream(round, subscriber, track);
    return !needs_forced_key(track) || worker->users == 1 || subscriber->complete ||
           (worker->job && worker->job->force_key) || key_for_all_is_due(round, track);
}

/* ---- Private workers ---- */

/* Its first key is then a small one, and the others get a key only once it has kept up. */
static bool joins_privately(const dw_subscriber *subscriber, const dw_worker *worker) {
    return !subscriber->queued_ns && !worker->can_rekey && !worker->passes_on &&
           worker->users > 1 && worker->users < CROWD && worker->serial != DW_NO_JOB_YET;
}

static bool deserves_private_worker(const frame_round *round, const dw_subscriber *subscriber,
                                    const dw_track *track) {
    const dw_worker *worker = track->worker;
    if (worker->role != DW_WORKER_SHARED || subscriber->complete)
        return false;
    if (!track->serial)
        return joins_privately(subscriber, worker);
    if (worker->passes_on && !worker->can_rekey)
        return subscriber->missed && lacks_source_key(round, track) &&
               !round->fanout->options.has_timeline;
    if (worker->passes_on && worker->output.max_error == DW_LOSSY)
        return false; /* rekeying loses nothing, where coding again would */
    if (worker->users == 1 || track->serial == worker->serial)
        return false;
    return !worker->can_rekey || track->heavy_keys >= HEAVY_KEYS ||
           (track->heavy_keys && dw_flow_is_slow(&subscriber->flow));
}

/* It goes back at a key, so as to miss no frame. */
static bool can_leave_private_worker(const frame_round *round, const dw_subscriber *subscriber,
                                     const dw_track *track) {
    const dw_worker *worker = track->worker;
    unsigned steady_enough = subscriber->has_skipped ? STEADY_FRAMES : FIRST_STEADY_FRAMES;
    if (worker->role != DW_WORKER_PRIVATE ||
        (subscriber->steady_frames < steady_enough && !subscriber->complete))
        return false;
    if (dw_image_offers_key(image_for(round, worker)))
        return true;
    ask_source_for_key(round, track);
    return false;
}

/* With a worker of its own, one who skips goes on with deltas. That spares the others a key where
 * the codec cannot rekey, and elsewhere spares a slow link a key in every frame. */
static void choose_worker(const frame_round *round, dw_subscriber *subscriber, dw_track *track) {
    dw_worker *worker = track->worker, *other = NULL;
    if (deserves_private_worker(round, subscriber, track))
        other = dw_worker_start_private(worker);
    else if (can_leave_private_worker(round, subscriber, track))
        dw_worker_join(worker->set, worker->stream, &worker->output.pipeline, worker, &other, NULL);
    if (other)
        dw_track_move(track, other);
}

/* ---- The frame ---- */

static dw_outbox_entry book(const frame_round *round, dw_track *track) {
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
    if (needs_forced_key(track)) {
        worker->job->force_key = true;
        worker->forced_key_ns = round->now_ns;
    }
    worker->job->wants_rekey |= entry.rekeyed;
    track->serial = round->fanout->workers.serial;
    const dw_coded_image *coded = image_for(round, worker)->coded;
    track->coded_serial = coded ? coded->serial : 0;
    return entry;
}

static void post_position(const dw_fanout *fanout, dw_subscriber *subscriber) {
    dw_outgoing message = dw_outgoing_make(fanout->message_pool, DW_MESSAGE_POSITION,
                                           dw_position_layout, &fanout->position);
    dw_subscriber_post(subscriber, (dw_outbox_entry){message});
}

static void give(const frame_round *round, dw_subscriber *subscriber, unsigned streams) {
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

static bool prepare(const frame_round *round, dw_subscriber *subscriber, unsigned streams) {
    if (!is_ready(round, subscriber))
        return false;
    bool can_enter_all = true;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        if (!(streams & DW_STREAM_BIT(stream)))
            continue;
        choose_worker(round, subscriber, &subscriber->tracks[stream]);
        can_enter_all &= can_enter(round, subscriber, &subscriber->tracks[stream]);
    }
    /* Having missed this frame, it will need a key in every stream. */
    for (dw_stream stream = 0; !can_enter_all && stream < DW_STREAM_COUNT; stream++)
        if (streams & DW_STREAM_BIT(stream) && subscriber->tracks[stream].worker->passes_on)
            ask_source_for_key(round, &subscriber->tracks[stream]);
    return can_enter_all;
}

static void offer(const frame_round *round, dw_subscriber *subscriber, uint64_t missing) {
    unsigned streams = 0;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        streams |= subscriber->tracks[stream].worker ? DW_STREAM_BIT(stream) : 0;
    streams &= dw_frame_streams(round->frame);
    if (streams && prepare(round, subscriber, streams)) {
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
    frame_round round = {fanout, frame, dw_clock_monotonic_ns(),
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
