#include "server/fanout/worker.h"

#include <stdlib.h>

#include "common/base/error.h"
#include "common/base/thread.h"
#include "common/image/image.h"
#include "common/pipeline/profile.h"

/* About a second of a Kinect's frames. */
#define BACKLOG_BYTES ((size_t)64 << 20)

/* Past this many, starting a worker waits for those that are retired. */
#define MAX_RETIRED 64

/* ---- Running jobs ---- */

static size_t frame_bytes(const dw_frame *frame) {
    return sizeof(dw_job) + dw_frame_size(frame);
}

static void run_job(dw_worker *worker, dw_job *job) {
    dw_worker_set *set = worker->set;
    dw_job_encode(job, worker->encoder, worker->pool);
    atomic_store(&worker->last_size, job->message.size);
    atomic_fetch_add(&set->images_encoded, 1);
    /* Those who keep up do not wait for the others' key. */
    if (job->wants_rekey && atomic_load(&job->progress) == DW_JOB_ENCODED)
        set->on_progress(set->user);
    if (dw_job_finish(job, worker->encoder, worker->pool))
        atomic_fetch_add(&set->keys_made, 1);
}

static void *work(void *argument) {
    dw_worker *worker = argument;
    for (dw_job *job; dw_queue_pop(worker->jobs, &job, DW_FOREVER) == DW_OK;) {
        size_t bytes = frame_bytes(&job->frame);
        /* If all who wanted it have gone, so have all who would need the packet after it. */
        if (atomic_load(&job->references) > 1)
            run_job(worker, job);
        atomic_fetch_sub(&worker->backlog_bytes, bytes);
        worker->set->on_progress(worker->set->user);
        dw_job_release(job);
    }
    dw_encoder_destroy(worker->encoder);
    atomic_store(&worker->exited, true);
    worker->set->on_progress(worker->set->user);
    return NULL;
}

bool dw_worker_has_room(const dw_worker *worker) {
    return atomic_load(&worker->backlog_bytes) < BACKLOG_BYTES;
}

void dw_worker_submit(dw_worker *worker, dw_job *job) {
    size_t bytes = frame_bytes(&job->frame);
    atomic_fetch_add(&worker->backlog_bytes, bytes);
    if (dw_queue_push(worker->jobs, &job, 1, 0) == DW_OK)
        return;
    atomic_fetch_sub(&worker->backlog_bytes, bytes);
    dw_error_set(&job->failure, DW_ERROR_MEMORY, "out of memory");
    atomic_store(&job->progress, DW_JOB_DONE);
    worker->set->on_progress(worker->set->user);
    dw_job_release(job);
}

/* ---- Starting and retiring ---- */

static void free_worker(dw_worker *worker) {
    dw_queue_destroy(worker->jobs);
    dw_pool_destroy(worker->pool);
    free(worker);
}

static dw_status set_up(dw_worker *worker, const dw_pipeline *pipeline, dw_audience audience,
                        dw_error *error) {
    const dw_description *description = worker->set->input;
    const dw_stream_info *input = &description->streams[worker->stream];
    worker->pool = dw_pool_create();
    worker->jobs = dw_queue_create(sizeof(dw_job *), SIZE_MAX); /* dw_worker_has_room bounds it */
    if (!worker->pool || !worker->jobs)
        return dw_fail_memory(error);
    DW_TRY(dw_encoder_create_for(audience, input, pipeline, description->frame_rate,
                                 worker->set->slices, &worker->encoder, error));
    dw_encoder_calibrate(worker->encoder, &description->calibration);
    worker->output = *dw_encoder_output(worker->encoder);
    worker->can_rekey = dw_encoder_can_rekey(worker->encoder);
    worker->passes_on =
        worker->role == DW_WORKER_SHARED && dw_pipeline_equal(&input->pipeline, pipeline);
    worker->last_size = dw_format_size(&input->format);
    return dw_thread_start(&worker->thread, "dw-pipeline", work, worker, error);
}

static unsigned count_retired(const dw_worker_set *set) {
    unsigned count = 0;
    for (const dw_worker *each = LIST_FIRST(&set->list); each; each = LIST_NEXT(each, link))
        count += each->role == DW_WORKER_RETIRED;
    return count;
}

static dw_status start(dw_worker_set *set, dw_stream stream, const dw_pipeline *pipeline,
                       dw_audience audience, dw_worker **worker, dw_error *error) {
    dw_worker_set_reap(set, count_retired(set) >= MAX_RETIRED);
    dw_worker *made = calloc(1, sizeof *made);
    if (!made)
        return dw_fail_memory(error);
    dw_worker_role role = audience == DW_FOR_ONE_VIEWER ? DW_WORKER_PRIVATE : DW_WORKER_SHARED;
    *made = (dw_worker){
        .set = set, .stream = stream, .role = role, .users = 1, .serial = DW_NO_JOB_YET};
    dw_status status = set_up(made, pipeline, audience, error);
    if (status != DW_OK) {
        dw_encoder_destroy(made->encoder);
        free_worker(made);
        return status;
    }
    LIST_INSERT_HEAD(&set->list, made, link);
    *worker = made;
    return DW_OK;
}

dw_status dw_worker_join(dw_worker_set *set, dw_stream stream, const dw_pipeline *pipeline,
                         dw_audience audience, const dw_worker *leaving, dw_worker **worker,
                         dw_error *error) {
    unsigned others = 0;
    for (dw_worker *each = LIST_FIRST(&set->list); each; each = LIST_NEXT(each, link)) {
        if (each->role != DW_WORKER_SHARED || each->stream != stream)
            continue;
        if (dw_pipeline_equal(&each->output.pipeline, pipeline)) {
            each->users++;
            *worker = each;
            return DW_OK;
        }
        others += each != leaving || each->users > 1;
    }
    if (others >= DW_MAX_PIPELINES)
        return dw_fail(error, DW_ERROR_LIMIT,
                       "the server runs %d different %s pipelines already, which is its limit; "
                       "ask for one that another client uses",
                       DW_MAX_PIPELINES, dw_stream_word(stream));
    return start(set, stream, pipeline, audience, worker, error);
}

dw_worker *dw_worker_start_private(const dw_worker *shared) {
    unsigned taken = 0;
    dw_worker *worker;
    LIST_FOREACH(worker, &shared->set->list, link) {
        taken += worker->role == DW_WORKER_PRIVATE && worker->stream == shared->stream;
    }
    if (taken >= DW_MAX_PRIVATE_WORKERS ||
        start(shared->set, shared->stream, &shared->output.pipeline, DW_FOR_ONE_VIEWER, &worker,
              NULL) != DW_OK)
        return NULL;
    return worker;
}

void dw_worker_leave(dw_worker *worker) {
    if (!worker || --worker->users)
        return;
    worker->role = DW_WORKER_RETIRED;
    dw_queue_close(worker->jobs);
}

void dw_worker_set_invalidate(dw_worker_set *set) {
    for (dw_worker *each = LIST_FIRST(&set->list); each; each = LIST_NEXT(each, link))
        if (each->role != DW_WORKER_RETIRED)
            each->role = DW_WORKER_OUTDATED;
}

void dw_worker_set_reap(dw_worker_set *set, bool wait) {
    for (dw_worker *each = LIST_FIRST(&set->list), *next; each; each = next) {
        next = LIST_NEXT(each, link);
        if (each->role != DW_WORKER_RETIRED || !(wait || atomic_load(&each->exited)))
            continue;
        pthread_join(each->thread, NULL);
        LIST_REMOVE(each, link);
        free_worker(each);
    }
}

unsigned dw_worker_set_count(const dw_worker_set *set) {
    unsigned count = 0;
    for (const dw_worker *each = LIST_FIRST(&set->list); each; each = LIST_NEXT(each, link))
        count += each->users > 0;
    return count;
}

bool dw_worker_set_is_idle(const dw_worker_set *set) {
    for (const dw_worker *each = LIST_FIRST(&set->list); each; each = LIST_NEXT(each, link))
        if (atomic_load(&each->backlog_bytes))
            return false;
    return true;
}
