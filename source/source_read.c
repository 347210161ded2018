/* Reading and seeking, within the limits of the options. */
#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/util.h"
#include "common/image/image.h"
#include "source/source_state.h"

/* So that "1 s" at 30 fps is 30 frames however the times were rounded. */
#define TIME_TOLERANCE_SECONDS 0.001

/* A source that is silent for this long has no frames queued. */
#define QUEUE_PATIENCE_NS (2 * DW_NS_PER_SECOND)

/* A complete reader may be far behind, and is owed every frame that was issued within the span. */
static dw_status follow_span(dw_source *source, const dw_frame *frame, int64_t span_ns) {
    int64_t now_ns = dw_clock_monotonic_ns();
    if (source->frames_read == 0) {
        source->live_deadline_ns = now_ns + span_ns;
        source->first_issued_ns = frame->issued_time_ns;
    }
    if (!source->options.complete)
        return DW_OK;
    bool past = (double)frame->issued_time_ns - (double)source->first_issued_ns >= (double)span_ns;
    source->live_deadline_ns =
        past ? now_ns : DW_MAX(source->live_deadline_ns, now_ns + QUEUE_PATIENCE_NS);
    return past ? DW_END : DW_OK;
}

static dw_status read_live(dw_source *source, dw_frame *frame, int timeout_ms, dw_error *error) {
    dw_driver *driver = source->driver;
    if (source->options.seconds == 0)
        return driver->ops->read(driver, frame, timeout_ms, error);

    /* The time runs from the first frame, or from the first read if no frame ever comes. */
    int64_t span_ns = (int64_t)(source->options.seconds * DW_NS_PER_SECOND);
    if (!source->live_deadline_ns)
        source->live_deadline_ns = dw_clock_monotonic_ns() + DW_MAX(span_ns, DW_NS_PER_SECOND);
    for (int64_t left_ns; (left_ns = source->live_deadline_ns - dw_clock_monotonic_ns()) > 0;) {
        int left_ms = (int)DW_MIN(DW_DIVIDE_UP(left_ns, DW_NS_PER_MS), INT32_MAX);
        bool callers_limit = timeout_ms >= 0 && timeout_ms < left_ms;
        dw_status status =
            driver->ops->read(driver, frame, callers_limit ? timeout_ms : left_ms, error);
        if (status == DW_OK)
            return follow_span(source, frame, span_ns);
        if (status != DW_TIMEOUT || callers_limit || dw_waiter_is_interrupted(&source->waiter))
            return status;
    }
    return DW_END;
}

static bool played_long_enough(const dw_source *source) {
    return source->options.seconds > 0 && source->device_seconds > 0 &&
           source->device_seconds + TIME_TOLERANCE_SECONDS >= source->options.seconds;
}

static dw_status read_played(dw_source *source, dw_frame *frame, int timeout_ms, dw_error *error) {
    if (played_long_enough(source))
        return DW_END;
    DW_TRY(dw_playback_read(&source->playback, frame, timeout_ms, error));
    int64_t time_ns = dw_frame_lead(frame)->device_time_ns;
    if (source->follows_last && time_ns > source->last_device_time_ns)
        source->device_seconds +=
            (double)((uint64_t)time_ns - source->last_device_time_ns) / DW_NS_PER_SECOND;
    source->last_device_time_ns = time_ns;
    return played_long_enough(source) ? DW_END : DW_OK;
}

/* Whoever reads one stream has not missed the frames that held only the other. They cannot see
 * those frames, so whoever reads both leaves the count in each image. */
static void count_skips(dw_source *source, dw_frame *frame) {
    bool rose = source->follows_last && frame->sequence > source->last_sequence;
    frame->skipped = rose ? frame->sequence - source->last_sequence - 1 : 0;
    if (!dw_has_several_streams(dw_description_streams(&source->driver->description))) {
        frame->skipped -= DW_MIN(frame->skipped, dw_frame_lead(frame)->frames_without);
        return;
    }
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        dw_image *image = &frame->images[stream];
        uint16_t *without = &source->frames_without[stream];
        if (dw_image_is_there(image))
            image->frames_without = *without;
        *without = dw_image_is_there(image) ? 0 : DW_MIN(*without + 1, UINT16_MAX);
    }
}

static dw_status read_any(dw_source *source, dw_frame *frame, int timeout_ms, dw_error *error) {
    if (source->driver->live)
        return read_live(source, frame, timeout_ms, error);
    return read_played(source, frame, timeout_ms, error);
}

static bool is_wanted(const dw_source *source, const dw_frame *frame) {
    return !source->options.paired ||
           dw_frame_streams(frame) == dw_description_streams(&source->driver->description);
}

static dw_status read_wanted(dw_source *source, dw_frame *frame, int timeout_ms, dw_error *error) {
    int64_t deadline_ns = dw_clock_deadline_ns(timeout_ms);
    for (;;) {
        DW_TRY(read_any(source, frame, timeout_ms, error));
        if (is_wanted(source, frame))
            return DW_OK;
        /* A frame that is passed over by choice is not missing. */
        source->last_sequence++;
        dw_frame_release(frame);
        if (dw_waiter_is_interrupted(&source->waiter))
            return DW_TIMEOUT;
        timeout_ms = dw_clock_timeout_ms(deadline_ns);
    }
}

static dw_status read_frame(dw_source *source, dw_frame *frame, int timeout_ms, dw_error *error) {
    if (source->options.frames && source->frames_read >= source->options.frames)
        return DW_END;
    DW_TRY(read_wanted(source, frame, timeout_ms, error));
    count_skips(source, frame);
    source->last_sequence = frame->sequence;
    source->follows_last = true;
    source->frames_read++;
    return dw_source_recode(source, frame, error);
}

dw_status dw_source_read(dw_source *source, dw_frame *frame, int timeout_ms, dw_error *error) {
    *frame = (dw_frame){0};
    bool interrupted = dw_waiter_is_interrupted(&source->waiter);
    dw_status status = interrupted ? DW_TIMEOUT : read_frame(source, frame, timeout_ms, error);
    dw_source_update_description(source);
    if (status != DW_OK)
        dw_frame_release(frame);
    if (status == DW_TIMEOUT && dw_waiter_take_interrupt(&source->waiter))
        return dw_fail(error, DW_INTERRUPTED, "the read was interrupted");
    if (status == DW_END || status == DW_TIMEOUT)
        dw_error_set(error, status, status == DW_END ? "no more frames" : "no frame came in time");
    return status;
}

static void start_afresh(dw_source *source) {
    source->follows_last = false;
    source->frames_read = 0;
    source->device_seconds = 0;
}

dw_status dw_source_seek(dw_source *source, uint64_t index, dw_error *error) {
    DW_TRY(dw_playback_seek(&source->playback, index, error));
    start_afresh(source);
    return DW_OK;
}

dw_status dw_source_seek_time(dw_source *source, double seconds, dw_error *error) {
    DW_TRY(dw_playback_seek_time(&source->playback, seconds, error));
    start_afresh(source);
    return DW_OK;
}

uint64_t dw_source_tell(const dw_source *source) {
    return dw_playback_tell(&source->playback);
}
