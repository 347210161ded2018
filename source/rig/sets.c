/* From the cameras' queues to sets: whom to wait for, and for how long. */
#include "common/base/util.h"
#include "source/rig/matcher.h"
#include "source/rig/rig_state.h"

/* How long a live frame waits for the others of its set. */
#define FRESH_PATIENCE_NS (200 * DW_NS_PER_MS)
#define COMPLETE_PATIENCE_NS DW_NS_PER_SECOND

/* A step back by more than this is the clock's. Each camera learns of it within the second time. */
#define CLOCK_STEP_NS (500 * DW_NS_PER_MS)
#define CLOCK_SETTLING_NS (3 * DW_NS_PER_SECOND)

void dw_rig_arrival_release(dw_rig_arrival *arrival) {
    dw_frame_release(&arrival->frame);
    dw_buffer_release(arrival->description);
    arrival->description = NULL;
}

static int64_t patience_ns(const dw_rig *rig) {
    return rig->cameras->options.complete ? COMPLETE_PATIENCE_NS : FRESH_PATIENCE_NS;
}

static void set_lagging(dw_rig *rig, unsigned index, bool lagging) {
    dw_rig_input *input = &rig->inputs[index];
    dw_rig_camera *camera = &rig->cameras->cameras[index];
    input->lagging = lagging;
    if (lagging == input->reported || (lagging && camera->away))
        return;
    input->reported = lagging;
    dw_rig_camera_notify(camera, DW_NOTICE_REMARK,
                         lagging ? "its frames are late, so sets go without them"
                                 : "its frames are in time again");
}

/* Whether its set has gone without it. A camera that is only a little late is waited for again. */
static bool is_too_late(dw_rig *rig, unsigned index) {
    dw_rig_input *input = &rig->inputs[index];
    int64_t time_ns = input->head.time_ns, behind_ns = rig->last_set_ns - time_ns;
    if (time_ns < input->last_ns - CLOCK_STEP_NS) {
        rig->set_back_ns = dw_clock_monotonic_ns();
        rig->last_set_ns = behind_ns = 0;
    }
    input->last_ns = time_ns;
    if (behind_ns < patience_ns(rig) / 2)
        set_lagging(rig, index, false);
    return rig->cameras->live && behind_ns > 0;
}

static dw_match_candidate candidate_of(dw_rig *rig, unsigned index) {
    dw_rig_input *input = &rig->inputs[index];
    const dw_rig_camera *camera = &rig->cameras->cameras[index];
    bool done = camera->state == DW_CAMERA_DONE; /* read first: then the queue holds its all */
    while (!input->head.description && dw_queue_pop(input->arrivals, &input->head, 0) == DW_OK)
        if (is_too_late(rig, index))
            dw_rig_arrival_release(&input->head);
    int64_t period_ns = camera->member.period_ns ? camera->member.period_ns : DW_NS_PER_SECOND;
    if (input->head.description)
        return (dw_match_candidate){DW_MATCH_READY, input->head.time_ns, period_ns};
    if (done || input->lagging || (rig->cameras->live && camera->away))
        return (dw_match_candidate){DW_MATCH_ABSENT};
    /* Recordings are always waited for, so that their sets never depend on the threads. */
    bool foreseen = rig->cameras->live && input->last_ns;
    return (dw_match_candidate){DW_MATCH_EXPECTED, foreseen ? input->last_ns + period_ns : 0,
                                period_ns};
}

/* Frames from before a clock was set back would stay at the head of their queue until it caught up.
 */
static void drop_frames_of_old_clock(dw_rig *rig, dw_match_candidate *candidates) {
    int64_t first_ns = INT64_MAX;
    if (!rig->set_back_ns || dw_clock_monotonic_ns() - rig->set_back_ns > CLOCK_SETTLING_NS)
        return;
    for (unsigned i = 0; i < rig->cameras->count; i++)
        if (candidates[i].state == DW_MATCH_READY)
            first_ns = DW_MIN(first_ns, candidates[i].time_ns);
    for (unsigned i = 0; i < rig->cameras->count; i++) {
        while (candidates[i].state == DW_MATCH_READY &&
               candidates[i].time_ns - first_ns > CLOCK_STEP_NS) {
            dw_rig_arrival_release(&rig->inputs[i].head);
            candidates[i] = candidate_of(rig, i);
        }
    }
}

/* Gives up on the expected cameras once the set's oldest frame has waited long enough. */
static bool must_wait(dw_rig *rig, const dw_match_candidate *candidates, uint64_t members,
                      int64_t *retry_ns) {
    int64_t oldest_ns = INT64_MAX;
    uint64_t expected = 0;
    for (unsigned i = 0; i < rig->cameras->count; i++) {
        if (members >> i & 1 && candidates[i].state == DW_MATCH_READY)
            oldest_ns = DW_MIN(oldest_ns, rig->inputs[i].head.arrival_ns);
        else
            expected |= members & UINT64_C(1) << i;
    }
    if (!expected || !rig->cameras->live)
        return expected;
    /* A server takes longer over its first frame. */
    int64_t limit_ns = oldest_ns + (rig->sets_read ? patience_ns(rig) : COMPLETE_PATIENCE_NS);
    *retry_ns = DW_MIN(*retry_ns, limit_ns);
    for (unsigned i = 0; dw_clock_monotonic_ns() >= limit_ns && i < rig->cameras->count; i++)
        if (expected >> i & 1)
            set_lagging(rig, i, true);
    return true;
}

bool dw_rig_take_set(dw_rig *rig, dw_rig_arrival *set, int64_t *retry_ns) {
    dw_match_candidate candidates[DW_MAX_CAMERAS];
    unsigned count = rig->cameras->count;
    for (unsigned i = 0; i < count; i++)
        candidates[i] = candidate_of(rig, i);
    drop_frames_of_old_clock(rig, candidates);
    uint64_t members = dw_match(candidates, count, rig->last_set_ns != 0);
    if (!members || must_wait(rig, candidates, members, retry_ns))
        return false;
    rig->last_set_ns = INT64_MAX;
    for (unsigned i = 0; i < count; i++) {
        if (members >> i & 1) {
            set[i] = rig->inputs[i].head;
            rig->inputs[i].head = (dw_rig_arrival){0};
            rig->last_set_ns = DW_MIN(rig->last_set_ns, set[i].time_ns);
        }
    }
    return true;
}

bool dw_rig_is_drained(dw_rig *rig) {
    for (dw_rig_input *input = rig->inputs; input < rig->inputs + rig->cameras->count; input++)
        if (input->head.description || dw_queue_length(input->arrivals))
            return false;
    return true;
}
