/* How long a client that has lost its server waits before it tries again. */
#pragma once

#include "common/base/clock.h"
#include "common/base/util.h"

#define DW_FIRST_BACK_OFF_NS (100 * DW_NS_PER_MS)
#define DW_LAST_BACK_OFF_NS (2 * DW_NS_PER_SECOND)

/* The wait after one more failure. `*longest_ns` starts at 0: set it back when a frame comes. */
static inline int64_t dw_back_off(int64_t *longest_ns) {
    *longest_ns = DW_CLAMP(*longest_ns * 2, DW_FIRST_BACK_OFF_NS, DW_LAST_BACK_OFF_NS);
    /* The jitter keeps a room full of clients from all coming back at once. */
    uint64_t seed = dw_clock_monotonic_ns();
    return *longest_ns - (int64_t)(dw_random(&seed) % (*longest_ns / 2));
}
