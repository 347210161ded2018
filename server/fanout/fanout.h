/* Hands one camera's frames to its subscribers, and knows nothing of sockets or of other cameras.
 *
 * Three kinds of thread meet here. The writer decides who gets each frame, pipeline workers encode
 * it, and the server's loop sends the results (subscriber.h). One lock guards the writer from the
 * loop, and is never held while encoding or at a socket. Workers never take it. */
#pragma once

#include "proto/control.h"

typedef struct dw_fanout dw_fanout;

/* When a source that can wait is read. */
typedef enum dw_pace {
    DW_PACE_SOURCE,           /* always: it is live, or it is being recorded */
    DW_PACE_WATCHED,          /* at its own rate, while some client reads */
    DW_PACE_QUICKEST,         /* whenever some client would take a frame at once */
    DW_PACE_QUICKEST_OR_NONE, /* the same, and also while no client reads */
    DW_PACE_PAUSED,           /* never */
    DW_PACE_SLOWEST           /* when every client would; it ends when the last one leaves */
} dw_pace;

typedef struct dw_fanout_options {
    dw_choice choice;  /* the operator's: what viewers get unless they name their own */
    bool complete;     /* every client is taken to be complete */
    unsigned threads;  /* as for dw_workers_create */
    const char *title; /* what viewers are told that the source is called; NULL for its own name */
    bool has_timeline; /* it has one subscriber, who may steer the writer (timeline.h) */
    /* May be NULL. It is woken for each new subscriber, until the fan-out stops or finishes. */
    struct dw_waiter *join_waiter;

    /* Asks the loop to call dw_fanout_poll. It is called on any thread. */
    void (*wake_loop)(void *user);
    void *user;
} dw_fanout_options;

dw_status dw_fanout_create(const dw_fanout_options *options, dw_fanout **fanout, dw_error *error);
/* Every subscriber must be gone. Accepts NULL. */
void dw_fanout_destroy(dw_fanout *fanout);

/* ---- The writer ---- */

/* Subscribers wait for the first call. One that changes nothing is cheap. */
void dw_fanout_describe(dw_fanout *fanout, const dw_description *description);

/* Borrows a frame of the last description, and waits for no client and no encoder. `missing`
 * frames were lost just before this one. */
void dw_fanout_write(dw_fanout *fanout, const dw_frame *frame, uint64_t missing);

/* Whether a relay's own server may skip frames from now on. A complete subscriber's stream begins
 * only once it will not. */
void dw_fanout_expect_skips(dw_fanout *fanout, bool may_skip);

/* With a timeline: where the next frame lies. A sought or last frame is never skipped. */
void dw_fanout_locate(dw_fanout *fanout, const dw_position *position);

/* Tells every subscriber, and those to come if the camera is away. */
void dw_fanout_notify(dw_fanout *fanout, dw_notice notice, const char *text);

/* Ends every subscriber's stream, after the frames that it is owed, with DW_END or the source's
 * failure. `missing` frames were lost after the last one written. */
void dw_fanout_finish(dw_fanout *fanout, const dw_error *outcome, uint64_t missing);

/* What the subscribers want of the source. */
typedef struct dw_demand {
    bool frame, tilt, led, steer;
    bool complete; /* some subscriber is to miss no frame */
    dw_play play;
    double tilt_degrees;
    dw_led led_state;
    unsigned streams; /* DW_STREAM_BIT of each stream that somebody gets */
    unsigned pixels;  /* of each that some worker codes itself */
    unsigned keys;    /* and of each in which somebody waits for a key */
} dw_demand;

/* Waits until something is wanted. False once the fan-out is stopped, or deserted at
 * DW_PACE_SLOWEST. */
bool dw_fanout_await(dw_fanout *fanout, dw_pace pace, dw_demand *demand);

/* Waits until the workers have encoded all that was written, but no longer than `patience_ns`. */
void dw_fanout_await_idle(dw_fanout *fanout, int64_t patience_ns);

/* `interrupt` is called, on the loop's thread, when a writer that is busy reading its source should
 * come back to dw_fanout_await. It is not called again once it has been replaced by NULL. */
void dw_fanout_set_interrupt(dw_fanout *fanout, void (*interrupt)(void *user), void *user);

/* ---- The loop ---- */

/* Calls on_ready for each subscriber that may have something to send. */
void dw_fanout_poll(dw_fanout *fanout);

/* Tells the writer that the server is stopping. */
void dw_fanout_stop(dw_fanout *fanout);

typedef struct dw_fanout_status {
    dw_description description; /* of the source; all zero before the first */
    bool streaming;             /* false while the camera or the server upstream is away */
    bool finished;
    unsigned subscribers;
    unsigned pipelines;   /* workers that have subscribers */
    unsigned recorders;   /* subscribers that are complete */
    unsigned frames_owed; /* to them, and not yet acknowledged */

    /* Totals since the start. A frame that goes to two clients counts as two sent. */
    uint64_t frames_read, frames_sent, frames_skipped, bytes_sent;
    uint64_t images_encoded, keys_made;
} dw_fanout_status;

void dw_fanout_get_status(dw_fanout *fanout, dw_fanout_status *status);
