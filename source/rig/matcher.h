/* Decides which cameras' next frames make a set. It knows only their times. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum dw_match_state {
    DW_MATCH_ABSENT,   /* nothing is expected of it */
    DW_MATCH_EXPECTED, /* its frame is yet to come, and will be of about this time */
    DW_MATCH_READY
} dw_match_state;

typedef struct dw_match_candidate {
    dw_match_state state;
    int64_t time_ns, period_ns;
} dw_match_candidate;

/* The cameras of the earliest set, as bits; 0 if no frame is ready. If an expected one is among
 * them, the set must wait for it.
 *
 * Cameras that run freely take turns round a circle of one period. The circle is cut at its widest
 * gap, which puts each set's frames as close together as they can be: two cameras are within half a
 * period. `settled` keeps the cut where it is unless another gap is clearly wider, since moving it
 * costs a set that lacks a camera. */
uint64_t dw_match(const dw_match_candidate *candidates, unsigned count, bool settled);
