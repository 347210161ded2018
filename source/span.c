#include "source/span.h"

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/util.h"
#include "common/image/image.h"
#include "source/source_state.h"

/* So that "1 s" at 30 fps is 30 frames however the times were rounded. */
#define TIME_TOLERANCE_SECONDS 0.001

/* A source that is silent for this long has no frames queued. */
#define QUEUE_PATIENCE_NS (2 * DW_NS_PER_SECOND)
/* It is counted in steps, so that time in which this process was stopped does not use it up. */
#define PATIENCE_STEP_NS (QUEUE_PATIENCE_NS / 4)

/* A time that is off by more than this comes from a clock that has been set. */
#define CLOCK_STEP_NS DW_NS_PER_SECOND

/* Of the frames missing after the last, no more than `most` were within the span. */
static dw_status end_span(dw_source *source, double left_ns, uint64_t most) {
    if (source->options.frames)
        most = DW_MIN(most, source->options.frames - source->frames_read);
    source->span.over = true;
    dw_loss_end(&source->loss, source->driver,
                (int64_t)DW_CLAMP(left_ns, 0, (double)DW_MAX_TIME_NS), most);
    return DW_END;
}

/* ---- Live sources ---- */

static dw_status end_live_span(dw_source *source, uint64_t most) {
    return end_span(source,
                    (double)source->span.end_issued_ns - (double)source->loss.last_issued_ns, most);
}

/* The span keeps its length when a clock is set: frames are never issued out of order, nor later
 * than they come. */
static void follow_clock(dw_source *source, int64_t issued_ns) {
    dw_time_span *span = &source->span;
    int64_t step_ns = issued_ns - DW_CLAMP(source->loss.last_issued_ns, 1, DW_MAX_TIME_NS);
    int64_t left_ns = span->deadline_ns - dw_clock_monotonic_ns();
    if (step_ns < -CLOCK_STEP_NS)
        span->end_issued_ns += step_ns;
    if (span->end_issued_ns - issued_ns < left_ns - CLOCK_STEP_NS)
        span->end_issued_ns = issued_ns + left_ns;
}

/* A complete reader may be far behind, and is owed every frame that was issued within the span. */
static dw_status admit(dw_source *source, dw_frame *frame) {
    dw_time_span *span = &source->span;
    dw_loss_number(&source->loss, source->driver, frame);
    span->waited_ns = 0;
    if (span->end_issued_ns && source->loss.follows)
        follow_clock(source, DW_CLAMP(frame->issued_time_ns, 1, DW_MAX_TIME_NS));
    if (source->options.seconds > 0 && !span->end_issued_ns) {
        int64_t length_ns = (int64_t)(source->options.seconds * DW_NS_PER_SECOND);
        span->deadline_ns = dw_clock_monotonic_ns() + length_ns;
        span->end_issued_ns = DW_CLAMP(frame->issued_time_ns, 1, DW_MAX_TIME_NS) + length_ns;
    }
    bool past = span->end_issued_ns && frame->issued_time_ns >= span->end_issued_ns;
    return past && source->options.complete ? end_live_span(source, frame->skipped) : DW_OK;
}

static int64_t time_left_ns(const dw_source *source) {
    const dw_time_span *span = &source->span;
    int64_t left_ns = span->deadline_ns - dw_clock_monotonic_ns();
    bool may_be_queued = source->options.complete && span->end_issued_ns && !source->driver->outage;
    return may_be_queued ? DW_MAX(left_ns, 0) + QUEUE_PATIENCE_NS - span->waited_ns : left_ns;
}

static dw_status read_until_deadline(dw_source *source, dw_frame *frame, int timeout_ms,
                                     dw_error *error) {
    dw_time_span *span = &source->span;
    int64_t callers_deadline_ns = dw_clock_deadline_ns(timeout_ms);
    for (int64_t left_ns; (left_ns = time_left_ns(source)) > 0;) {
        /* An outage may begin during the read, so it is cut at the deadline first. */
        int64_t began_ns = dw_clock_monotonic_ns();
        int64_t until_ns = began_ns < span->deadline_ns
                               ? span->deadline_ns
                               : began_ns + DW_MIN(left_ns, PATIENCE_STEP_NS);
        dw_status status = source->driver->ops->read(
            source->driver, frame, dw_clock_timeout_ms(DW_MIN(until_ns, callers_deadline_ns)),
            error);
        if (status != DW_TIMEOUT)
            return status;
        int64_t now_ns = dw_clock_monotonic_ns();
        if (began_ns >= span->deadline_ns)
            span->waited_ns += DW_MIN(now_ns - began_ns, PATIENCE_STEP_NS);
        if (now_ns >= callers_deadline_ns || dw_waiter_is_interrupted(&source->waiter))
            return DW_TIMEOUT;
    }
    /* A source that states no rate owes no frames, unless it is known to be away. */
    bool owed = source->options.complete && source->driver->description.frame_rate > 0;
    return end_live_span(source, owed || source->driver->outage ? UINT64_MAX : 0);
}

dw_status dw_span_read_live(dw_source *source, dw_frame *frame, int timeout_ms, dw_error *error) {
    dw_time_span *span = &source->span;
    if (span->over)
        return DW_END;
    /* The time runs from the first frame, or from the first read if none comes or is waited for. */
    if (source->options.seconds > 0 && !source->options.wait && !span->deadline_ns)
        span->deadline_ns = dw_clock_monotonic_ns() +
                            (int64_t)(DW_MAX(source->options.seconds, 1) * DW_NS_PER_SECOND);
    DW_TRY(span->deadline_ns ? read_until_deadline(source, frame, timeout_ms, error)
                             : source->driver->ops->read(source->driver, frame, timeout_ms, error));
    return admit(source, frame);
}

void dw_source_end_now(dw_source *source) {
    dw_time_span *span = &source->span;
    int64_t now_ns = dw_clock_monotonic_ns();
    span->over |= !source->driver->live;
    if (span->end_issued_ns && span->deadline_ns < now_ns)
        return;
    span->deadline_ns = now_ns;
    span->end_issued_ns = dw_clock_unix_ns();
}

/* ---- The others ---- */

dw_status dw_span_read_played(dw_source *source, dw_frame *frame, int timeout_ms, dw_error *error) {
    dw_time_span *span = &source->span;
    if (span->over)
        return DW_END;
    DW_TRY(dw_playback_read(&source->playback, frame, timeout_ms, error));
    dw_loss_number(&source->loss, source->driver, frame);
    double seconds = source->options.seconds, left_seconds = seconds - span->device_seconds;
    int64_t time_ns = dw_frame_lead(frame)->device_time_ns;
    if (source->loss.follows && time_ns > span->last_device_time_ns)
        span->device_seconds +=
            (double)((uint64_t)time_ns - span->last_device_time_ns) / DW_NS_PER_SECOND;
    span->last_device_time_ns = time_ns;
    bool past = seconds > 0 && span->device_seconds > 0 &&
                span->device_seconds + TIME_TOLERANCE_SECONDS >= seconds;
    return past ? end_span(source, left_seconds * DW_NS_PER_SECOND, frame->skipped) : DW_OK;
}
