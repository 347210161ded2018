#include "source/realsense/clock.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/util.h"

#define WRAP_NS (INT64_C(1000) << 32)

/* librealsense keeps fitting the camera's clock to the host's, which moves times a little. */
#define JITTER_NS DW_NS_PER_SECOND

/* The stream whose clock has got furthest, other than this one; NULL if none has run. */
static const dw_rs2_clock *find_sibling(const dw_rs2_clock *clocks, dw_stream stream) {
    const dw_rs2_clock *found = NULL;
    for (const dw_rs2_clock *each = clocks; each < clocks + DW_STREAM_COUNT; each++)
        if (each != &clocks[stream] && each->is_continuous &&
            (!found || each->last_time_ns > found->last_time_ns))
            found = each;
    return found;
}

/* Streams take each other's offset where it fits, so that their images stay as far apart as the
 * camera says. */
static int64_t agree(const dw_rs2_clock *sibling, const dw_rs2_stamp *stamp, int64_t offset_ns) {
    bool fits = sibling && sibling->last.is_hardware_time == stamp->is_hardware_time &&
                llabs(sibling->offset_ns - offset_ns) < JITTER_NS;
    return fits ? sibling->offset_ns : offset_ns;
}

/* The offset that puts a stamp after the last of `known`, by the time between their arrivals. */
static int64_t follow(const dw_rs2_clock *known, const dw_rs2_stamp *stamp, int64_t least_ns) {
    int64_t pause_ns = DW_MAX(stamp->arrival_ns - known->last.arrival_ns, least_ns);
    return known->last_time_ns + pause_ns - stamp->time_ns;
}

static int64_t first_offset(const dw_rs2_clock *sibling, const dw_rs2_stamp *stamp) {
    if (!sibling)
        return 0;
    bool alike = sibling->last.is_hardware_time == stamp->is_hardware_time;
    return alike ? sibling->offset_ns : follow(sibling, stamp, 0);
}

static int64_t offset_for(const dw_rs2_clock *clock, const dw_rs2_clock *sibling,
                          const dw_rs2_stamp *stamp) {
    if (!clock->has_run)
        return first_offset(sibling, stamp);
    /* Until librealsense has first compared the two clocks, it gives the camera's own time. */
    if (stamp->is_hardware_time != clock->last.is_hardware_time)
        return agree(sibling, stamp, follow(clock, stamp, clock->period_ns));
    int64_t fall_ns = clock->last.time_ns - stamp->time_ns;
    if (clock->is_continuous && fall_ns < JITTER_NS)
        return clock->offset_ns;
    if (fall_ns < 0)
        return agree(sibling, stamp, clock->offset_ns);
    if (clock->is_continuous && stamp->is_hardware_time && fall_ns > WRAP_NS / 2 &&
        fall_ns < WRAP_NS)
        return clock->offset_ns + WRAP_NS;
    /* The camera counts afresh, or the host's clock was set back. */
    return agree(sibling, stamp, follow(clock, stamp, clock->period_ns));
}

/* A counter that jumps further than the time allows has not counted that many images. */
static uint64_t count_lost(const dw_rs2_clock *clock, uint64_t number, int64_t time_ns) {
    if (!clock->is_continuous || number <= clock->last.number)
        return 0;
    uint64_t periods = (time_ns - clock->last_time_ns) / clock->period_ns;
    return DW_MIN(number - clock->last.number - 1, 2 * periods);
}

int64_t dw_rs2_clock_advance(dw_rs2_clock clocks[DW_STREAM_COUNT], dw_stream stream,
                             const dw_rs2_stamp *stamp, uint64_t *lost) {
    dw_rs2_clock *clock = &clocks[stream];
    clock->offset_ns =
        DW_MIN(offset_for(clock, find_sibling(clocks, stream), stamp), DW_MAX_TIME_NS / 2);
    int64_t time_ns = DW_MAX(stamp->time_ns + clock->offset_ns, 0);
    if (clock->has_run)
        time_ns = DW_MAX(time_ns, clock->last_time_ns + 1);
    *lost = count_lost(clock, stamp->number, time_ns);
    clock->last = *stamp;
    clock->last_time_ns = time_ns;
    clock->has_run = clock->is_continuous = true;
    return time_ns;
}
