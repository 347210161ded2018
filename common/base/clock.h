#pragma once

#include <stdint.h>

#define DW_NS_PER_MS INT64_C(1000000)
#define DW_NS_PER_SECOND INT64_C(1000000000)

/* About the year 2116. Times past it are refused, so that the sum or difference of two fits. */
#define DW_MAX_TIME_NS (INT64_MAX / 2)

int64_t dw_clock_monotonic_ns(void);
int64_t dw_clock_unix_ns(void);

/* When a timeout that starts now ends, on the monotonic clock; never, if it is negative. */
int64_t dw_clock_deadline_ns(int timeout_ms);

/* The reverse: the timeout that ends no sooner than `deadline_ns`. */
int dw_clock_timeout_ms(int64_t deadline_ns);

/* Sleeps until dw_clock_monotonic_ns() reaches `deadline_ns`. */
void dw_clock_sleep_until(int64_t deadline_ns);

/* The Kinect counts at 60 MHz. Ticks survive the trip to nanoseconds and back. */
static inline int64_t dw_ticks_to_ns(int64_t ticks) {
    return ticks * 50 / 3;
}

static inline int64_t dw_ns_to_ticks(int64_t ns) {
    return ns / 50 * 3 + (ns % 50 * 3 + 25) / 50;
}
