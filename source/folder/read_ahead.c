#include "source/folder/read_ahead.h"

#include <sched.h>
#include <stdlib.h>

#include "common/base/thread.h"
#include "common/base/util.h"
#include "common/base/workers.h"

#define MAX_BYTES_AHEAD ((size_t)64 << 20)

/* Job N is stream N % DW_STREAM_COUNT of frame N / DW_STREAM_COUNT. */
typedef struct result {
    bool done;
    dw_status status;
    dw_image image;
    dw_error error;
} result;

struct dw_read_ahead {
    dw_image_loader *load;
    void *context;
    pthread_t threads[DW_MAX_THREADS];
    unsigned thread_count, threads_wanted;

    pthread_mutex_t lock;
    pthread_cond_t job_free, job_done;
    bool closing;
    /* Jobs from `first` to before `next` are running or done; those before `limit` may start. */
    uint64_t first, next, limit, job_count;
    size_t window;
    result results[];
};

/* Called with the lock held, which it drops for the work. */
static void run_next_job(dw_read_ahead *reader) {
    uint64_t job = reader->next++;
    result *out = &reader->results[job % reader->window];
    pthread_mutex_unlock(&reader->lock);
    out->status = reader->load(reader->context, job / DW_STREAM_COUNT, job % DW_STREAM_COUNT,
                               &out->image, &out->error);
    pthread_mutex_lock(&reader->lock);
    out->done = true;
    pthread_cond_signal(&reader->job_done);
}

static void *work(void *argument) {
    dw_read_ahead *reader = argument;
    /* So that waking up does not push aside the thread that has a frame to send. */
    if (sched_getscheduler(0) == SCHED_OTHER)
        pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){0});
    pthread_mutex_lock(&reader->lock);
    while (!reader->closing) {
        if (reader->next < reader->limit)
            run_next_job(reader);
        else
            pthread_cond_wait(&reader->job_free, &reader->lock);
    }
    pthread_mutex_unlock(&reader->lock);
    return NULL;
}

dw_read_ahead *dw_read_ahead_create(dw_image_loader *load, void *context, uint64_t frame_count,
                                    size_t frame_size, unsigned threads) {
    size_t frames = DW_CLAMP(MAX_BYTES_AHEAD / frame_size, 1, threads + 1);
    size_t window = frames * DW_STREAM_COUNT;
    dw_read_ahead *reader = calloc(1, sizeof *reader + window * sizeof(result));
    if (!reader)
        return NULL;
    reader->load = load;
    reader->context = context;
    reader->threads_wanted = threads > 1 ? DW_MIN(threads, window) : 0;
    reader->job_count = frame_count * DW_STREAM_COUNT;
    reader->window = window;
    pthread_mutex_init(&reader->lock, NULL);
    pthread_cond_init(&reader->job_free, NULL);
    pthread_cond_init(&reader->job_done, NULL);
    return reader;
}

/* Where a thread cannot start, the others and the caller do its share. */
static void start_threads(dw_read_ahead *reader) {
    for (; reader->threads_wanted > 0; reader->threads_wanted--)
        if (dw_thread_start(&reader->threads[reader->thread_count], "dw-read-ahead", work, reader,
                            NULL) == DW_OK)
            reader->thread_count++;
}

/* The result stays valid until the lock is dropped. */
static result *finish_first_job(dw_read_ahead *reader) {
    result *out = &reader->results[reader->first % reader->window];
    if (reader->next == reader->first)
        run_next_job(reader);
    while (!out->done)
        pthread_cond_wait(&reader->job_done, &reader->lock);
    out->done = false;
    reader->first++;
    return out;
}

static void drop_all_jobs(dw_read_ahead *reader) {
    reader->limit = 0;
    while (reader->first < reader->next)
        dw_image_release(&finish_first_job(reader)->image);
}

static void open_window(dw_read_ahead *reader, size_t jobs) {
    reader->limit = DW_MIN(reader->first + jobs, reader->job_count);
    if (reader->next < reader->limit)
        pthread_cond_broadcast(&reader->job_free);
}

dw_status dw_read_ahead_take(dw_read_ahead *reader, uint64_t index, dw_frame *frame,
                             dw_error *error) {
    start_threads(reader);
    pthread_mutex_lock(&reader->lock);
    /* After a jump the next take is likely a jump too, and would have to wait for useless work. */
    bool jumps = reader->first != index * DW_STREAM_COUNT;
    if (jumps) {
        drop_all_jobs(reader);
        reader->first = reader->next = index * DW_STREAM_COUNT;
    }
    open_window(reader, jumps ? DW_STREAM_COUNT : reader->window);
    dw_status status = DW_OK;
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++) {
        result *out = finish_first_job(reader);
        frame->images[stream] = out->image;
        out->image = (dw_image){0};
        if (status == DW_OK && (status = out->status) != DW_OK && error)
            *error = out->error;
    }
    if (!jumps)
        open_window(reader, reader->window);
    pthread_mutex_unlock(&reader->lock);
    return status;
}

void dw_read_ahead_destroy(dw_read_ahead *reader) {
    if (!reader)
        return;
    pthread_mutex_lock(&reader->lock);
    drop_all_jobs(reader);
    reader->closing = true;
    pthread_cond_broadcast(&reader->job_free);
    pthread_mutex_unlock(&reader->lock);
    for (unsigned i = 0; i < reader->thread_count; i++)
        pthread_join(reader->threads[i], NULL);
    pthread_mutex_destroy(&reader->lock);
    pthread_cond_destroy(&reader->job_free);
    pthread_cond_destroy(&reader->job_done);
    free(reader);
}
