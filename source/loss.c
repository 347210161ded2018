#include "source/loss.h"

#include <math.h>

#include "common/base/clock.h"
#include "common/base/util.h"
#include "common/image/image.h"

/* Keeps a hostile source's times from overflowing the count. */
#define MAX_ESTIMATE 1e15

#define TIMED_ENOUGH_NS DW_NS_PER_SECOND
/* A longer step between frames is more likely the clock's, and would spoil the rate. */
#define MAX_TIMED_STEP_NS (10 * DW_NS_PER_SECOND)

/* A reader has not missed frames that held none of its streams, or that were passed over by choice.
 * It cannot see those, so whoever could has left their number in each image. */
static uint64_t frames_left_out(const dw_description *description, const dw_frame *frame) {
    if (dw_frame_streams(frame) != dw_description_streams(description))
        return 0;
    uint64_t least = UINT16_MAX;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (dw_image_is_there(&frame->images[stream]))
            least = DW_MIN(least, frame->images[stream].frames_without);
    return least;
}

static uint64_t gap_before(uint64_t last_sequence, const dw_frame *frame) {
    return frame->sequence > last_sequence ? frame->sequence - last_sequence - 1 : 0;
}

uint64_t dw_frames_skipped(const dw_description *description, uint64_t last_sequence,
                           const dw_frame *frame) {
    uint64_t gap = gap_before(last_sequence, frame);
    return gap - DW_MIN(gap, frames_left_out(description, frame));
}

/* A replay may be served at another pace than it states. */
static double frame_rate(const dw_loss *loss, const dw_driver *driver) {
    if (driver->live && loss->timed_frames > 0 && loss->timed_ns >= TIMED_ENOUGH_NS)
        return loss->timed_frames / loss->timed_ns * DW_NS_PER_SECOND;
    double stated = driver->description.frame_rate;
    return stated > 0 ? stated : DW_KINECT_FRAME_RATE;
}

/* The frames that were due strictly between two that are `span_ns` apart. */
static uint64_t frames_within(const dw_loss *loss, const dw_driver *driver, double span_ns) {
    double periods = span_ns / DW_NS_PER_SECOND * frame_rate(loss, driver);
    return (uint64_t)DW_CLAMP(round(periods) - 1, 0, MAX_ESTIMATE);
}

static int64_t wrapping_sum(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

/* A restarted sender's times may start again, but ours go on from the last, by the time away. */
static void keep_time_rising(dw_loss *loss, bool restarted, double away_ns, dw_frame *frame) {
    int64_t own_ns = dw_frame_lead(frame)->device_time_ns;
    if (restarted &&
        wrapping_sum(own_ns, loss->device_time_offset_ns) <= loss->last_device_time_ns) {
        uint64_t step_ns = (uint64_t)DW_CLAMP(away_ns, 1, (double)DW_MAX_TIME_NS);
        loss->device_time_offset_ns =
            wrapping_sum(loss->last_device_time_ns, (int64_t)(step_ns - (uint64_t)own_ns));
    }
    for (dw_image *image = frame->images; image < frame->images + DW_STREAM_COUNT; image++)
        if (dw_image_is_there(image))
            image->device_time_ns =
                wrapping_sum(image->device_time_ns, loss->device_time_offset_ns);
    loss->last_device_time_ns = dw_frame_lead(frame)->device_time_ns;
}

void dw_loss_number(dw_loss *loss, dw_driver *driver, dw_frame *frame) {
    double away_ns = (double)frame->issued_time_ns - (double)loss->last_issued_ns;
    if (driver->renumbered && loss->follows) {
        loss->sequence_offset =
            loss->last_sequence + 1 + frames_within(loss, driver, away_ns) - frame->sequence;
    } else if (loss->follows && !driver->outage && away_ns >= 0 && away_ns < MAX_TIMED_STEP_NS) {
        loss->timed_ns += away_ns;
        loss->timed_frames +=
            (double)(frame->sequence + loss->sequence_offset - loss->last_sequence);
    }
    keep_time_rising(loss, driver->renumbered && loss->follows, away_ns, frame);
    driver->renumbered = driver->outage = false;
    frame->sequence += loss->sequence_offset;
    if (!loss->follows)
        frame->skipped = 0;
    else if (!driver->counts_skips)
        frame->skipped = dw_frames_skipped(&driver->description, loss->last_sequence, frame);
}

void dw_loss_advance(dw_loss *loss, dw_frame *frame, bool delivered) {
    uint64_t gap = loss->follows ? gap_before(loss->last_sequence, frame) : 0;
    uint64_t left_out = gap - DW_MIN(gap, frame->skipped);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        dw_image *image = &frame->images[stream];
        uint64_t without = DW_MIN(loss->frames_without[stream] + left_out, UINT16_MAX - 1);
        if (dw_image_is_there(image))
            image->frames_without = without;
        loss->frames_without[stream] = delivered && dw_image_is_there(image) ? 0 : without + 1;
    }
    loss->counted += frame->skipped;
    loss->untold += frame->skipped;
    if (delivered) {
        frame->skipped = loss->untold;
        loss->untold = 0;
    }
    loss->last_sequence = frame->sequence;
    loss->last_issued_ns = frame->issued_time_ns;
    loss->follows = true;
}

void dw_loss_end(dw_loss *loss, const dw_driver *driver, int64_t left_ns, uint64_t most) {
    if (loss->follows && !loss->ended)
        loss->counted += DW_MIN(frames_within(loss, driver, (double)left_ns), most);
    loss->ended = true;
}

uint64_t dw_loss_total(const dw_loss *loss, const dw_driver *driver) {
    uint64_t total = loss->counted + driver->unnumbered_loss;
    if (!driver->outage || !loss->follows || loss->ended)
        return total;
    return total +
           frames_within(loss, driver, (double)dw_clock_unix_ns() - (double)loss->last_issued_ns);
}
