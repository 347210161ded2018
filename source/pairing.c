#include "source/pairing.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/util.h"
#include "common/image/image.h"

/* An image goes with the nearer of two neighbours, but the earlier one reaches a little past half
 * way. Otherwise jitter would split frame after frame as the streams drift past that point. */
#define REACH 0.58

#define TICKS_PER_SECOND INT64_C(60000000)
#define TICKS_PER_FRAME (TICKS_PER_SECOND / DW_KINECT_FRAME_RATE)
#define MAX_PAUSE_NS (86400 * DW_NS_PER_SECOND)

bool dw_images_pair(int64_t time_ns, int64_t next_ns, int64_t other_ns, int64_t period_ns) {
    int64_t interval_ns = next_ns == DW_NO_TIME ? period_ns : DW_MIN(next_ns - time_ns, period_ns);
    return other_ns != DW_NO_TIME && other_ns - time_ns <= REACH * interval_ns;
}

static int64_t ticks_since_last(const dw_tick_clock *clock, dw_stream stream, uint32_t stamp,
                                int64_t host_ns) {
    /* One stream's image may arrive after a later one of the other, but its own times rise. */
    int64_t step = (int32_t)(stamp - clock->stamp);
    int64_t least =
        clock->running[stream] ? clock->stream_ticks[stream] + 1 - clock->ticks : -TICKS_PER_SECOND;
    int64_t waited = dw_ns_to_ticks(DW_CLAMP(host_ns - clock->host_ns, 0, MAX_PAUSE_NS));
    /* The step with as many whole wraps as bring it nearest to the host's. */
    int64_t disagreement = (int32_t)(uint32_t)(step - waited), wrapped = waited + disagreement;
    if (wrapped >= least && llabs(disagreement) <= TICKS_PER_SECOND / 10)
        return wrapped;
    /* A device that runs on as usual is right, though the host was held up or its clock set. */
    if (step >= least && llabs(step) <= TICKS_PER_SECOND)
        return step;
    if (wrapped >= least && llabs(disagreement) <= TICKS_PER_SECOND)
        return wrapped;
    return DW_MAX(waited, DW_MAX(least, 0) + TICKS_PER_FRAME);
}

int64_t dw_tick_clock_time_ns(dw_tick_clock *clock, dw_stream stream, uint32_t stamp,
                              int64_t host_ns) {
    bool running = clock->running[DW_DEPTH] || clock->running[DW_COLOR];
    int64_t ticks =
        running ? clock->ticks + ticks_since_last(clock, stream, stamp, host_ns) : stamp;
    clock->running[stream] = true;
    clock->stream_ticks[stream] = clock->ticks = DW_MIN(ticks, INT64_MAX / 100);
    clock->host_ns = host_ns;
    clock->stamp = stamp;
    return dw_ticks_to_ns(clock->ticks);
}
