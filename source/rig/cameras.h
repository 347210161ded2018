/* A rig's cameras, each opened and read on a thread of its own, so that none holds up another.
 *
 *     dw_rig_cameras_open(name, options, &setup, &rig, error);
 *     dw_rig_cameras_start(rig, task, user);
 *     while (dw_rig_cameras_supervise(rig))
 *         dw_waiter_wait(&rig->waiter, NULL, dw_clock_monotonic_ns() + DW_RIG_TICK_NS);
 *     dw_rig_cameras_close(rig);
 */
#pragma once

#include "common/base/clock.h"
#include "source/rig/file.h"
#include "source/rig/member.h"

#define DW_RIG_TICK_NS (250 * DW_NS_PER_MS)

typedef struct dw_rig_cameras dw_rig_cameras;

typedef enum dw_rig_camera_state {
    DW_CAMERA_OPENING,
    DW_CAMERA_OPEN,
    DW_CAMERA_DONE
} dw_rig_camera_state;

typedef struct dw_rig_camera {
    dw_rig_cameras *rig;
    const dw_rig_entry *entry;
    dw_rig_member member;
    _Atomic dw_rig_camera_state state;
    dw_source *source; /* once it is open; NULL if that failed. From the start it is its thread's */
    dw_error outcome;  /* once it is done: DW_OK, or why it failed */
    atomic_bool away;  /* it has been reported absent, and not yet back */
    atomic_bool came_late; /* it was away before its first frame */
    atomic_bool is_held;   /* its task waits for a reader, so its silence means nothing */

    pthread_t thread;
    bool has_thread, is_ending;
    uint64_t silent_at_frame; /* the frame that will end a reported silence, from 1; or 0 */
    bool is_recording;        /* it can seek, and these are of its first frame: */
    bool is_dated;
    int64_t first_ns;
} dw_rig_camera;

typedef struct dw_rig_setup {
    bool places;      /* frames get the rig's poses */
    bool limits_sets; /* the options' `frames` is the caller's to apply */
    bool relays;      /* only servers are asked for the options' choice */
    /* Called on any thread. The message begins with the camera's name. */
    void (*on_notice)(void *user, unsigned camera, dw_notice notice, const char *message);
    void *user;
} dw_rig_setup;

/* Reads camera->source until that ends, or until dw_rig_camera_must_end. DW_OK unless it fails. */
typedef dw_status dw_rig_task(void *user, dw_rig_camera *camera, dw_error *error);

struct dw_rig_cameras {
    unsigned count;
    dw_rig_camera cameras[DW_MAX_CAMERAS];
    dw_source_options options; /* with the named values applied */
    double rate;               /* theirs, but it may be changed before the start */
    bool live;                 /* not every camera is a recording */
    bool endless;              /* it is not live, and has no last frame */
    dw_waiter waiter;          /* for the owner; it is woken when a camera begins or is done */

    dw_rig_file file;
    dw_rig_setup setup;
    dw_stored_choice choice;
    char *token, *default_profile;
    dw_rig_pace pace;
    dw_rig_task *task;
    void *user;
    int64_t started_ns;
    atomic_bool started; /* opening is over */
    atomic_bool ending;
    int end_event; /* can be read once that is set */
    pthread_mutex_t lock;
    pthread_cond_t task_given;
};

/* `name` is as for dw_rig_file_load. A wrong source is an error that names its camera. A camera
 * that is just not there is reported and waited for, unless none is there and the options do not
 * `wait`. */
dw_status dw_rig_cameras_open(const char *name, const dw_source_options *options,
                              const dw_rig_setup *setup, dw_rig_cameras **rig, dw_error *error);

/* Runs the task for every camera, as soon as that is open. */
void dw_rig_cameras_start(dw_rig_cameras *rig, dw_rig_task *task, void *user);

/* Reports cameras that have fallen silent, and ends a rig that only absent cameras keep going. Due
 * at every tick. False once every camera is done. */
bool dw_rig_cameras_supervise(dw_rig_cameras *rig);

/* Interrupts every read. Safe on any thread. */
void dw_rig_cameras_end(dw_rig_cameras *rig);

bool dw_rig_camera_is_there(const dw_rig_camera *camera);

/* For a task, after each read. If true, the source will end by itself after what has queued. */
bool dw_rig_camera_must_end(dw_rig_camera *camera);

/* The same for a transfer's on_read, which is false if the rig ends before the first frame. */
bool dw_rig_camera_goes_on(dw_rig_camera *camera);

/* The frames that a camera's source cannot know that it lost: those from before it came. */
uint64_t dw_rig_camera_unseen(const dw_rig_camera *camera);

void dw_rig_camera_notify(dw_rig_camera *camera, dw_notice notice, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

dw_rig_cameras *dw_rig_cameras_of(dw_rig *rig);

/* Ends the rig, and waits for the tasks. Accepts NULL. */
void dw_rig_cameras_close(dw_rig_cameras *rig);
