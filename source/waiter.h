/* Where a source's reader waits, so that another thread or a signal handler can end the wait. */
#pragma once

#include <poll.h>
#include <stdatomic.h>

#include "depthwire.h"

typedef struct dw_waiter {
    int event;   /* an eventfd */
    int watched; /* a descriptor that interrupts every wait while it can be read; or -1 */
    atomic_bool interrupted;
} dw_waiter;

/* Destroy the waiter even if this fails. */
dw_status dw_waiter_init(dw_waiter *waiter, dw_error *error);
void dw_waiter_destroy(dw_waiter *waiter);

/* Both may be called from any thread, and from a signal handler. A wake ends one wait, for a
 * driver's thread that has news. An interrupt ends every wait until it is taken. */
void dw_waiter_wake(dw_waiter *waiter);
void dw_waiter_interrupt(dw_waiter *waiter);

static inline bool dw_waiter_is_interrupted(const dw_waiter *waiter) {
    return atomic_load(&waiter->interrupted);
}

/* Whether there was an interrupt. From here on there is none. */
bool dw_waiter_take_interrupt(dw_waiter *waiter);

/* Waits for `awaited`, which may be NULL, or for a wake. True means "look again", and may be for
 * nothing. False means that the read must end: the monotonic clock had reached `deadline_ns`
 * already, or there is an interrupt. */
bool dw_waiter_wait(dw_waiter *waiter, const struct pollfd *awaited, int64_t deadline_ns);

/* False if it was interrupted before `deadline_ns`. */
bool dw_waiter_sleep_until(dw_waiter *waiter, int64_t deadline_ns);
