/* When to try a lost server again. It needs no libc, so the browser shares it. */
#pragma once

#include "common/clock.h"
#include "common/util.h"

#define DW_FIRST_BACK_OFF_NS (100 * DW_NS_PER_MS)
#define DW_LAST_BACK_OFF_NS (2 * DW_NS_PER_SECOND)

/* Zero it at first, and whenever a frame comes. */
typedef struct dw_back_off {
    int64_t longest_ns;
} dw_back_off;

/* Counts a failure, and gives the time to wait. Any clock will do for `now_ns`: it seeds the jitter
 * that keeps a room full of clients from all coming back at once. */
static inline int64_t dw_back_off_next_ns(dw_back_off *back_off, int64_t now_ns) {
    uint64_t seed = now_ns;
    back_off->longest_ns =
        DW_CLAMP(back_off->longest_ns * 2, DW_FIRST_BACK_OFF_NS, DW_LAST_BACK_OFF_NS);
    return back_off->longest_ns - (int64_t)(dw_random(&seed) % (back_off->longest_ns / 2));
}
