/* Reading and seeking, within the limits of the options. */
#include <inttypes.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/image/image.h"
#include "source/place.h"
#include "source/source_state.h"

static dw_status read_any(dw_source *source, dw_frame *frame, int timeout_ms, dw_error *error) {
    if (source->driver->live)
        return dw_span_read_live(source, frame, timeout_ms, error);
    return dw_span_read_played(source, frame, timeout_ms, error);
}

/* A driver passes over damage, but whoever names a frame must not get another in its place. */
static dw_status check_sought(dw_source *source, dw_status status, dw_error *error) {
    if (!source->sought || (status != DW_OK && status != DW_END))
        return status;
    uint64_t index = source->sought - 1, next = dw_source_tell(source);
    source->sought = 0;
    if (status == DW_END ? index >= source->driver->description.frame_count : next <= index + 1)
        return status;
    if (status == DW_OK)
        DW_TRY(dw_playback_seek(&source->playback, next - 1, error));
    return dw_fail(error, DW_ERROR_DATA, "frame %" PRIu64 " is damaged and cannot be read", index);
}

static bool is_wanted(const dw_source *source, const dw_frame *frame) {
    return !source->options.paired ||
           dw_frame_streams(frame) == dw_description_streams(&source->driver->description);
}

static dw_status read_wanted(dw_source *source, dw_frame *frame, int timeout_ms, dw_error *error) {
    int64_t deadline_ns = dw_clock_deadline_ns(timeout_ms);
    for (;;) {
        DW_TRY(check_sought(source, read_any(source, frame, timeout_ms, error), error));
        bool wanted = is_wanted(source, frame);
        dw_loss_advance(&source->loss, frame, wanted);
        if (wanted)
            return DW_OK;
        dw_frame_release(frame);
        if (dw_waiter_is_interrupted(&source->waiter))
            return DW_TIMEOUT;
        timeout_ms = dw_clock_timeout_ms(deadline_ns);
    }
}

static dw_status read_counted(dw_source *source, dw_frame *frame, int timeout_ms, dw_error *error) {
    if (source->options.frames && source->frames_read >= source->options.frames)
        return DW_END;
    DW_TRY(read_wanted(source, frame, timeout_ms, error));
    source->frames_read++;
    if (source->playback.member)
        dw_rig_member_take(source->playback.member, source->driver, frame);
    return DW_OK;
}

static dw_status read_frame(dw_source *source, dw_frame *frame, int timeout_ms, dw_error *error) {
    source->driver->needs = dw_source_driver_needs(source);
    DW_TRY(read_counted(source, frame, timeout_ms, error));
    return dw_source_recode(source, frame, error);
}

dw_status dw_source_read(dw_source *source, dw_frame *frame, int timeout_ms, dw_error *error) {
    *frame = (dw_frame){0};
    bool interrupted = dw_waiter_is_interrupted(&source->waiter);
    dw_status status = interrupted ? DW_TIMEOUT : read_frame(source, frame, timeout_ms, error);
    dw_source_update_description(source);
    if (status != DW_OK)
        dw_frame_release(frame);
    else if (!source->driver->choosing)
        dw_exactness_check(&source->exactness, &source->description, &source->options);
    if (status == DW_TIMEOUT && dw_waiter_take_interrupt(&source->waiter))
        return dw_fail(error, DW_INTERRUPTED, "the read was interrupted");
    if (status == DW_END || status == DW_TIMEOUT)
        dw_error_set(error, status, status == DW_END ? "no more frames" : "no frame came in time");
    return status;
}

static void start_afresh(dw_source *source) {
    source->loss = (dw_loss){.counted = source->loss.counted};
    source->span = (dw_time_span){0};
    source->frames_read = source->sought = 0;
}

dw_status dw_source_seek(dw_source *source, uint64_t index, dw_error *error) {
    DW_TRY(dw_playback_seek(&source->playback, index, error));
    start_afresh(source);
    source->sought = index + 1;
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

uint64_t dw_source_missing(const dw_source *source) {
    return dw_loss_total(&source->loss, source->driver);
}

/* ---- Places ---- */

void dw_source_get_place(const dw_source *source, dw_reading_place *place) {
    *place = (dw_reading_place){.index = dw_source_tell(source),
                                .sought = source->sought,
                                .frames_read = source->frames_read,
                                .unnumbered_loss = source->driver->unnumbered_loss,
                                .last = source->playback.last,
                                .offset = source->playback.offset,
                                .span = source->span,
                                .loss = source->loss};
}

dw_status dw_source_resume(dw_source *source, const dw_reading_place *place, dw_error *error) {
    DW_TRY(dw_playback_seek(&source->playback, place->index, error));
    source->sought = place->sought;
    source->frames_read = place->frames_read;
    source->driver->unnumbered_loss = place->unnumbered_loss;
    source->playback.last = place->last;
    source->playback.offset = place->offset;
    source->span = place->span;
    source->loss = place->loss;
    return DW_OK;
}

dw_status dw_source_skim(dw_source *source, uint64_t *index, dw_error *error) {
    source->driver->needs = (dw_image_needs){.no_pixels = DW_ALL_STREAMS};
    source->driver->skimmed = true;
    dw_source_set_rate(source, DW_RATE_MAX);
    dw_frame frame = {0};
    dw_status status = read_counted(source, &frame, DW_FOREVER, error);
    dw_frame_release(&frame);
    *index = dw_source_tell(source) - 1;
    return status;
}
