/* Shared by the files that implement dw_rig. */
#pragma once

#include "common/base/queue.h"
#include "source/rig/cameras.h"

/* A frame on its way from a camera's thread to the reader. */
typedef struct dw_rig_arrival {
    dw_frame frame;
    dw_buffer *description;
    uint64_t index, number; /* how many frames the source gave before it; and gave or lost */
    int64_t time_ns, arrival_ns;
} dw_rig_arrival;

typedef struct dw_rig_input {
    dw_queue *arrivals;
    _Atomic uint64_t lost; /* by the source */

    /* The reader's. */
    dw_rig_arrival head; /* the oldest, or empty */
    int64_t last_ns;     /* the time of the last frame that was taken from the queue; or 0 */
    bool lagging;        /* sets do not wait for it */
    bool reported;       /* the reader has been told so */
    uint64_t next_number;
    uint64_t given, passed_over; /* frames of the source that were in a set, and that were not */
    dw_description description;  /* of the last frame in a set */
    dw_buffer *described_by;
} dw_rig_input;

struct dw_rig {
    dw_rig_cameras *cameras;
    dw_source_options options; /* for its on_notice */
    dw_queue *notices;
    dw_pool *descriptions;
    atomic_bool is_open, is_closing;
    bool started;
    dw_rig_input inputs[DW_MAX_CAMERAS];

    int64_t last_set_ns; /* the time of the last set's first frame; 0 before the first */
    int64_t set_back_ns; /* when a clock was last seen to go back */
    int64_t left_ns;     /* when the last read returned */
    uint64_t sets_read, set_limit;
};

void dw_rig_arrival_release(dw_rig_arrival *arrival);

/* Moves the earliest set into `set`, which has an empty place for each camera. If there is none yet
 * it returns false, and may lower `retry_ns` to when one will be given up waiting for. */
bool dw_rig_take_set(dw_rig *rig, dw_rig_arrival *set, int64_t *retry_ns);

/* Whether every frame that the cameras have given is taken. */
bool dw_rig_is_drained(dw_rig *rig);
