#include <criterion/criterion.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/buffer.h"
#include "common/base/util.h"
#include "common/base/workers.h"

#define THREADS 4
#define MAX_TASKS 40

typedef struct tally {
    dw_workers *workers;
    unsigned runs[MAX_TASKS];
    atomic_bool in_use[THREADS];
    atomic_uint clashes;
    dw_pool *pool;
} tally;

static void count_run(void *context, unsigned index, unsigned thread) {
    tally *counts = context;
    counts->clashes += atomic_exchange(&counts->in_use[thread], true);
    counts->runs[index]++;
    counts->in_use[thread] = false;
}

Test(workers, each_task_runs_once_on_a_thread_number_of_its_own) {
    dw_workers *workers;
    cr_assert_eq(dw_workers_create(THREADS, &workers, NULL), DW_OK);
    uint64_t seed = 1;
    for (int round = 0; round < 500; round++) {
        tally counts = {0};
        unsigned count = dw_random(&seed) % MAX_TASKS;
        dw_workers_run(workers, count, count_run, &counts);
        for (unsigned i = 0; i < MAX_TASKS; i++)
            if (counts.runs[i] != (i < count) || counts.clashes)
                cr_assert_fail("round %d, task %u", round, i);
    }
    dw_workers_destroy(workers);
}

static void run_nested(void *context, unsigned index, unsigned thread) {
    (void)thread;
    tally *outer = context, inner = {0};
    dw_workers_run(outer->workers, 3, count_run, &inner);
    outer->runs[index] = inner.runs[0] + inner.runs[1] + inner.runs[2];
}

Test(workers, a_task_may_run_tasks) {
    tally counts = {0};
    cr_assert_eq(dw_workers_create(THREADS, &counts.workers, NULL), DW_OK);
    dw_workers_run(counts.workers, MAX_TASKS, run_nested, &counts);
    for (unsigned i = 0; i < MAX_TASKS; i++)
        cr_assert_eq(counts.runs[i], 3);
    dw_workers_destroy(counts.workers);
}

Test(workers, a_forked_child_works_alone, .timeout = 60) {
    tally counts = {0};
    cr_assert_eq(dw_workers_create(THREADS, &counts.workers, NULL), DW_OK);
    dw_workers_run(counts.workers, MAX_TASKS, count_run, &counts);
    pid_t child = fork();
    dw_workers_run(counts.workers, MAX_TASKS, count_run, &counts);
    dw_workers_destroy(counts.workers);
    if (child == 0)
        _exit((int)counts.runs[MAX_TASKS - 1]);
    int status;
    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_assert_eq(WEXITSTATUS(status), 2);
}

Test(pool, reuses_a_buffer_and_lets_it_outlive_the_pool) {
    dw_pool *pool = dw_pool_create();
    dw_buffer *first = dw_pool_take(pool, 1000);
    cr_assert_eq((uintptr_t)dw_buffer_data(first) % DW_BUFFER_SLACK, 0);
    dw_buffer_release(first);
    dw_buffer *again = dw_pool_take(pool, 900);
    cr_assert_eq(again, first);
    dw_pool_destroy(pool);
    memset((uint8_t *)dw_buffer_data(again) - DW_BUFFER_SLACK, 1, 900 + 2 * DW_BUFFER_SLACK);
    dw_buffer_release(again);
}

static void churn(void *context, unsigned index, unsigned thread) {
    (void)thread;
    tally *counts = context;
    for (size_t size = 1; size < 2000; size++) {
        dw_buffer *buffer = dw_pool_take(counts->pool, size);
        uint8_t *bytes = memset(dw_buffer_data(buffer), (int)index, size);
        dw_buffer_release(dw_buffer_retain(buffer));
        counts->clashes += bytes[0] != index || bytes[size - 1] != index;
        dw_buffer_release(buffer);
    }
}

Test(pool, never_hands_one_buffer_to_two_threads) {
    tally counts = {.pool = dw_pool_create()};
    cr_assert_eq(dw_workers_create(THREADS, &counts.workers, NULL), DW_OK);
    dw_workers_run(counts.workers, MAX_TASKS, churn, &counts);
    cr_assert_eq(counts.clashes, 0);
    dw_workers_destroy(counts.workers);
    dw_pool_destroy(counts.pool);
}
