#include "source/playback.h"

#include <inttypes.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/util.h"
#include "common/image/image.h"

/* A longer pause in a recording, such as an unplugged camera, is not sat through. */
#define MAX_PAUSE_NS (2 * DW_NS_PER_SECOND)
/* A reader that is later than this carries on from where it is, with no burst to catch up. */
#define MAX_LATENESS_NS (100 * DW_NS_PER_MS)

static int64_t frame_period_ns(const dw_playback *playback) {
    double rate = playback->driver->description.frame_rate;
    return (int64_t)(DW_NS_PER_SECOND / (rate >= DW_MIN_RATE ? rate : DW_KINECT_FRAME_RATE));
}

static dw_status check_seekable(const dw_playback *playback, dw_error *error) {
    if (playback->driver->ops->seek)
        return DW_OK;
    return dw_fail(error, DW_ERROR_UNSUPPORTED, "a live source cannot seek; record it first");
}

dw_status dw_playback_init(dw_playback *playback, dw_driver *driver,
                           const dw_source_options *options, dw_waiter *waiter, dw_error *error) {
    *playback = (dw_playback){.driver = driver, .waiter = waiter, .rate = options->rate};
    playback->loop = options->loop && driver->ops->seek;
    if (options->start == 0)
        return DW_OK;
    DW_TRY(dw_playback_seek_time(playback, options->start, error));
    playback->loop_start = driver->position;
    if (driver->position == driver->description.frame_count)
        return dw_fail(error, DW_ERROR_USAGE,
                       "the start, %g s, is past the last frame, at %.3f s; start earlier",
                       options->start, (double)driver->description.duration_ns / DW_NS_PER_SECOND);
    return DW_OK;
}

void dw_playback_destroy(dw_playback *playback) {
    dw_frame_release(&playback->pending);
}

/* Unsigned, so that a hostile file's times wrap and do not overflow. */
static struct dw_playback_stamps stamps_of(const dw_frame *frame) {
    const dw_image *lead = dw_frame_lead(frame);
    return (struct dw_playback_stamps){frame->sequence, lead->device_time_ns, lead->host_time_ns};
}

/* The pace of a rig's recordings takes the place of the source's own. */
static const dw_rig_pace *shared_pace(const dw_playback *playback) {
    return playback->member ? playback->member->pace : NULL;
}

static dw_status begin_round(dw_playback *playback, int timeout_ms, dw_error *error) {
    dw_driver *driver = playback->driver;
    DW_TRY(driver->ops->seek(driver, playback->loop_start, error));
    DW_TRY(driver->ops->read(driver, &playback->pending, timeout_ms, error));
    struct dw_playback_stamps first = stamps_of(&playback->pending), last = playback->last;
    int64_t period_ns = frame_period_ns(playback);
    if (shared_pace(playback) && shared_pace(playback)->round_ns) {
        playback->offset.sequence = last.sequence + 1 - first.sequence;
        playback->offset.device_time_ns += shared_pace(playback)->round_ns;
        playback->offset.host_time_ns += shared_pace(playback)->round_ns;
        return DW_OK;
    }
    playback->offset = (struct dw_playback_stamps){
        last.sequence + 1 - first.sequence,
        last.device_time_ns + period_ns - first.device_time_ns,
        last.host_time_ns + period_ns - first.host_time_ns,
    };
    return DW_OK;
}

static void add_offset(dw_frame *frame, const struct dw_playback_stamps *offset) {
    frame->sequence += offset->sequence;
    for (dw_image *image = frame->images; image < frame->images + DW_STREAM_COUNT; image++) {
        if (dw_image_is_there(image))
            image->device_time_ns = (int64_t)(image->device_time_ns + offset->device_time_ns);
        if (image->host_time_ns)
            image->host_time_ns = (int64_t)(image->host_time_ns + offset->host_time_ns);
    }
}

static void schedule(dw_playback *playback, int64_t recorded_gap_ns) {
    int64_t gap_ns = playback->rate > 0   ? (int64_t)(DW_NS_PER_SECOND / playback->rate)
                     : playback->rate < 0 ? DW_CLAMP(recorded_gap_ns, 0, MAX_PAUSE_NS)
                                          : 0;
    int64_t now_ns = dw_clock_monotonic_ns(), due_ns = playback->due_ns + gap_ns;
    playback->due_ns = playback->due_ns && now_ns - due_ns < MAX_LATENESS_NS ? due_ns : now_ns;
}

static dw_status fetch(dw_playback *playback, int timeout_ms, dw_error *error) {
    dw_driver *driver = playback->driver;
    dw_status status = driver->ops->read(driver, &playback->pending, timeout_ms, error);
    if (status == DW_END && playback->loop)
        status = begin_round(playback, DW_FOREVER, error);
    DW_TRY(status);
    add_offset(&playback->pending, &playback->offset);
    struct dw_playback_stamps stamps = stamps_of(&playback->pending);
    schedule(playback, (int64_t)(stamps.device_time_ns - playback->last.device_time_ns));
    playback->last = stamps;
    if (shared_pace(playback))
        dw_rig_member_stamp_recorded(playback->member, &playback->pending);
    return DW_OK;
}

/* Other cameras may move a shared pace, so it is asked again at intervals. */
static bool await_shared_pace(dw_playback *playback, int64_t deadline_ns) {
    for (;;) {
        int64_t due_ns = dw_rig_member_due(playback->member, &playback->pending);
        int64_t until_ns = DW_MIN(deadline_ns, dw_clock_monotonic_ns() + MAX_LATENESS_NS);
        if (!dw_waiter_sleep_until(playback->waiter, DW_MIN(due_ns, until_ns)))
            return false;
        if (due_ns <= until_ns || until_ns == deadline_ns)
            return due_ns <= until_ns || due_ns <= dw_clock_monotonic_ns();
    }
}

dw_status dw_playback_read(dw_playback *playback, dw_frame *frame, int timeout_ms,
                           dw_error *error) {
    int64_t deadline_ns = dw_clock_deadline_ns(timeout_ms);
    if (!dw_frame_streams(&playback->pending))
        DW_TRY(fetch(playback, timeout_ms, error));
    if (shared_pace(playback) && !await_shared_pace(playback, deadline_ns))
        return DW_TIMEOUT;
    dw_waiter_sleep_until(playback->waiter, DW_MIN(playback->due_ns, deadline_ns));
    if (dw_clock_monotonic_ns() < playback->due_ns)
        return DW_TIMEOUT;
    *frame = playback->pending;
    frame->issued_time_ns = dw_clock_unix_ns();
    playback->pending = (dw_frame){0};
    return DW_OK;
}

dw_status dw_playback_seek(dw_playback *playback, uint64_t index, dw_error *error) {
    dw_driver *driver = playback->driver;
    DW_TRY(check_seekable(playback, error));
    uint64_t count = driver->description.frame_count;
    if (count && index > count)
        return dw_fail(error, DW_ERROR_USAGE, "there is no frame %" PRIu64 "; the last is %" PRIu64,
                       index, count - 1);
    dw_frame_release(&playback->pending);
    playback->due_ns = 0;
    playback->offset = (struct dw_playback_stamps){0};
    return driver->ops->seek(driver, index, error);
}

dw_status dw_playback_seek_time(dw_playback *playback, double seconds, dw_error *error) {
    dw_driver *driver = playback->driver;
    DW_TRY(check_seekable(playback, error));
    if (!(seconds >= 0 && seconds <= DW_MAX_SECONDS))
        return dw_fail(error, DW_ERROR_USAGE, "cannot seek to %g s; give 0 to %g", seconds,
                       DW_MAX_SECONDS);
    uint64_t index;
    DW_TRY(driver->ops->locate(driver, (int64_t)(seconds * DW_NS_PER_SECOND), &index, error));
    return dw_playback_seek(playback, index, error);
}

uint64_t dw_playback_tell(const dw_playback *playback) {
    return playback->driver->position - (dw_frame_streams(&playback->pending) ? 1 : 0);
}

void dw_playback_set_rate(dw_playback *playback, double rate) {
    playback->rate = rate;
    playback->due_ns = 0;
}
