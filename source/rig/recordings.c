#include "source/rig/recordings.h"

#include <math.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "common/image/image.h"
#include "source/place.h"
#include "source/source.h"

/* A recording that begins this long after the longest could have ended is of another occasion. */
#define OCCASION_NS (2 * DW_NS_PER_SECOND)

#define FOR_EACH_OPEN(camera, rig)                                                                 \
    for (dw_rig_camera * (camera) = (rig)->cameras; (camera) < (rig)->cameras + (rig)->count;      \
         (camera)++)                                                                               \
        if ((camera)->state == DW_CAMERA_OPEN)

static int64_t duration_ns(const dw_rig_camera *camera) {
    return DW_CLAMP(dw_source_describe(camera->source)->duration_ns, 0, DW_MAX_TIME_NS / 4);
}

static double frame_rate(const dw_rig_camera *camera) {
    double stated = dw_source_describe(camera->source)->frame_rate;
    return stated >= DW_MIN_RATE ? stated : DW_KINECT_FRAME_RATE;
}

void dw_rig_recording_probe(dw_rig_camera *camera) {
    dw_source *source = camera->source;
    camera->is_recording = !dw_source_is_live(source) && dw_source_describe(source)->seekable;
    if (!camera->is_recording)
        return;
    /* Going back also forgets any loss, which is counted when it is met again. */
    dw_reading_place start;
    dw_source_get_place(source, &start);
    dw_frame frame;
    if (dw_source_read(source, &frame, DW_FOREVER, NULL) == DW_OK) {
        camera->is_dated = dw_frame_lead(&frame)->host_time_ns != 0;
        /* The recording's time runs from its first frame, even if that cannot be read. */
        double passed = (double)(dw_source_tell(source) - 1 - start.index);
        double passed_ns =
            fmin(passed * DW_NS_PER_SECOND / frame_rate(camera), (double)duration_ns(camera));
        camera->first_ns = dw_rig_recorded_time(&frame) - (int64_t)passed_ns;
    }
    dw_frame_release(&frame);
    dw_source_resume(source, &start, NULL);
}

/* With no dated camera, the rig begins now. */
static int64_t first_time_ns(dw_rig_cameras *rig) {
    int64_t first_ns = INT64_MAX;
    FOR_EACH_OPEN(camera, rig) {
        if (camera->is_dated)
            first_ns = DW_MIN(first_ns, camera->first_ns);
    }
    return first_ns == INT64_MAX ? dw_clock_unix_ns() : first_ns;
}

/* Returns how long after the rig's first frame the camera's last one ends. */
static int64_t place_in_time(dw_rig_camera *camera, int64_t first_ns, int64_t longest_ns) {
    bool apart = camera->is_dated && camera->first_ns - first_ns > longest_ns + OCCASION_NS;
    if (apart)
        dw_rig_camera_notify(
            camera, DW_NOTICE_REMARK,
            "it was not recorded with the others, so it is played from their start");
    camera->member.pace = &camera->rig->pace;
    camera->member.shift_ns = camera->is_dated && !apart ? 0 : first_ns - camera->first_ns;
    return camera->first_ns + camera->member.shift_ns - first_ns + duration_ns(camera);
}

dw_status dw_rig_recordings_line_up(dw_rig_cameras *rig, dw_error *error) {
    int64_t longest_ns = 0, length_ns = 0, round_ns = 0;
    for (dw_rig_camera *camera = rig->cameras; camera < rig->cameras + rig->count; camera++)
        rig->live |= camera->state == DW_CAMERA_OPENING ||
                     (camera->state == DW_CAMERA_OPEN && !camera->is_recording);
    if (rig->live)
        return rig->options.start == 0 ? DW_OK
                                       : dw_fail(error, DW_ERROR_UNSUPPORTED,
                                                 "a live rig cannot seek; record it first");
    FOR_EACH_OPEN(camera, rig) {
        longest_ns = DW_MAX(longest_ns, duration_ns(camera));
        rig->endless |= !dw_source_describe(camera->source)->frame_count && !duration_ns(camera);
    }
    int64_t first_ns = first_time_ns(rig), start_ns = (int64_t)(rig->options.start * 1e9);
    for (unsigned i = 0; i < rig->count; i++)
        rig->pace.next_ns[i] = rig->cameras[i].state == DW_CAMERA_OPEN ? 0 : INT64_MAX;
    FOR_EACH_OPEN(camera, rig) {
        int64_t end_ns = place_in_time(camera, first_ns, longest_ns);
        length_ns = DW_MAX(length_ns, end_ns);
        round_ns = DW_MAX(round_ns, end_ns - start_ns + (int64_t)(1e9 / frame_rate(camera)));
    }
    if (!rig->endless && start_ns > length_ns)
        return dw_fail(error, DW_ERROR_USAGE,
                       "the start, %g s, is past the last frame, at %.3f s; start earlier",
                       rig->options.start, (double)length_ns / DW_NS_PER_SECOND);
    rig->pace.count = rig->count;
    rig->pace.start_ns = first_ns + start_ns;
    rig->pace.round_ns = rig->endless ? 0 : round_ns;
    rig->endless |= rig->options.loop;
    return DW_OK;
}

void dw_rig_recordings_set_pace(dw_rig_cameras *rig) {
    double rate = rig->rate, quickest = DW_MIN_RATE;
    if (rig->live)
        return;
    FOR_EACH_OPEN(camera, rig) {
        quickest = fmax(quickest, frame_rate(camera));
    }
    rig->pace.speed = rate == DW_RATE_RECORDED ? 1 : rate / quickest;
}

dw_status dw_rig_recording_begin(dw_rig_camera *camera, dw_error *error) {
    const dw_rig_cameras *rig = camera->rig;
    /* Beside a live camera, a recording plays as if it were one. */
    if (rig->live) {
        dw_source_set_rate(camera->source, rig->rate > 0 ? rig->rate : DW_RATE_RECORDED);
        return DW_OK;
    }
    int64_t ahead_ns = rig->pace.start_ns - (camera->first_ns + camera->member.shift_ns);
    return ahead_ns > 0 ? dw_source_seek_time(camera->source, (double)ahead_ns / 1e9, error)
                        : DW_OK;
}
