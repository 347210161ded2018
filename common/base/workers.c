#include "common/base/workers.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/thread.h"
#include "common/base/util.h"

/* A slice takes about as long as waking a thread, so both sides poll this long before sleeping. */
#define POLL_NS 100000

struct dw_workers {
    /* The task count in the high half and the next index in the low half: one word, so that a
     * claim can never mix two runs. */
    _Atomic uint64_t cursor;
    atomic_uint unfinished;
    dw_task *task;
    void *context;

    atomic_bool busy, quitting;
    atomic_uint numbered;

    pthread_mutex_t mutex;
    pthread_cond_t work_posted, work_done;

    pid_t process; /* a forked child has none of the threads, and the locks may be held */
    unsigned count, started;
    pthread_t threads[DW_MAX_THREADS];
};

static bool has_task(uint64_t cursor) {
    return (uint32_t)cursor < cursor >> 32;
}

static bool is_wanted(dw_workers *workers) {
    return has_task(atomic_load(&workers->cursor)) || atomic_load(&workers->quitting);
}

static bool is_done(dw_workers *workers) {
    return atomic_load(&workers->unfinished) == 0;
}

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static void await(dw_workers *workers, bool (*ready)(dw_workers *), pthread_cond_t *condition) {
    for (int64_t end = dw_clock_monotonic_ns() + POLL_NS; dw_clock_monotonic_ns() < end; relax())
        if (ready(workers))
            return;
    pthread_mutex_lock(&workers->mutex);
    while (!ready(workers))
        pthread_cond_wait(condition, &workers->mutex);
    pthread_mutex_unlock(&workers->mutex);
}

static void announce(dw_workers *workers, pthread_cond_t *condition) {
    /* Passing through the lock means that a sleeper has either seen the change or is waiting. */
    pthread_mutex_lock(&workers->mutex);
    pthread_mutex_unlock(&workers->mutex);
    pthread_cond_broadcast(condition);
}

static void run_tasks(dw_workers *workers, unsigned thread) {
    for (uint64_t cursor; has_task(cursor = atomic_load(&workers->cursor));) {
        if (!atomic_compare_exchange_weak(&workers->cursor, &cursor, cursor + 1))
            continue;
        workers->task(workers->context, (uint32_t)cursor, thread);
        if (atomic_fetch_sub(&workers->unfinished, 1) == 1 && thread != 0)
            announce(workers, &workers->work_done);
    }
}

static void *work(void *argument) {
    dw_workers *workers = argument;
    unsigned thread = atomic_fetch_add(&workers->numbered, 1) + 1;
    while (!atomic_load(&workers->quitting)) {
        run_tasks(workers, thread);
        await(workers, is_wanted, &workers->work_posted);
    }
    return NULL;
}

/* If the system refuses a thread, the others do its share. */
static void start_threads(dw_workers *workers, unsigned wanted) {
    while (workers->started < wanted && dw_thread_start(&workers->threads[workers->started],
                                                        "dw-worker", work, workers, NULL) == DW_OK)
        workers->started++;
}

unsigned dw_core_count(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (unsigned)CPU_COUNT(&cores) : 1;
}

dw_status dw_workers_create(unsigned threads, dw_workers **workers, dw_error *error) {
    if (threads > DW_MAX_THREADS)
        return dw_fail(error, DW_ERROR_USAGE, "%u threads are too many; use at most %d", threads,
                       DW_MAX_THREADS);
    dw_workers *made = *workers = calloc(1, sizeof *made);
    if (!made)
        return dw_fail_memory(error);
    made->count = threads ? threads : DW_MIN(dw_core_count(), DW_DEFAULT_MAX_THREADS);
    made->process = getpid();
    pthread_mutex_init(&made->mutex, NULL);
    pthread_cond_init(&made->work_posted, NULL);
    pthread_cond_init(&made->work_done, NULL);
    return DW_OK;
}

static void stop_threads(dw_workers *workers) {
    atomic_store(&workers->quitting, true);
    announce(workers, &workers->work_posted);
    for (unsigned i = 0; i < workers->started; i++)
        pthread_join(workers->threads[i], NULL);
    pthread_cond_destroy(&workers->work_done);
    pthread_cond_destroy(&workers->work_posted);
    pthread_mutex_destroy(&workers->mutex);
}

void dw_workers_destroy(dw_workers *workers) {
    if (workers && workers->process == getpid())
        stop_threads(workers);
    free(workers);
}

unsigned dw_workers_count(const dw_workers *workers) {
    return workers ? workers->count : 1;
}

void dw_workers_run(dw_workers *workers, unsigned count, dw_task *task, void *context) {
    if (count < 2 || dw_workers_count(workers) < 2 || workers->process != getpid() ||
        atomic_exchange(&workers->busy, true)) {
        for (unsigned index = 0; index < count; index++)
            task(context, index, 0);
        return;
    }
    start_threads(workers, DW_MIN(count, workers->count) - 1);
    workers->task = task;
    workers->context = context;
    atomic_store(&workers->unfinished, count);
    atomic_store(&workers->cursor, (uint64_t)count << 32);
    announce(workers, &workers->work_posted);
    run_tasks(workers, 0);
    await(workers, is_done, &workers->work_done);
    atomic_store(&workers->busy, false);
}
