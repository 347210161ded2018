#include "client/freenect/lock.h"

void dw_fair_lock_take(dw_fair_lock *lock) {
    pthread_mutex_lock(&lock->mutex);
    if (lock->depth == 0 || !pthread_equal(lock->holder, pthread_self())) {
        for (unsigned ticket = lock->next_ticket++; ticket != lock->serving;)
            pthread_cond_wait(&lock->turn, &lock->mutex);
        lock->holder = pthread_self();
    }
    lock->depth++;
    pthread_mutex_unlock(&lock->mutex);
}

void dw_fair_lock_leave(dw_fair_lock *lock) {
    pthread_mutex_lock(&lock->mutex);
    if (--lock->depth == 0) {
        lock->serving++;
        pthread_cond_broadcast(&lock->turn);
    }
    pthread_mutex_unlock(&lock->mutex);
}
