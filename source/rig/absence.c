/* Cameras that give nothing: reporting them, counting their frames, and not waiting for them. */
#include "common/base/util.h"
#include "source/rig/cameras.h"

/* A camera is absent once it has been silent for this long, and for this many of its periods. */
#define SILENCE_NS (2 * DW_NS_PER_SECOND)
#define SILENT_PERIODS 3

/* Cameras that came in time end by their own count of seconds, a little after the first. */
#define SECONDS_MARGIN_NS (500 * DW_NS_PER_MS)

static bool is_silent(const dw_rig_camera *camera, int64_t now_ns) {
    const dw_rig_member *member = &camera->member;
    int64_t since_ns = DW_MAX(member->last_arrival_ns, camera->rig->started_ns);
    return !camera->is_held &&
           now_ns - since_ns > DW_MAX(SILENCE_NS, SILENT_PERIODS * member->period_ns);
}

static void report_silence(dw_rig_camera *camera, int64_t now_ns) {
    bool silent = is_silent(camera, now_ns);
    if (silent && !camera->away) {
        camera->silent_at_frame = camera->member.frames + 1;
        dw_rig_camera_notify(camera, DW_NOTICE_NO_CAMERA, "no frames come; going on without it");
    } else if (camera->silent_at_frame && camera->member.frames >= camera->silent_at_frame) {
        camera->silent_at_frame = 0;
        if (camera->away)
            dw_rig_camera_notify(camera, DW_NOTICE_STREAMING, "frames come again");
    }
}

/* When the rig's first frame came; 0 if none has. */
static int64_t first_arrival_ns(const dw_rig_cameras *rig) {
    int64_t first_ns = 0;
    for (unsigned i = 0; i < rig->count; i++) {
        int64_t own_ns = rig->cameras[i].member.first_arrival_ns;
        first_ns = own_ns && (!first_ns || own_ns < first_ns) ? own_ns : first_ns;
    }
    return first_ns;
}

static bool is_out_of_time(const dw_rig_cameras *rig, int64_t now_ns) {
    int64_t first_ns = first_arrival_ns(rig);
    if (!first_ns && !rig->options.wait)
        first_ns = rig->started_ns + SILENCE_NS;
    return rig->options.seconds > 0 && first_ns &&
           (double)(now_ns - first_ns - SECONDS_MARGIN_NS) > rig->options.seconds * 1e9;
}

bool dw_rig_cameras_supervise(dw_rig_cameras *rig) {
    int64_t now_ns = dw_clock_monotonic_ns();
    unsigned running = 0, absent = 0, finished = 0;
    for (dw_rig_camera *camera = rig->cameras; camera < rig->cameras + rig->count; camera++) {
        if (camera->state == DW_CAMERA_DONE) {
            finished += camera->outcome.status == DW_OK;
            continue;
        }
        if (rig->live && !rig->ending)
            report_silence(camera, now_ns);
        running++;
        absent += camera->away;
    }
    if (rig->live && running && ((finished && absent == running) || is_out_of_time(rig, now_ns)))
        dw_rig_cameras_end(rig);
    return running;
}

uint64_t dw_rig_camera_unseen(const dw_rig_camera *camera) {
    const dw_rig_cameras *rig = camera->rig;
    const dw_rig_member *member = &camera->member;
    if (!camera->came_late && member->frames)
        return 0;
    if (member->first_arrival_ns)
        return (uint64_t)((member->first_arrival_ns - first_arrival_ns(rig)) / member->period_ns);
    uint64_t most = 0;
    for (unsigned i = 0; camera->came_late && i < rig->count; i++)
        most = DW_MAX(most, rig->cameras[i].member.frames);
    return most;
}
