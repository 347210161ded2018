#include "client/freenect/lock.h"

#include "common/base/clock.h"

static void interrupt_if_wanted(dw_fair_lock *lock) {
    if (lock->reading && lock->impatient)
        dw_source_interrupt(lock->reading);
}

static void take(dw_fair_lock *lock, bool impatient) {
    pthread_mutex_lock(&lock->mutex);
    if (lock->depth == 0 || !pthread_equal(lock->holder, pthread_self())) {
        lock->impatient += impatient;
        interrupt_if_wanted(lock);
        for (unsigned ticket = lock->next_ticket++; ticket != lock->serving;)
            pthread_cond_wait(&lock->turn, &lock->mutex);
        lock->impatient -= impatient;
        lock->holder = pthread_self();
    }
    lock->depth++;
    pthread_mutex_unlock(&lock->mutex);
}

void dw_fair_lock_take(dw_fair_lock *lock) {
    take(lock, true);
}

void dw_fair_lock_take_patiently(dw_fair_lock *lock) {
    take(lock, false);
}

static void pass_on(dw_fair_lock *lock) {
    if (--lock->depth == 0) {
        lock->serving++;
        pthread_cond_broadcast(&lock->turn);
    }
}

void dw_fair_lock_leave(dw_fair_lock *lock) {
    pthread_mutex_lock(&lock->mutex);
    pass_on(lock);
    pthread_mutex_unlock(&lock->mutex);
}

void dw_fair_lock_leave_and_wait(dw_fair_lock *lock, int64_t deadline_ns) {
    struct timespec deadline = {deadline_ns / DW_NS_PER_SECOND, deadline_ns % DW_NS_PER_SECOND};
    pthread_mutex_lock(&lock->mutex);
    pass_on(lock);
    for (unsigned next = lock->serving;
         next == lock->serving && dw_clock_monotonic_ns() < deadline_ns;)
        pthread_cond_clockwait(&lock->turn, &lock->mutex, CLOCK_MONOTONIC, &deadline);
    pthread_mutex_unlock(&lock->mutex);
}

void dw_fair_lock_set_reading(dw_fair_lock *lock, dw_source *source) {
    pthread_mutex_lock(&lock->mutex);
    lock->reading = source;
    interrupt_if_wanted(lock);
    pthread_mutex_unlock(&lock->mutex);
}
