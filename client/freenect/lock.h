/* A lock that its holder may take again, and that serves waiting threads in order. With a plain
 * mutex, a thread that loops over freenect_process_events could keep the others out for ever. */
#pragma once

#include <pthread.h>

typedef struct dw_fair_lock {
    pthread_mutex_t mutex;
    pthread_cond_t turn;
    unsigned next_ticket, serving, depth;
    pthread_t holder; /* while depth is above 0 */
} dw_fair_lock;

#define DW_FAIR_LOCK_INIT                                                                          \
    { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER }

void dw_fair_lock_take(dw_fair_lock *lock);
void dw_fair_lock_leave(dw_fair_lock *lock);
