/* Fork and join for the slices of one frame. */
#pragma once

#include "depthwire.h"

#define DW_MAX_THREADS 64
#define DW_DEFAULT_MAX_THREADS 8U

typedef struct dw_workers dw_workers;

/* `thread` is below dw_workers_count and is not shared by two tasks of a run that overlap in time:
 * use it to pick scratch memory. Results must not depend on it. */
typedef void dw_task(void *context, unsigned index, unsigned thread);

/* `threads` counts the caller; 0 is one for each core, up to 8. Threads start on first use. */
dw_status dw_workers_create(unsigned threads, dw_workers **workers, dw_error *error);
void dw_workers_destroy(dw_workers *workers);

/* The cores that this process may use. */
unsigned dw_core_count(void);

/* In both calls NULL stands for the caller's thread alone. */
unsigned dw_workers_count(const dw_workers *workers);

/* Runs tasks 0 to count - 1 and returns when all are done. They are started in order, so a task may
 * wait for progress in an earlier one. The caller works too, and never waits for a thread to wake.
 * While the workers are busy, as in a call from a task, or in a forked child, the caller does it
 * all. */
void dw_workers_run(dw_workers *workers, unsigned count, dw_task *task, void *context);
