#include "source/kinect/pairer.h"

#include <string.h>

#include "common/base/clock.h"
#include "common/base/util.h"
#include "source/pairing.h"

/* A stream that has been silent for this long is not waited for. */
#define SILENCE_NS (500 * DW_NS_PER_MS)

void dw_pairer_push(dw_pairer *pairer, const dw_image *image) {
    dw_stream stream = dw_pixel_stream(image->format.pixel);
    if (!pairer->seen[stream] && !pairer->seen[!stream])
        pairer->latest_ns[!stream] = image->device_time_ns;
    pairer->seen[stream] = true;
    pairer->latest_ns[stream] = image->device_time_ns;
    pairer->waiting[stream][pairer->counts[stream]++] = *image;
}

static int64_t time_of(const dw_pairer *pairer, dw_stream stream, unsigned place) {
    return place < pairer->counts[stream] ? pairer->waiting[stream][place].device_time_ns
                                          : DW_NO_TIME;
}

static int64_t shorter_period_ns(const dw_pairer *pairer) {
    return DW_MIN(pairer->periods_ns[DW_DEPTH], pairer->periods_ns[DW_COLOR]);
}

static bool partner_may_come(const dw_pairer *pairer, dw_stream stream) {
    dw_stream other = !stream;
    int64_t time_ns = time_of(pairer, stream, 0), period_ns = pairer->periods_ns[other];
    if (!period_ns || pairer->counts[stream] == DW_PAIRER_DEPTH ||
        time_ns - pairer->latest_ns[other] > SILENCE_NS)
        return false;
    int64_t soonest_ns = pairer->latest_ns[other] + period_ns * 9 / 10;
    return !pairer->seen[other] ||
           dw_images_pair(time_ns, DW_NO_TIME, soonest_ns, shorter_period_ns(pairer));
}

static dw_image take_first(dw_pairer *pairer, dw_stream stream) {
    dw_image *waiting = pairer->waiting[stream], first = waiting[0];
    memmove(waiting, waiting + 1, --pairer->counts[stream] * sizeof *waiting);
    return first;
}

bool dw_pairer_pop(dw_pairer *pairer, bool flush, dw_frame *frame) {
    dw_stream first =
        time_of(pairer, DW_COLOR, 0) < time_of(pairer, DW_DEPTH, 0) ? DW_COLOR : DW_DEPTH;
    dw_stream other = !first;
    if (!pairer->counts[first] ||
        (!pairer->counts[other] && !flush && partner_may_come(pairer, first)))
        return false;
    *frame = (dw_frame){0};
    if (dw_images_pair(time_of(pairer, first, 0), time_of(pairer, first, 1),
                       time_of(pairer, other, 0), shorter_period_ns(pairer)))
        frame->images[other] = take_first(pairer, other);
    frame->images[first] = take_first(pairer, first);
    return true;
}
