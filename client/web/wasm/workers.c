/* common/base/workers.h without POSIX threads. The helpers are Web Workers that share this memory.
 */
#include "common/base/workers.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "client/web/wasm/bridge.h"
#include "common/base/error.h"
#include "common/base/util.h"

#define STACK_BYTES ((size_t)1 << 20)

struct dw_workers {
    unsigned count, started; /* both count the caller */
    /* A run's fields hold still while any of its tasks is unfinished. */
    dw_task *task;
    void *context;
    int tasks;
    atomic_int untaken, unfinished;
};

static void sleep_while(atomic_int *word, int value) {
    __builtin_wasm_memory_atomic_wait32((int *)word, value, -1);
}

static void wake(atomic_int *word, unsigned sleepers) {
    __builtin_wasm_memory_atomic_notify((int *)word, sleepers);
}

static void run_tasks(dw_workers *workers, unsigned thread) {
    for (int left; (left = atomic_load(&workers->untaken));) {
        if (!atomic_compare_exchange_weak(&workers->untaken, &left, left - 1))
            continue;
        workers->task(workers->context, workers->tasks - left, thread);
        if (atomic_fetch_sub(&workers->unfinished, 1) == 1)
            wake(&workers->unfinished, 1);
    }
}

void workers_help(dw_workers *workers, unsigned thread) {
    for (;;) {
        run_tasks(workers, thread);
        sleep_while(&workers->untaken, 0);
    }
}

/* If a helper never comes, the others do its share. */
static void start_helpers(dw_workers *workers, unsigned threads) {
    for (uint8_t *stack; workers->started < threads && (stack = malloc(STACK_BYTES));)
        js_start_helper(workers, workers->started++, stack + STACK_BYTES);
}

/* There is no dw_workers_destroy: helpers end with the page. */
dw_status dw_workers_create(unsigned threads, dw_workers **workers, dw_error *error) {
    if (!(*workers = calloc(1, sizeof **workers)))
        return dw_fail_memory(error);
    (*workers)->count = threads ? threads : DW_MIN(js_core_count(), DW_DEFAULT_MAX_THREADS);
    (*workers)->started = 1;
    /* A helper takes longer to start than a connection, and nearly every image has work for one. */
    start_helpers(*workers, DW_MIN((*workers)->count, 2));
    return DW_OK;
}

unsigned dw_workers_count(const dw_workers *workers) {
    return workers ? workers->count : 1;
}

void dw_workers_run(dw_workers *workers, unsigned count, dw_task *task, void *context) {
    if (count < 2 || !workers || atomic_load(&workers->unfinished)) {
        for (unsigned index = 0; index < count; index++)
            task(context, index, 0);
        return;
    }
    start_helpers(workers, DW_MIN(count, workers->count));
    workers->task = task;
    workers->context = context;
    workers->tasks = (int)count;
    atomic_store(&workers->unfinished, (int)count);
    atomic_store(&workers->untaken, (int)count);
    wake(&workers->untaken, count - 1);
    run_tasks(workers, 0);
    for (int left; (left = atomic_load(&workers->unfinished));)
        sleep_while(&workers->unfinished, left);
}
