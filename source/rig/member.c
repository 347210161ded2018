#include "source/rig/member.h"

#include <stdio.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/util.h"
#include "common/image/image.h"

/* A live frame whose host time is further than this from its issue is a replay's, or was dated by a
 * clock that we know nothing of. */
#define MAX_CAPTURE_DELAY_NS (500 * DW_NS_PER_MS)
#define MAX_CAPTURE_LEAD_NS (20 * DW_NS_PER_MS)

/* As for one recording: no pause is longer, and no lateness is made up for. */
#define MAX_PAUSE_NS (2 * DW_NS_PER_SECOND)
#define MAX_LATENESS_NS (100 * DW_NS_PER_MS)

/* The period follows the frames by one part in this many. */
#define PERIOD_INERTIA 8

static int64_t bounded(int64_t time_ns) {
    return DW_CLAMP(time_ns, 0, DW_MAX_TIME_NS);
}

int64_t dw_rig_recorded_time(const dw_frame *frame) {
    const dw_image *lead = dw_frame_lead(frame);
    return bounded(lead->host_time_ns ? lead->host_time_ns : lead->device_time_ns);
}

/* The images stay as far apart as they were. */
static void move_to(dw_frame *frame, int64_t time_ns) {
    const dw_image lead = *dw_frame_lead(frame);
    for (dw_image *image = frame->images; image < frame->images + DW_STREAM_COUNT; image++) {
        int64_t delay_ns = image->host_time_ns && lead.host_time_ns
                               ? bounded(image->host_time_ns) - bounded(lead.host_time_ns)
                               : bounded(image->device_time_ns) - bounded(lead.device_time_ns);
        if (dw_image_is_there(image))
            image->host_time_ns = DW_MAX(bounded(bounded(time_ns) + delay_ns), 1);
    }
}

/* ---- Recordings ---- */

void dw_rig_member_stamp_recorded(dw_rig_member *member, dw_frame *frame) {
    int64_t own_ns = dw_rig_recorded_time(frame), time_ns = bounded(own_ns + member->shift_ns);
    if (time_ns < member->last_ns - member->period_ns) { /* the clock was set back */
        time_ns = bounded(member->last_ns + member->period_ns);
        member->shift_ns = time_ns - own_ns;
    }
    move_to(frame, time_ns);
}

int64_t dw_rig_member_due(dw_rig_member *member, const dw_frame *frame) {
    dw_rig_pace *pace = member->pace;
    if (pace->speed == 0)
        return 0;
    double played_ns = (double)(dw_rig_recorded_time(frame) - pace->start_ns) / pace->speed;
    int64_t own_ns = (int64_t)DW_CLAMP(played_ns, 0, (double)DW_MAX_TIME_NS / 2);
    int64_t now_ns = dw_clock_monotonic_ns(), earliest_ns = own_ns;

    pthread_mutex_lock(&pace->lock);
    bool is_new = own_ns != pace->next_ns[member->index] || !pace->epoch_ns;
    pace->next_ns[member->index] = own_ns;
    for (unsigned i = 0; i < pace->count; i++)
        earliest_ns = DW_MIN(earliest_ns, pace->next_ns[i]);
    if (is_new && now_ns - (pace->epoch_ns + own_ns) > MAX_LATENESS_NS)
        pace->epoch_ns = now_ns - own_ns;
    else if (!pace->epoch_ns ||
             (double)(pace->epoch_ns + earliest_ns - now_ns) * pace->speed > MAX_PAUSE_NS)
        pace->epoch_ns = now_ns - earliest_ns;
    int64_t due_ns = pace->epoch_ns + own_ns;
    pthread_mutex_unlock(&pace->lock);
    return due_ns;
}

void dw_rig_member_leave(dw_rig_member *member) {
    if (!member->pace)
        return;
    pthread_mutex_lock(&member->pace->lock);
    member->pace->next_ns[member->index] = INT64_MAX;
    pthread_mutex_unlock(&member->pace->lock);
}

/* ---- Every frame ---- */

static int64_t live_time(const dw_driver *driver, const dw_frame *frame) {
    int64_t host_ns = bounded(dw_frame_lead(frame)->host_time_ns);
    int64_t issued_ns = bounded(frame->issued_time_ns);
    int64_t delay_ns = issued_ns - bounded(host_ns + driver->clock_offset_ns);
    bool plausible = host_ns && delay_ns > -MAX_CAPTURE_LEAD_NS && delay_ns < MAX_CAPTURE_DELAY_NS;
    return plausible ? issued_ns - delay_ns : issued_ns;
}

/* For a moment after either machine's clock is set, a server's times are off by as much. */
static int64_t steady_time(const dw_rig_member *member, int64_t time_ns) {
    int64_t now_ns = dw_clock_unix_ns();
    if (time_ns < member->last_ns - MAX_CAPTURE_DELAY_NS)
        time_ns = member->last_ns + member->period_ns;
    return time_ns > now_ns + MAX_CAPTURE_LEAD_NS ? now_ns : time_ns;
}

static void follow_period(dw_rig_member *member, double frame_rate, const dw_frame *frame) {
    int64_t time_ns = dw_rig_recorded_time(frame), period_ns = member->period_ns;
    if (!member->frames) {
        period_ns = (int64_t)(DW_NS_PER_SECOND /
                              (frame_rate >= DW_MIN_RATE ? frame_rate : DW_KINECT_FRAME_RATE));
    } else {
        double step_ns = (double)(time_ns - member->last_ns) / ((double)frame->skipped + 1);
        int64_t near_ns = (int64_t)DW_CLAMP(step_ns, 0, 2.0 * (double)period_ns);
        period_ns += (near_ns - period_ns) / PERIOD_INERTIA;
    }
    member->period_ns = DW_CLAMP(period_ns, DW_NS_PER_MS / 10, 1000 * DW_NS_PER_SECOND);
    member->last_ns = time_ns;
}

void dw_rig_member_take(dw_rig_member *member, const dw_driver *driver, dw_frame *frame) {
    if (!member->pace && !member->keeps_times)
        move_to(frame, steady_time(member, live_time(driver, frame)));
    if (member->pose.known)
        frame->pose = member->pose;
    follow_period(member, driver->description.frame_rate, frame);
    member->last_arrival_ns = dw_clock_monotonic_ns();
    if (member->frames++ == 0)
        member->first_arrival_ns = member->last_arrival_ns;
}

static void prefix_frame_id(char *frame_id, const char *name) {
    size_t length = strlen(name);
    if (!*frame_id || (strncmp(frame_id, name, length) == 0 && strchr("_/", frame_id[length])))
        return;
    char prefixed[DW_CAMERA_NAME_CAPACITY + DW_FRAME_ID_CAPACITY];
    snprintf(prefixed, sizeof prefixed, "%s_%s", name, frame_id);
    memcpy(frame_id, prefixed, strnlen(prefixed, DW_FRAME_ID_CAPACITY - 1) + 1);
    frame_id[DW_FRAME_ID_CAPACITY - 1] = '\0';
}

void dw_rig_member_describe(const dw_rig_member *member, dw_description *description) {
    dw_calibration *calibration = &description->calibration;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        prefix_frame_id(calibration->frame_ids[stream], member->name);
    prefix_frame_id(calibration->device_frame_id, member->name);
    if (member->pose.known) {
        *calibration->world_frame_id = '\0';
        calibration->poses_assumed = false;
    }
}
