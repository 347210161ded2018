/* Shared by a capture's thread and its reader. */
#pragma once

#include "common/base/queue.h"
#include "common/base/thread.h"
#include "source/capture/capture.h"

/* A frame or, with another status than DW_OK, the news of an outage. */
typedef struct dw_capture_event {
    dw_frame frame;
    unsigned opening; /* which opening of the camera it came from, from 1 */
    dw_error outage;
} dw_capture_event;

/* When a stream's next image is due, on the monotonic clock. */
typedef struct dw_watchdog {
    int64_t deadline_ns;
    bool in_grace;
} dw_watchdog;

struct dw_capture {
    /* The reader's own. */
    dw_driver driver;
    const dw_source_options *options;
    unsigned described_opening, last_frames_opening;
    int64_t command_ns; /* how long the camera may take over a command */
    bool told_of_outage, told_of_hang;

    /* These never change. */
    bool waits_for_camera;
    dw_capture_plan plan;
    dw_queue *events;
    pthread_t thread;

    /* The thread's own. Times are monotonic. */
    bool is_open, is_started;
    int busy_depth;
    dw_pairer pairer;
    uint64_t sequence;
    dw_watchdog watchdogs[DW_STREAM_COUNT];
    int64_t retry_ns, retry_gap_ns;
    dw_error outage; /* the last one reported, until images come again */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    dw_waiter *waiter; /* the reader's; NULL once it is closing */
    bool reading, ended;
    bool pumping;         /* the thread waits for images, and must be interrupted */
    bool finished;        /* the thread has nothing more to do */
    bool abandoned;       /* the reader has gone, and the thread destroys the capture */
    bool request_pending; /* one at a time: the first opening, and then each motor setting */
    unsigned opening;
    unsigned backlog;      /* the frames kept for a slow reader */
    int64_t busy_since_ns; /* when the camera got the command that it has yet to answer; or 0 */
    dw_capture_mode mode;
    dw_motor_setting request;
    dw_error reply;
};

void *dw_capture_run(void *capture);
void dw_capture_destroy(dw_capture *self);

/* Waits on `changed`, with the lock held. */
void dw_capture_wait_until(dw_capture *self, int64_t deadline_ns);
