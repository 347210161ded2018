#include "source/waiter.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/util.h"

dw_status dw_waiter_init(dw_waiter *waiter, dw_error *error) {
    *waiter = (dw_waiter){.event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), .watched = -1};
    if (waiter->event < 0)
        return dw_fail(error, DW_ERROR_IO, "too many open files; close some, or raise `ulimit -n`");
    return DW_OK;
}

void dw_waiter_destroy(dw_waiter *waiter) {
    if (waiter->event >= 0)
        close(waiter->event);
}

void dw_waiter_wake(dw_waiter *waiter) {
    int interrupted_code = errno;
    eventfd_write(waiter->event, 1);
    errno = interrupted_code;
}

void dw_waiter_interrupt(dw_waiter *waiter) {
    if (!atomic_exchange(&waiter->interrupted, true))
        dw_waiter_wake(waiter);
}

bool dw_waiter_take_interrupt(dw_waiter *waiter) {
    return atomic_exchange(&waiter->interrupted, false);
}

bool dw_waiter_wait(dw_waiter *waiter, const struct pollfd *awaited, int64_t deadline_ns) {
    int64_t left_ns = deadline_ns - dw_clock_monotonic_ns();
    if (left_ns <= 0 || dw_waiter_is_interrupted(waiter))
        return false;
    left_ns = DW_MIN(left_ns, INT32_MAX * DW_NS_PER_SECOND);
    struct timespec patience = {left_ns / DW_NS_PER_SECOND, left_ns % DW_NS_PER_SECOND};
    struct pollfd set[] = {{waiter->event, POLLIN},
                           {waiter->watched, POLLIN},
                           awaited ? *awaited : (struct pollfd){.fd = -1}};
    ppoll(set, DW_COUNT(set), &patience, NULL);
    if (set[0].revents)
        eventfd_read(waiter->event, &(eventfd_t){0});
    if (set[1].revents)
        atomic_store(&waiter->interrupted, true);
    return !dw_waiter_is_interrupted(waiter);
}

bool dw_waiter_sleep_until(dw_waiter *waiter, int64_t deadline_ns) {
    while (dw_waiter_wait(waiter, NULL, deadline_ns))
        continue;
    return dw_clock_monotonic_ns() >= deadline_ns;
}
