/* A pipeline worker encodes one stream through one pipeline, on a thread of its own, once for all
 * its subscribers. The fan-out's lock guards every call. */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "common/base/queue.h"
#include "server/fanout/job.h"

/* For each stream: distinct pipelines, and private workers on top of those. */
#define DW_MAX_PIPELINES 8
#define DW_MAX_PRIVATE_WORKERS 4

/* A serial that no subscriber has. */
#define DW_NO_JOB_YET UINT64_MAX

typedef struct dw_worker_set dw_worker_set;

/* Nobody joins a worker that is not shared. A retired one only finishes its jobs. */
typedef enum dw_worker_role {
    DW_WORKER_SHARED,
    DW_WORKER_PRIVATE,
    DW_WORKER_OUTDATED,
    DW_WORKER_RETIRED
} dw_worker_role;

typedef struct dw_worker {
    LIST_ENTRY(dw_worker) link;
    dw_worker_set *set;
    dw_stream stream;
    dw_stream_info output;
    bool can_rekey;
    bool passes_on; /* the source's images have been through this very pipeline */

    dw_worker_role role;
    unsigned users;
    uint64_t serial;         /* of the frame of its last job */
    int64_t forced_key_ns;   /* when a key was last forced on all its subscribers, or asked for */
    dw_job *job;             /* for the frame that is being scheduled */
    atomic_size_t last_size; /* of a message: the best guess for the next */

    /* Its thread's. */
    dw_encoder *encoder;
    dw_pool *pool;
    dw_queue *jobs;
    atomic_size_t backlog_bytes; /* of the frames in jobs that are not done */
    atomic_bool exited;
    pthread_t thread;
} dw_worker;

struct dw_worker_set {
    const dw_description *input;
    dw_workers *slices;              /* shared: a worker that finds them busy does its own slices */
    void (*on_progress)(void *user); /* some job has a new result; called on any thread */
    void *user;

    LIST_HEAD(, dw_worker) list; /* newest first */
    uint64_t serial;             /* counts frames, from 1 */
    atomic_uint_least64_t images_encoded, keys_made;
};

/* Joins the shared worker of this pipeline, starting it for `audience` if need be. `leaving` is a
 * worker that the caller will leave next, or NULL. */
dw_status dw_worker_join(dw_worker_set *set, dw_stream stream, const dw_pipeline *pipeline,
                         dw_audience audience, const dw_worker *leaving, dw_worker **worker,
                         dw_error *error);
/* Starts a worker like `shared` for one subscriber; NULL if there is none to be had. */
dw_worker *dw_worker_start_private(const dw_worker *shared);
/* The last to leave retires it. Accepts NULL. */
void dw_worker_leave(dw_worker *worker);

/* False while so many frames wait that it is too slow for the source. */
bool dw_worker_has_room(const dw_worker *worker);
/* Takes over the job's reference. */
void dw_worker_submit(dw_worker *worker, dw_job *job);

/* After `input` has changed: nobody joins the workers that there are. */
void dw_worker_set_invalidate(dw_worker_set *set);
/* Frees the retired workers that have finished or, with `wait`, all of them. */
void dw_worker_set_reap(dw_worker_set *set, bool wait);
/* The workers that have users. */
unsigned dw_worker_set_count(const dw_worker_set *set);
/* Whether every job is done. */
bool dw_worker_set_is_idle(const dw_worker_set *set);
