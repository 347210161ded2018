/* A lock that its holder may take again, and that serves waiting threads in order. With a plain
 * mutex, a thread that loops over freenect_process_events could keep the others out for ever. */
#pragma once

#include <pthread.h>

#include "depthwire.h"

typedef struct dw_fair_lock {
    pthread_mutex_t mutex;
    pthread_cond_t turn;
    unsigned next_ticket, serving, depth;
    pthread_t holder;   /* while depth is above 0 */
    dw_source *reading; /* the source from which the holder awaits a frame, or NULL */
    unsigned impatient; /* how many of the waiting threads would interrupt that */
} dw_fair_lock;

#define DW_FAIR_LOCK_INIT                                                                          \
    { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER }

/* Interrupts a holder's read. */
void dw_fair_lock_take(dw_fair_lock *lock);
/* Does not, for a thread that would only wait for a frame itself. */
void dw_fair_lock_take_patiently(dw_fair_lock *lock);
void dw_fair_lock_leave(dw_fair_lock *lock);

/* Leaves, and waits until another thread has had the lock or the monotonic clock is at the
 * deadline. */
void dw_fair_lock_leave_and_wait(dw_fair_lock *lock, int64_t deadline_ns);

/* The holder calls this with its source before a read, and with NULL after it. */
void dw_fair_lock_set_reading(dw_fair_lock *lock, dw_source *source);
