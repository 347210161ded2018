#include "source/realsense/clock.h"

#include "common/base/clock.h"
#include "common/base/util.h"

#define WRAP_NS (INT64_C(1000) << 32)

/* librealsense keeps fitting the camera's clock to the host's, which moves times a little. */
#define JITTER_NS DW_NS_PER_SECOND

static int64_t offset_for(const dw_rs2_clock *clock, const dw_rs2_stamp *stamp) {
    int64_t fall_ns = clock->last.time_ns - stamp->time_ns;
    if (!clock->has_run || fall_ns < (clock->is_continuous ? JITTER_NS : 0))
        return clock->offset_ns;
    if (clock->is_continuous && stamp->is_hardware_time && fall_ns > WRAP_NS / 2 &&
        fall_ns < WRAP_NS)
        return clock->offset_ns + WRAP_NS;
    /* The camera counts afresh, or the host's clock was set back. */
    int64_t pause_ns = DW_MAX(stamp->arrival_ns - clock->last.arrival_ns, clock->period_ns);
    return clock->last_time_ns + pause_ns - stamp->time_ns;
}

/* A counter that jumps further than the time allows has not counted that many images. */
static uint64_t count_lost(const dw_rs2_clock *clock, uint64_t number, int64_t time_ns) {
    if (!clock->is_continuous || number <= clock->last.number)
        return 0;
    uint64_t periods = (time_ns - clock->last_time_ns) / clock->period_ns;
    return DW_MIN(number - clock->last.number - 1, 2 * periods);
}

int64_t dw_rs2_clock_advance(dw_rs2_clock *clock, const dw_rs2_stamp *stamp, uint64_t *lost) {
    clock->offset_ns = DW_MIN(offset_for(clock, stamp), DW_MAX_TIME_NS / 2);
    int64_t time_ns = stamp->time_ns + clock->offset_ns;
    if (clock->has_run)
        time_ns = DW_MAX(time_ns, clock->last_time_ns + 1);
    *lost = count_lost(clock, stamp->number, time_ns);
    clock->last = *stamp;
    clock->last_time_ns = time_ns;
    clock->has_run = clock->is_continuous = true;
    return time_ns;
}
