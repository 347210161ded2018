/* What a source does besides its own work when it is one of a rig's cameras. It gives every image
 * a host time on the rig's one clock, and plays in step with the others. */
#pragma once

#include <pthread.h>

#include "proto/control.h"
#include "source/driver.h"

/* The pace that a rig's recordings share. */
typedef struct dw_rig_pace {
    int64_t start_ns; /* the host time at which play begins */
    int64_t round_ns; /* from one round of a loop to the next; 0 if some camera has no end */
    double speed;     /* 1 as recorded; 0 for no pace */

    pthread_mutex_t lock;            /* guards the rest */
    int64_t epoch_ns;                /* when `start_ns` is due, on the monotonic clock */
    unsigned count;                  /* of cameras */
    int64_t next_ns[DW_MAX_CAMERAS]; /* how long after that each camera's next frame is */
} dw_rig_pace;

typedef struct dw_rig_member {
    const char *name;
    unsigned index;
    dw_pose pose;      /* if it is known, it replaces each frame's */
    bool keeps_times;  /* they come from a served rig, and so are on one clock already */
    dw_rig_pace *pace; /* NULL unless every camera is a recording */
    int64_t shift_ns;  /* from a recording's own time to the rig's */
    int64_t last_ns;   /* the last frame's time */

    /* When frames came, on the monotonic clock; 0 before the first. Any thread may read them. */
    _Atomic int64_t first_arrival_ns, last_arrival_ns;
    _Atomic int64_t period_ns; /* between frames, as they really come */
    _Atomic uint64_t frames;
} dw_rig_member;

/* A recording's host time, or else its device time. */
int64_t dw_rig_recorded_time(const dw_frame *frame);

/* For a member with a `pace`, as each frame is fetched; and then when that frame is due. */
void dw_rig_member_stamp_recorded(dw_rig_member *member, dw_frame *frame);
int64_t dw_rig_member_due(dw_rig_member *member, const dw_frame *frame);
/* It will play no more. */
void dw_rig_member_leave(dw_rig_member *member);

/* For each frame that the source is about to give. */
void dw_rig_member_take(dw_rig_member *member, const dw_driver *driver, dw_frame *frame);

/* Keeps ROS's names for the axes of two cameras apart. */
void dw_rig_member_describe(const dw_rig_member *member, dw_description *description);
