#include "sink/recorder/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/base/buffer.h"
#include "common/base/error.h"
#include "common/base/thread.h"
#include "io/output_file.h"

/* Lies at the start of its buffer. */
typedef struct block {
    dw_buffer *buffer;
    struct block *next;
    size_t size;
    uint8_t bytes[];
} block;

struct dw_spool {
    char *path;
    int file;
    bool created, stale, appended; /* `stale`: the file has old content to drop */
    dw_pool *pool;
    /* Syncing has its own thread, since a memory card can take seconds over it. */
    pthread_t threads[2];
    unsigned thread_count;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed, closed;
    block *first, *last;
    size_t waiting;
    int failure; /* the first errno */
    bool closing;
};

/* ---- The threads ---- */

/* Each of these returns 0 or an errno value. */

static int write_block(dw_spool *spool, const block *next) {
    if (spool->stale && ftruncate(spool->file, 0) != 0)
        return errno;
    spool->stale = false;
    for (size_t done = 0; done < next->size;) {
        ssize_t count = write(spool->file, next->bytes + done, next->size - done);
        if (count < 0 && errno != EINTR)
            return errno;
        done += count > 0 ? count : 0;
    }
    return 0;
}

static int sync_file(const dw_spool *spool) {
    int code = fdatasync(spool->file) == 0 ? 0 : errno;
    return code == EINVAL || code == ENOTSUP ? 0 : code; /* a pipe cannot be synced */
}

static void note_failure(dw_spool *spool, int code) {
    if (!spool->failure)
        spool->failure = code;
}

static void *write_blocks(void *argument) {
    dw_spool *spool = argument;
    pthread_mutex_lock(&spool->lock);
    while (spool->first || !spool->closing) {
        block *next = spool->first;
        if (!next) {
            pthread_cond_wait(&spool->changed, &spool->lock);
            continue;
        }
        /* Nothing follows a failed write, so the file simply ends there. */
        int code = spool->failure;
        pthread_mutex_unlock(&spool->lock);
        code = code ? code : write_block(spool, next);
        pthread_mutex_lock(&spool->lock);
        note_failure(spool, code);
        spool->first = next->next;
        spool->waiting -= next->size;
        dw_buffer_release(next->buffer);
        pthread_cond_broadcast(&spool->changed);
    }
    pthread_mutex_unlock(&spool->lock);
    return NULL;
}

static void *sync_each_second(void *argument) {
    dw_spool *spool = argument;
    pthread_mutex_lock(&spool->lock);
    while (!spool->closing) {
        struct timespec due;
        clock_gettime(CLOCK_MONOTONIC, &due);
        due.tv_sec++;
        if (pthread_cond_timedwait(&spool->closed, &spool->lock, &due) != ETIMEDOUT)
            continue;
        pthread_mutex_unlock(&spool->lock);
        int code = sync_file(spool);
        pthread_mutex_lock(&spool->lock);
        note_failure(spool, code);
    }
    pthread_mutex_unlock(&spool->lock);
    return NULL;
}

/* ---- The caller's side ---- */

static dw_status open_file(dw_spool *spool, const char *path, bool replace, dw_error *error) {
    if (dw_output_is_stdout(path)) {
        spool->file = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    } else if ((spool->file = open(path, O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, 0666)) >= 0) {
        spool->created = true;
    } else if (errno == EEXIST && (spool->file = open(path, O_WRONLY | O_CLOEXEC)) >= 0) {
        struct stat facts;
        spool->stale = fstat(spool->file, &facts) != 0 || S_ISREG(facts.st_mode);
        if (spool->stale && !replace)
            return dw_output_refuse(path, error);
    }
    return spool->file >= 0 ? DW_OK : dw_fail_errno(error, errno, "write", spool->path);
}

static dw_status set_up(dw_spool *spool, const char *path, bool replace, dw_error *error) {
    spool->path = strdup(dw_output_is_stdout(path) ? "the standard output" : path);
    if (!spool->path || !(spool->pool = dw_pool_create()))
        return dw_fail_memory(error);
    DW_TRY(open_file(spool, path, replace, error));
    DW_TRY(dw_thread_start(&spool->threads[0], "dw-record", write_blocks, spool, error));
    spool->thread_count++;
    DW_TRY(dw_thread_start(&spool->threads[1], "dw-sync", sync_each_second, spool, error));
    spool->thread_count++;
    return DW_OK;
}

dw_status dw_spool_open(const char *path, bool replace, dw_spool **spool, dw_error *error) {
    dw_spool *made = malloc(sizeof *made);
    if (!made)
        return dw_fail_memory(error);
    *made = (dw_spool){
        .file = -1, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&made->closed, &steady);
    pthread_condattr_destroy(&steady);

    dw_status status = set_up(made, path, replace, error);
    if (status == DW_OK)
        *spool = made;
    else
        dw_spool_close(made, NULL);
    return status;
}

bool dw_spool_has_room(dw_spool *spool, size_t limit, bool wait) {
    pthread_mutex_lock(&spool->lock);
    while (wait && spool->waiting >= limit)
        pthread_cond_wait(&spool->changed, &spool->lock);
    bool room = spool->waiting < limit || spool->failure;
    pthread_mutex_unlock(&spool->lock);
    return room;
}

static block *gather(dw_pool *pool, const dw_piece *pieces, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += pieces[i].size;
    dw_buffer *buffer = dw_pool_take(pool, sizeof(block) + size);
    if (!buffer)
        return NULL;
    block *made = dw_buffer_data(buffer);
    *made = (block){.buffer = buffer};
    for (size_t i = 0; i < count; i++) {
        memcpy(made->bytes + made->size, pieces[i].bytes, pieces[i].size);
        made->size += pieces[i].size;
    }
    return made;
}

dw_status dw_spool_append(dw_spool *spool, const dw_piece *pieces, size_t count, dw_error *error) {
    block *made = gather(spool->pool, pieces, count);
    spool->appended = true;
    pthread_mutex_lock(&spool->lock);
    if (made) {
        *(spool->first ? &spool->last->next : &spool->first) = made;
        spool->last = made;
        spool->waiting += made->size;
    }
    int code = made ? spool->failure : ENOMEM;
    pthread_cond_broadcast(&spool->changed);
    pthread_mutex_unlock(&spool->lock);
    return code ? dw_fail_errno(error, code, "write", spool->path) : DW_OK;
}

dw_status dw_spool_close(dw_spool *spool, dw_error *error) {
    if (!spool)
        return DW_OK;
    pthread_mutex_lock(&spool->lock);
    spool->closing = true;
    pthread_cond_broadcast(&spool->changed);
    pthread_cond_signal(&spool->closed);
    pthread_mutex_unlock(&spool->lock);
    for (unsigned i = 0; i < spool->thread_count; i++)
        pthread_join(spool->threads[i], NULL);

    if (spool->appended)
        note_failure(spool, sync_file(spool));
    else if (spool->created)
        unlink(spool->path);
    if (spool->file >= 0 && close(spool->file) != 0)
        note_failure(spool, errno);
    dw_status status =
        spool->failure ? dw_fail_errno(error, spool->failure, "write", spool->path) : DW_OK;
    pthread_cond_destroy(&spool->closed);
    dw_pool_destroy(spool->pool);
    free(spool->path);
    free(spool);
    return status;
}
