#include "source/rig/matcher.h"

#include "common/base/util.h"

/* "Clearly wider" is by one part in this many of the period. */
#define HYSTERESIS_DIVISOR 16

/* An expected frame that is earlier than all that are ready may have been lost, and the next one
 * may belong to the set. Either way it has to be waited for, so it counts as the earliest. */
static int64_t time_of(const dw_match_candidate *candidate, int64_t first_ns) {
    return DW_MAX(candidate->time_ns, first_ns);
}

static int64_t next_after(const dw_match_candidate *candidates, unsigned count, int64_t time_ns,
                          int64_t limit_ns) {
    for (unsigned i = 0; i < count; i++)
        if (candidates[i].state != DW_MATCH_ABSENT && candidates[i].time_ns > time_ns)
            limit_ns = DW_MIN(limit_ns, candidates[i].time_ns);
    return limit_ns;
}

/* The time of the last frame before the widest gap. */
static int64_t find_cut(const dw_match_candidate *candidates, unsigned count, int64_t first_ns,
                        bool settled) {
    int64_t horizon_ns = INT64_MAX; /* when some camera has a second frame */
    for (unsigned i = 0; i < count; i++)
        if (candidates[i].state != DW_MATCH_ABSENT)
            horizon_ns =
                DW_MIN(horizon_ns, time_of(&candidates[i], first_ns) + candidates[i].period_ns);
    int64_t margin_ns = settled ? (horizon_ns - first_ns) / HYSTERESIS_DIVISOR : 0;
    int64_t cut_ns = first_ns, widest_ns = 0;
    for (int64_t time_ns = first_ns, next_ns; time_ns < horizon_ns; time_ns = next_ns) {
        next_ns = next_after(candidates, count, time_ns, horizon_ns);
        int64_t gap_ns = next_ns - time_ns + (next_ns == horizon_ns ? margin_ns : 0);
        if (gap_ns >= widest_ns) {
            widest_ns = gap_ns;
            cut_ns = time_ns;
        }
    }
    return cut_ns;
}

uint64_t dw_match(const dw_match_candidate *candidates, unsigned count, bool settled) {
    int64_t first_ns = INT64_MAX;
    for (unsigned i = 0; i < count; i++)
        if (candidates[i].state == DW_MATCH_READY)
            first_ns = DW_MIN(first_ns, candidates[i].time_ns);
    if (first_ns == INT64_MAX)
        return 0;
    int64_t cut_ns = find_cut(candidates, count, first_ns, settled);
    uint64_t members = 0;
    for (unsigned i = 0; i < count; i++)
        if (candidates[i].state != DW_MATCH_ABSENT && candidates[i].time_ns <= cut_ns)
            members |= UINT64_C(1) << i;
    return members;
}
