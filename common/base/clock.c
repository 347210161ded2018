#include "common/base/clock.h"

#include <time.h>

#include "common/base/util.h"

static int64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * DW_NS_PER_SECOND + now.tv_nsec;
}

int64_t dw_clock_monotonic_ns(void) {
    return read_clock(CLOCK_MONOTONIC);
}

int64_t dw_clock_unix_ns(void) {
    return read_clock(CLOCK_REALTIME);
}

int64_t dw_clock_deadline_ns(int timeout_ms) {
    return timeout_ms < 0 ? INT64_MAX : dw_clock_monotonic_ns() + timeout_ms * DW_NS_PER_MS;
}

int dw_clock_timeout_ms(int64_t deadline_ns) {
    if (deadline_ns == INT64_MAX)
        return -1;
    int64_t left_ns = deadline_ns - dw_clock_monotonic_ns();
    return (int)DW_CLAMP(DW_DIVIDE_UP(left_ns, DW_NS_PER_MS), 0, INT32_MAX);
}

void dw_clock_sleep_until(int64_t deadline_ns) {
    struct timespec deadline = {deadline_ns / DW_NS_PER_SECOND, deadline_ns % DW_NS_PER_SECOND};
    while (dw_clock_monotonic_ns() < deadline_ns)
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL);
}
