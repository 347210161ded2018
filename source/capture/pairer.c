#include "source/capture/pairer.h"

#include <string.h>

#include "common/base/clock.h"
#include "common/base/util.h"
#include "source/pairing.h"

/* A stream that has been silent for this long is not waited for. */
#define SILENCE_NS (500 * DW_NS_PER_MS)

void dw_pairer_push(dw_pairer *pairer, dw_stream stream, const dw_pairer_entry *entry) {
    for (dw_stream each = 0; each < DW_STREAM_COUNT; each++)
        if (each == stream || !pairer->seen)
            pairer->latest_ns[each] = entry->image.device_time_ns;
    pairer->seen |= DW_STREAM_BIT(stream);
    pairer->waiting[stream][pairer->counts[stream]++] = *entry;
}

static int64_t time_of(const dw_pairer *pairer, dw_stream stream, unsigned place) {
    return place < pairer->counts[stream] ? pairer->waiting[stream][place].image.device_time_ns
                                          : DW_NO_TIME;
}

static dw_stream fastest_stream(const dw_pairer *pairer) {
    const int64_t *periods_ns = pairer->periods_ns;
    dw_stream fastest = 0;
    for (dw_stream stream = 1; stream < DW_STREAM_COUNT; stream++)
        if (!periods_ns[fastest] ||
            (periods_ns[stream] && periods_ns[stream] < periods_ns[fastest]))
            fastest = stream;
    return fastest;
}

static dw_stream earliest_stream(const dw_pairer *pairer) {
    dw_stream earliest = 0;
    for (dw_stream stream = 1; stream < DW_STREAM_COUNT; stream++)
        if (time_of(pairer, stream, 0) < time_of(pairer, earliest, 0))
            earliest = stream;
    return earliest;
}

static bool partner_may_come(const dw_pairer *pairer, dw_stream stream, dw_stream other) {
    int64_t time_ns = time_of(pairer, stream, 0), period_ns = pairer->periods_ns[other];
    if (!period_ns || pairer->counts[other] || time_ns - pairer->latest_ns[other] > SILENCE_NS)
        return false;
    int64_t soonest_ns = pairer->latest_ns[other] + period_ns * 9 / 10;
    return !(pairer->seen & DW_STREAM_BIT(other)) ||
           dw_images_pair(time_ns, DW_NO_TIME, soonest_ns,
                          pairer->periods_ns[fastest_stream(pairer)]);
}

static bool is_settled(const dw_pairer *pairer, dw_stream earliest) {
    bool waits = false;
    for (dw_stream other = 0; other < DW_STREAM_COUNT; other++) {
        if (pairer->counts[other] == DW_PAIRER_DEPTH)
            return true;
        waits |= partner_may_come(pairer, earliest, other);
    }
    return !waits;
}

static dw_pairer_entry take_first(dw_pairer *pairer, dw_stream stream) {
    dw_pairer_entry *waiting = pairer->waiting[stream], first = waiting[0];
    memmove(waiting, waiting + 1, --pairer->counts[stream] * sizeof *waiting);
    return first;
}

bool dw_pairer_pop(dw_pairer *pairer, bool flush, dw_frame *frame) {
    dw_stream earliest = earliest_stream(pairer), fastest = fastest_stream(pairer);
    if (!pairer->counts[earliest] || !(flush || is_settled(pairer, earliest)))
        return false;
    int64_t time_ns = time_of(pairer, earliest, 0), next_ns = time_of(pairer, earliest, 1);
    uint64_t came_anyway = pairer->frames_without_fastest++;
    *frame = (dw_frame){0};
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        if (stream != earliest && !dw_images_pair(time_ns, next_ns, time_of(pairer, stream, 0),
                                                  pairer->periods_ns[fastest]))
            continue;
        dw_pairer_entry entry = take_first(pairer, stream);
        frame->images[stream] = entry.image;
        if (stream == fastest) {
            frame->skipped = entry.lost_before - DW_MIN(entry.lost_before, came_anyway);
            pairer->frames_without_fastest = 0;
        }
    }
    return true;
}
