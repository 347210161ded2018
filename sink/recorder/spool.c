#include "sink/recorder/spool.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/buffer.h"
#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/queue.h"
#include "common/base/thread.h"

#define SYNC_INTERVAL_MS 1000
#define RETRY_INTERVAL_NS (100 * DW_NS_PER_MS)

/* So many parts may be written while the sync of an earlier one lasts. */
#define MAX_UNSYNCED_PARTS 8

typedef struct block {
    dw_buffer *buffer;
    size_t size;
    size_t cut;      /* the bytes before the new part, if one begins in this block */
    int64_t part_ms; /* as in dw_piece */
} block;

typedef struct file {
    dw_output output;
    int64_t part_ms;
    uint64_t start; /* the bytes written before it */
} file;

struct dw_spool {
    dw_spool_setup setup;
    dw_pool *pool;
    dw_queue *blocks;
    dw_queue *parts; /* each new one, for the syncing thread, which closes it in its turn */
    file written, synced;
    _Atomic uint64_t size; /* of all that has been written */
    /* Syncing has its own thread, since a memory card can take seconds over it. */
    pthread_t writer, syncer;
    bool writes, syncs, is_new_file;
    bool is_held_up; /* by a failure that is being tried again */
    atomic_flag failing;
    atomic_bool failed;
    dw_error failure; /* the first, once `failed` is set */
};

static void note_failure(dw_spool *spool, const dw_error *fault) {
    if (atomic_flag_test_and_set(&spool->failing))
        return;
    spool->failure = *fault;
    spool->failed = true;
}

static void note_errno(dw_spool *spool, int code, const char *path) {
    dw_error fault;
    if (code && dw_fail_errno(&fault, code, "write", path) != DW_OK)
        note_failure(spool, &fault);
}

static dw_status check(dw_spool *spool, dw_error *error) {
    if (!spool->failed)
        return DW_OK;
    return dw_fail(error, spool->failure.status, "%s", spool->failure.message);
}

/* ---- The writing thread ---- */

/* Whether to try again, which is then due. Meanwhile the queue fills, as for a stalled disk. */
static bool wait_to_retry(dw_spool *spool, const dw_error *fault) {
    if (!*spool->setup.retries) {
        note_failure(spool, fault);
        return false;
    }
    if (!spool->is_held_up)
        dw_sink_remark(spool->setup.options, "the recording waits, but serving goes on: %s",
                       fault->message);
    spool->is_held_up = true;
    dw_clock_sleep_until(dw_clock_monotonic_ns() + RETRY_INTERVAL_NS);
    return true;
}

/* Nothing follows a failure, so the file simply ends there. */
static void write_bytes(dw_spool *spool, const uint8_t *bytes, size_t size) {
    const dw_output *output = &spool->written.output;
    for (size_t done = 0; done < size && !spool->failed;) {
        dw_error fault;
        ssize_t count = write(output->descriptor, bytes + done, size - done);
        if (count >= 0) {
            done += count;
            spool->size += count;
        } else if (errno != EINTR) {
            dw_fail_errno(&fault, errno, "write", output->path);
            wait_to_retry(spool, &fault);
        }
    }
}

static void begin_part(dw_spool *spool, int64_t part_ms) {
    file next = {.part_ms = part_ms, .start = spool->size};
    dw_error fault;
    while (dw_part_folder_create(spool->setup.folder, part_ms, &next.output, &fault) != DW_OK) {
        dw_output_close(&next.output);
        if (!wait_to_retry(spool, &fault))
            return;
    }
    if (dw_queue_push(spool->parts, &next, 1, DW_FOREVER) == DW_OK) {
        spool->written = next;
        return;
    }
    note_errno(spool, ENOMEM, next.output.path);
    dw_output_close(&next.output);
}

/* A disk that stays all but full is not reported again and again. */
static void mention_recovery(dw_spool *spool) {
    if (!spool->is_held_up || spool->failed || dw_queue_length(spool->blocks) > 0)
        return;
    dw_sink_remark(spool->setup.options, "the recording goes on");
    spool->is_held_up = false;
}

static void *write_blocks(void *argument) {
    dw_spool *spool = argument;
    /* The disk may be full of what a lower limit no longer keeps. */
    if (spool->setup.folder)
        dw_part_folder_prune(spool->setup.folder, 0);
    for (block next; dw_queue_pop(spool->blocks, &next, DW_FOREVER) == DW_OK;) {
        const uint8_t *bytes = dw_buffer_data(next.buffer);
        write_bytes(spool, bytes, next.cut);
        if (next.part_ms && !spool->failed)
            begin_part(spool, next.part_ms);
        write_bytes(spool, bytes + next.cut, next.size - next.cut);
        dw_buffer_release(next.buffer);
        mention_recovery(spool);
    }
    return NULL;
}

/* ---- The syncing thread ---- */

static void sync_file(dw_spool *spool) {
    const dw_output *output = &spool->synced.output;
    /* A pipe cannot be synced. */
    if (output->path && fdatasync(output->descriptor) != 0 && errno != EINVAL && errno != ENOTSUP)
        note_errno(spool, errno, output->path);
}

static void follow_part(dw_spool *spool, file next) {
    dw_output_close(&spool->synced.output); /* the sync has told of any late failure */
    if (spool->synced.part_ms)
        dw_part_folder_finish(spool->setup.folder, spool->synced.part_ms);
    spool->synced = next;
}

static void *sync_each_second(void *argument) {
    dw_spool *spool = argument;
    for (dw_status status = DW_OK; status != DW_END;) {
        file next = {0};
        status = dw_queue_pop(spool->parts, &next, SYNC_INTERVAL_MS);
        sync_file(spool);
        /* The writing thread has the folder until the first part. */
        if (!spool->setup.folder || (status == DW_TIMEOUT && !spool->synced.part_ms))
            continue;
        if (status == DW_END)
            next.start = spool->size;
        if (status != DW_TIMEOUT)
            follow_part(spool, next);
        if (status != DW_OK)
            dw_part_folder_sync(spool->setup.folder);
        dw_part_folder_prune(spool->setup.folder, spool->size - spool->synced.start);
    }
    return NULL;
}

/* ---- The caller's side ---- */

dw_status dw_spool_open(const char *path, const dw_spool_setup *setup, dw_spool **spool,
                        dw_error *error) {
    dw_spool *made = calloc(1, sizeof *made);
    if (!made)
        return dw_fail_memory(error);
    made->setup = *setup;
    made->pool = dw_pool_create();
    made->blocks = dw_queue_create(sizeof(block), DW_SPOOL_BYTES);
    made->parts = dw_queue_create(sizeof(file), MAX_UNSYNCED_PARTS);
    dw_status status = made->pool && made->blocks && made->parts ? DW_OK : dw_fail_memory(error);
    if (status == DW_OK && !setup->folder)
        status = dw_output_open(&made->synced.output, path, setup->options->force, error);
    if (status == DW_OK)
        *spool = made;
    else
        dw_spool_close(made, NULL);
    return status;
}

static dw_status begin(dw_spool *spool, dw_error *error) {
    spool->is_new_file = spool->synced.output.created;
    DW_TRY(dw_output_begin(&spool->synced.output, error));
    spool->written = spool->synced;
    DW_TRY(dw_thread_start(&spool->syncer, "dw-sync", sync_each_second, spool, error));
    spool->syncs = true;
    DW_TRY(dw_thread_start(&spool->writer, "dw-record", write_blocks, spool, error));
    spool->writes = true;
    return DW_OK;
}

bool dw_spool_has_room(dw_spool *spool, bool wait) {
    return dw_queue_await_room(spool->blocks, wait ? DW_FOREVER : 0) == DW_OK || spool->failed;
}

static block gather(dw_pool *pool, const dw_piece *pieces, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += pieces[i].size;
    block made = {dw_pool_take(pool, size)};
    for (size_t i = 0; made.buffer && i < count; i++) {
        if (pieces[i].part_ms) {
            made.cut = made.size;
            made.part_ms = pieces[i].part_ms;
        }
        memcpy((uint8_t *)dw_buffer_data(made.buffer) + made.size, pieces[i].bytes, pieces[i].size);
        made.size += pieces[i].size;
    }
    return made;
}

dw_status dw_spool_append(dw_spool *spool, const dw_piece *pieces, size_t count, dw_error *error) {
    if (!spool->syncs)
        DW_TRY(begin(spool, error));
    block made = gather(spool->pool, pieces, count);
    if (!made.buffer || dw_queue_push(spool->blocks, &made, made.size, DW_FOREVER) != DW_OK) {
        dw_buffer_release(made.buffer);
        note_errno(spool, ENOMEM, "the recording");
    }
    return check(spool, error);
}

dw_status dw_spool_close(dw_spool *spool, dw_error *error) {
    if (!spool)
        return DW_OK;
    if (spool->writes) {
        dw_queue_close(spool->blocks);
        pthread_join(spool->writer, NULL);
    }
    if (spool->syncs) {
        dw_queue_close(spool->parts);
        pthread_join(spool->syncer, NULL);
    }
    dw_status status = check(spool, error);
    /* An empty file, as on a full disk, would only stand in the way of the next try. */
    spool->synced.output.created |= spool->is_new_file && spool->size == 0;
    dw_output_close(&spool->synced.output);
    dw_queue_destroy(spool->parts);
    dw_queue_destroy(spool->blocks);
    dw_pool_destroy(spool->pool);
    free(spool);
    return status;
}
