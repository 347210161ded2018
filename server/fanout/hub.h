/* Where the loop thread and the producer thread meet. One lock guards all of it, and is never held
 * while encoding or at a socket. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "proto/control.h"
#include "server/endpoint.h"
#include "server/fanout/flow.h"

/* Two images for each queued frame, some notices, and a reserve for what must not be left out. */
#define DW_OUTBOX_RESERVE 32
#define DW_OUTBOX_SLOTS (DW_STREAM_COUNT * DW_QUEUE_FRAMES + 2 * DW_OUTBOX_RESERVE)

typedef struct dw_subscription {
    unsigned streams;
    dw_pipeline pipelines[DW_STREAM_COUNT];
} dw_subscription;

/* A client, from its first byte. Its session makes it, and frees it unless it has been listed; then
 * the producer does, once it has `left`. */
typedef struct dw_subscriber {
    struct dw_subscriber *next;
    atomic_bool has_news; /* may be read and cleared without the lock */

    /* Set by the session. */
    dw_subscription wanted;
    bool changed; /* `wanted` is yet to be granted */
    bool complete, started, wants_key, left;

    bool closed; /* a CLOSE has been posted, and nothing will be after it */
    bool ended;  /* that was for the end of the source */
    dw_flow flow;
    struct dw_outbox {
        unsigned first, count;
        size_t bytes;
        dw_outgoing slots[DW_OUTBOX_SLOTS];
    } outbox;

    /* The producer's own. */
    dw_subscription granted; /* no streams until it has been described */
    struct dw_lane *lanes[DW_STREAM_COUNT];
    uint64_t held[DW_STREAM_COUNT];       /* the serial of the last packet posted; 0 for none */
    unsigned heavy_keys[DW_STREAM_COUNT]; /* posted lately in place of much smaller deltas */
    unsigned due;           /* the streams of the frame at hand that it is yet to get */
    bool skipping;          /* it missed the last frame */
    unsigned steady_frames; /* since it last missed one */
} dw_subscriber;

typedef struct dw_hub {
    pthread_mutex_t lock;
    pthread_cond_t attention; /* wakes a producer that waits for clients */
    uv_async_t *wake_loop;
    dw_pool *pool; /* for all but images */

    dw_subscriber *subscribers;
    dw_server_status status;
    dw_remark absence; /* why `status.streaming` is false */

    bool tilt_wanted, led_wanted;
    double tilt;
    dw_led led;

    bool has_had_readers; /* some client has started */
    bool stopping;
    bool finished;    /* the producer has ended, ... */
    dw_error outcome; /* ... with DW_END or a failure */
} dw_hub;

dw_status dw_hub_init(dw_hub *hub, uv_async_t *wake_loop, dw_error *error);
/* Frees the listed subscribers too. */
void dw_hub_destroy(dw_hub *hub);

static inline void dw_hub_lock(dw_hub *hub) {
    pthread_mutex_lock(&hub->lock);
}

static inline void dw_hub_unlock(dw_hub *hub) {
    pthread_mutex_unlock(&hub->lock);
}

/* The calls below need the lock. */

/* Shares the message. A client whose outbox is full asks without listening, and is closed. The
 * caller wakes the loop; the other calls that post do so themselves. */
void dw_subscriber_post(dw_subscriber *subscriber, const dw_outgoing *message);

void dw_hub_post_small(dw_hub *hub, dw_subscriber *subscriber, const dw_small_message *message);
void dw_hub_post_notice(dw_hub *hub, dw_subscriber *subscriber, dw_notice notice, const char *text);
/* Posts a notice to all who have been described. */
void dw_hub_broadcast(dw_hub *hub, dw_notice notice, const char *text);

/* Posts the last message. Until the hub is `finished` that is a refusal, and replaces whatever
 * was waiting. */
void dw_hub_close(dw_hub *hub, dw_subscriber *subscriber, const dw_error *reason);

/* Whether the client gets frames. A complete one's queue fills even before it has started. */
static inline bool dw_subscriber_is_active(const dw_subscriber *subscriber) {
    return (subscriber->started || subscriber->complete) && subscriber->granted.streams &&
           !subscriber->closed && !subscriber->left;
}

/* Whether so much is unsent that frames and notices are left out. That holds even for a client
 * that acknowledges what it has not read. */
static inline bool dw_subscriber_is_clogged(const dw_subscriber *subscriber) {
    return subscriber->outbox.count >= DW_OUTBOX_SLOTS - DW_OUTBOX_RESERVE ||
           subscriber->outbox.bytes >= DW_QUEUE_BYTES;
}

bool dw_outbox_pop(struct dw_outbox *outbox, dw_outgoing *message);
void dw_outbox_clear(struct dw_outbox *outbox);
