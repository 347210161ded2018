/* The inside of a fan-out, for the files that make it up. The calls here need its lock. */
#pragma once

#include "server/fanout/flow.h"
#include "server/fanout/outbox.h"
#include "server/fanout/subscriber.h"
#include "server/fanout/worker.h"

/* Where a subscriber stands in one stream. */
typedef struct dw_track {
    dw_worker *worker;     /* NULL if it does not get the stream */
    uint64_t serial;       /* as the worker's, of the last job that it was given; 0 for none */
    uint64_t coded_serial; /* of the last image that it was given, if that carried its packet */
    unsigned heavy_keys;   /* sent lately in place of much smaller deltas */
} dw_track;

struct dw_subscriber {
    TAILQ_ENTRY(dw_subscriber) link;
    dw_fanout *fanout;
    dw_subscriber_setup setup;
    bool complete;
    int64_t unanswered; /* the number of its COMPLETE, until QUEUEING is sent; or 0 */

    /* It only moves down this list. The fan-out's end leaves the state as it is. */
    enum {
        DW_SUBSCRIBER_WAITING,   /* for its first description */
        DW_SUBSCRIBER_DESCRIBED, /* only a complete one's queue fills already */
        DW_SUBSCRIBER_FAILED     /* see `failure` */
    } state;
    dw_error failure;
    bool started; /* it has asked for frames */

    dw_request granted, wanted;
    bool wants_change; /* `wanted` is yet to be answered */

    dw_track tracks[DW_STREAM_COUNT];
    dw_outbox outbox;
    dw_flow flow;
    int64_t queued_ns;      /* when its last frame went into the outbox */
    size_t delta_bytes;     /* of the frame that is leaving, for one who had not skipped */
    uint64_t missed;        /* frames since the last that it was given */
    unsigned steady_frames; /* since it last missed one */
    bool has_skipped;
};

struct dw_fanout {
    dw_fanout_options options;
    dw_stored_choice choice;
    dw_pool *message_pool, *job_pool;

    pthread_mutex_t lock;
    pthread_cond_t demand_changed;
    void (*interrupt)(void *user);
    void *interrupt_user;

    /* Only the loop changes the list, so it may walk it without the lock. */
    TAILQ_HEAD(, dw_subscriber) subscribers;
    dw_worker_set workers;

    dw_fanout_status status;
    dw_small_message described; /* `status.description`, to tell when it changes */
    dw_remark absence;          /* why `status.streaming` is false */
    dw_closing outcome;         /* once `status.finished` */

    dw_position position; /* with a timeline: of the frame that is written next */
    bool unskippable;     /* that frame answers a seek, or is the last */

    bool source_may_skip; /* only the writer changes it */

    dw_demand demand; /* but for what dw_fanout_await works out */
    bool has_had_readers, stopped;
};

/* Frames that it has been given and has not acknowledged, sent or not. */
static inline unsigned dw_subscriber_backlog(const dw_subscriber *subscriber) {
    return subscriber->outbox.frames + subscriber->flow.count;
}

static inline bool dw_subscriber_gets_frames(const dw_subscriber *subscriber) {
    return subscriber->state == DW_SUBSCRIBER_DESCRIBED &&
           (subscriber->started || subscriber->complete);
}

static inline void dw_fanout_interrupt_writer(dw_fanout *fanout) {
    pthread_cond_signal(&fanout->demand_changed);
    if (fanout->interrupt)
        fanout->interrupt(fanout->interrupt_user);
}

/* ---- grant.c: which workers a subscriber is in ---- */

/* Answers `wanted` with a description; or else with a notice, if the subscriber can keep what it
 * has; or else fails it. */
void dw_subscriber_grant(dw_subscriber *subscriber);
void dw_subscriber_leave_workers(dw_subscriber *subscriber);
/* Takes over the caller's place in `worker`, which may be NULL. */
void dw_track_move(dw_track *track, dw_worker *worker);

/* Takes over the entry's reference. A subscriber whose outbox overflows is failed. */
void dw_subscriber_post(dw_subscriber *subscriber, dw_outbox_entry entry);
void dw_subscriber_post_notice(dw_subscriber *subscriber, dw_notice notice, const char *text);
/* Sends QUEUEING, if that is owed and the source skips no more. */
void dw_subscriber_answer_completeness(dw_subscriber *subscriber);

/* ---- keys.c: how a subscriber gets into a stream ---- */

/* So many on one worker that private workers cannot go round. */
#define DW_CROWD 16

/* One frame, while it is offered to each subscriber. */
typedef struct dw_frame_round {
    dw_fanout *fanout;
    const dw_frame *frame;
    int64_t now_ns;
    bool memory_to_spare;
} dw_frame_round;

/* Picks its workers for these streams, and says whether it can decode this frame of theirs. */
bool dw_subscriber_enter(const dw_frame_round *round, dw_subscriber *subscriber, unsigned streams);
/* The track gets its worker's job, which is told of any key that it needs. */
void dw_track_advance(const dw_frame_round *round, dw_track *track);

/* ---- schedule.c: who gets a frame ---- */

/* Submits a job to each worker that somebody needs the frame from, and puts it in their outboxes.
 */
void dw_fanout_schedule(dw_fanout *fanout, const dw_frame *frame, uint64_t missing);
/* Whether a source that can wait should be read now. */
bool dw_fanout_wants_frame(const dw_fanout *fanout, dw_pace pace);
