#include "sink/recorder/spool.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/buffer.h"
#include "common/base/error.h"
#include "common/base/queue.h"
#include "common/base/thread.h"
#include "io/output_file.h"

#define SYNC_INTERVAL_MS 1000

typedef struct block {
    dw_buffer *buffer;
    size_t size;
} block;

struct dw_spool {
    dw_output output;
    dw_pool *pool;
    dw_queue *blocks;
    dw_queue *closing; /* always empty; closing it ends the wait for the next sync */
    /* Syncing has its own thread, since a memory card can take seconds over it. */
    pthread_t threads[2];
    unsigned thread_count;
    atomic_int failure; /* the first errno */
};

/* ---- The threads ---- */

static void note_failure(dw_spool *spool, int code) {
    atomic_compare_exchange_strong(&spool->failure, &(int){0}, code);
}

static void sync_file(dw_spool *spool) {
    /* A pipe cannot be synced. */
    if (fdatasync(spool->output.descriptor) != 0 && errno != EINVAL && errno != ENOTSUP)
        note_failure(spool, errno);
}

/* Nothing follows a failed write, so the file simply ends there. */
static void *write_blocks(void *argument) {
    dw_spool *spool = argument;
    for (block next; dw_queue_pop(spool->blocks, &next, DW_FOREVER) == DW_OK;) {
        if (!spool->failure)
            note_failure(spool, dw_write_all(spool->output.descriptor, dw_buffer_data(next.buffer),
                                             next.size));
        dw_buffer_release(next.buffer);
    }
    return NULL;
}

static void *sync_each_second(void *argument) {
    dw_spool *spool = argument;
    for (char none; dw_queue_pop(spool->closing, &none, SYNC_INTERVAL_MS) == DW_TIMEOUT;)
        sync_file(spool);
    return NULL;
}

/* ---- The caller's side ---- */

dw_status dw_spool_open(const char *path, bool force, dw_spool **spool, dw_error *error) {
    dw_spool *made = calloc(1, sizeof *made);
    if (!made)
        return dw_fail_memory(error);
    made->pool = dw_pool_create();
    made->blocks = dw_queue_create(sizeof(block), DW_SPOOL_BYTES);
    made->closing = dw_queue_create(sizeof(char), 1);
    dw_status status = made->pool && made->blocks && made->closing
                           ? dw_output_open(&made->output, path, force, error)
                           : dw_fail_memory(error);
    if (status == DW_OK)
        *spool = made;
    else
        dw_spool_close(made, NULL);
    return status;
}

static dw_status begin(dw_spool *spool, dw_error *error) {
    DW_TRY(dw_output_begin(&spool->output, error));
    DW_TRY(dw_thread_start(&spool->threads[0], "dw-record", write_blocks, spool, error));
    spool->thread_count++;
    DW_TRY(dw_thread_start(&spool->threads[1], "dw-sync", sync_each_second, spool, error));
    spool->thread_count++;
    return DW_OK;
}

bool dw_spool_has_room(dw_spool *spool, bool wait) {
    return dw_queue_await_room(spool->blocks, wait ? DW_FOREVER : 0) == DW_OK || spool->failure;
}

static block gather(dw_pool *pool, const dw_piece *pieces, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += pieces[i].size;
    block made = {dw_pool_take(pool, size)};
    for (size_t i = 0; made.buffer && i < count; i++) {
        memcpy((uint8_t *)dw_buffer_data(made.buffer) + made.size, pieces[i].bytes, pieces[i].size);
        made.size += pieces[i].size;
    }
    return made;
}

dw_status dw_spool_append(dw_spool *spool, const dw_piece *pieces, size_t count, dw_error *error) {
    if (spool->thread_count == 0)
        DW_TRY(begin(spool, error));
    block made = gather(spool->pool, pieces, count);
    if (!made.buffer || dw_queue_push(spool->blocks, &made, made.size, DW_FOREVER) != DW_OK) {
        dw_buffer_release(made.buffer);
        note_failure(spool, ENOMEM);
    }
    int code = spool->failure;
    return code ? dw_fail_errno(error, code, "write", spool->output.path) : DW_OK;
}

static void finish(dw_spool *spool) {
    dw_queue_close(spool->blocks);
    dw_queue_close(spool->closing);
    for (unsigned i = 0; i < spool->thread_count; i++)
        pthread_join(spool->threads[i], NULL);
    sync_file(spool);
}

dw_status dw_spool_close(dw_spool *spool, dw_error *error) {
    if (!spool)
        return DW_OK;
    if (spool->thread_count > 0)
        finish(spool);
    int code = spool->failure;
    dw_status status = code ? dw_fail_errno(error, code, "write", spool->output.path) : DW_OK;
    dw_output_close(&spool->output); /* the sync has told of any late failure */
    dw_queue_destroy(spool->closing);
    dw_queue_destroy(spool->blocks);
    dw_pool_destroy(spool->pool);
    free(spool);
    return status;
}
