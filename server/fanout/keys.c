/* How a subscriber that joins or has skipped gets into a stream: by a key, or on a worker of its
 * own. */
#include "common/base/clock.h"
#include "server/fanout/state.h"

/* How seldom a key may be forced on all of a worker's subscribers, for one who joins or skipped. */
#define JOIN_KEY_INTERVAL_NS (250 * DW_NS_PER_MS)
#define SKIP_KEY_INTERVAL_NS (2 * DW_NS_PER_SECOND)

/* A viewer gets a private worker after this many heavy keys, or sooner if its link is plainly slow.
 * It gives that back when it has kept up for this many frames, or fewer if it has never skipped. */
#define HEAVY_KEYS 3
#define STEADY_FRAMES 300
#define FIRST_STEADY_FRAMES 10

/* ---- Keys ---- */

static const dw_image *image_for(const dw_frame_round *round, const dw_worker *worker) {
    return &round->frame->images[worker->stream];
}

static bool needs_forced_key(const dw_track *track) {
    const dw_worker *worker = track->worker;
    return track->serial != worker->serial &&
           (!worker->can_rekey || worker->role == DW_WORKER_PRIVATE);
}

static bool key_for_all_is_due(const dw_frame_round *round, const dw_track *track) {
    return round->now_ns - track->worker->forced_key_ns >=
           (track->serial ? SKIP_KEY_INTERVAL_NS : JOIN_KEY_INTERVAL_NS);
}

/* Whether its worker passes on a packet that it cannot follow, and that comes with no key. */
static bool lacks_source_key(const dw_frame_round *round, const dw_track *track) {
    const dw_image *image = image_for(round, track->worker);
    return track->worker->passes_on && !dw_image_offers_key(image) &&
           image->coded->serial != track->coded_serial + 1;
}

static void ask_source_for_key(const dw_frame_round *round, const dw_track *track) {
    dw_worker *worker = track->worker;
    if (image_for(round, worker)->coded &&
        (worker->can_rekey || key_for_all_is_due(round, track))) {
        round->fanout->demand.keys |= DW_STREAM_BIT(worker->stream);
        worker->forced_key_ns = round->now_ns;
    }
}

/* Without the source's key a worker must code the stream a second time or, if its codec can rekey,
 * hold up its other subscribers while it decodes from the last key. */
static bool can_enter_passed_stream(const dw_frame_round *round, const dw_subscriber *subscriber,
                                    const dw_track *track) {
    const dw_worker *worker = track->worker;
    return !lacks_source_key(round, track) || round->fanout->options.has_timeline ||
           (worker->can_rekey && (worker->users == 1 || subscriber->complete));
}

static bool can_enter(const dw_frame_round *round, const dw_subscriber *subscriber,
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
           worker->users > 1 && worker->users < DW_CROWD && worker->serial != DW_NO_JOB_YET;
}

static bool deserves_private_worker(const dw_frame_round *round, const dw_subscriber *subscriber,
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
    if (!worker->can_rekey && subscriber->missed && dw_flow_is_slow(&subscriber->flow))
        return true; /* even alone, since the next to join would force a full key on it */
    if (worker->users == 1 || track->serial == worker->serial)
        return false;
    return !worker->can_rekey || track->heavy_keys >= HEAVY_KEYS ||
           (track->heavy_keys && dw_flow_is_slow(&subscriber->flow));
}

/* It goes back at a key, so as to miss no frame. */
static bool can_leave_private_worker(const dw_frame_round *round, const dw_subscriber *subscriber,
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
static void choose_worker(const dw_frame_round *round, dw_subscriber *subscriber, dw_track *track) {
    dw_worker *worker = track->worker, *other = NULL;
    if (deserves_private_worker(round, subscriber, track))
        other = dw_worker_start_private(worker);
    else if (can_leave_private_worker(round, subscriber, track))
        dw_worker_join(worker->set, worker->stream, &worker->output.pipeline, DW_FOR_ANYONE, worker,
                       &other, NULL);
    if (other)
        dw_track_move(track, other);
}

/* ---- Taking a frame ---- */

bool dw_subscriber_enter(const dw_frame_round *round, dw_subscriber *subscriber, unsigned streams) {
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

void dw_track_advance(const dw_frame_round *round, dw_track *track) {
    dw_worker *worker = track->worker;
    if (needs_forced_key(track)) {
        worker->job->force_key = true;
        worker->forced_key_ns = round->now_ns;
    }
    worker->job->wants_rekey |= track->serial != worker->serial;
    track->serial = round->fanout->workers.serial;
    const dw_coded_image *coded = image_for(round, worker)->coded;
    track->coded_serial = coded ? coded->serial : 0;
}
