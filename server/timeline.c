#include "server/timeline.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "common/base/error.h"
#include "common/base/thread.h"
#include "source/source.h"

struct dw_timeline {
    LIST_ENTRY(dw_timeline) link;
    const dw_replay *replay;
    bool complete, closed;
    dw_fanout *fanout;
    pthread_t thread;
    atomic_bool exited;

    /* Its thread's. */
    dw_source *source;
    dw_play play;    /* the last that was obeyed */
    bool steered;    /* some PLAY has come, so the end may be left again */
    bool owes_frame; /* to a seek */
};

/* ---- The timeline's thread ---- */

static void pass_notice(void *fanout, dw_notice notice, const char *message) {
    dw_fanout_notify(fanout, notice, message);
}

static void interrupt(void *source) {
    dw_source_interrupt(source);
}

static dw_pace pace_of(const dw_timeline *timeline) {
    if (timeline->owes_frame)
        return DW_PACE_QUICKEST;
    if (timeline->play.paused)
        return DW_PACE_PAUSED;
    bool unpaced = timeline->complete || timeline->replay->source.rate == DW_RATE_MAX;
    return unpaced ? DW_PACE_QUICKEST : DW_PACE_WATCHED;
}

static void obey(dw_timeline *timeline, const dw_play *play) {
    dw_error error;
    if (play->seeks != timeline->play.seeks) {
        timeline->owes_frame = dw_source_seek(timeline->source, play->index, &error) == DW_OK;
        if (!timeline->owes_frame)
            dw_fanout_notify(timeline->fanout, DW_NOTICE_REMARK, error.message);
    }
    timeline->play = *play;
    timeline->steered = true;
}

static dw_status send_frame(dw_timeline *timeline, dw_error *error) {
    dw_source *source = timeline->source;
    dw_frame frame;
    DW_TRY(dw_source_read(source, &frame, DW_FOREVER, error));
    const dw_description *description = dw_source_describe(source);
    dw_position position = {timeline->play.seeks, dw_source_tell(source) - 1,
                            description->frame_count};
    dw_fanout_describe(timeline->fanout, description);
    dw_fanout_locate(timeline->fanout, &position);
    dw_fanout_write(timeline->fanout, &frame, frame.skipped);
    dw_frame_release(&frame);
    timeline->owes_frame = false;
    return DW_OK;
}

/* Whoever steers may go back from the end, and on from a damaged frame. */
static dw_status advance(dw_timeline *timeline, dw_error *error) {
    dw_status status = send_frame(timeline, error);
    if (status == DW_OK || status == DW_INTERRUPTED)
        return DW_OK;
    bool damaged = status == DW_ERROR_DATA && timeline->owes_frame;
    if (!timeline->steered || !(status == DW_END || damaged))
        return status;
    timeline->owes_frame = false;
    timeline->play.paused |= !damaged;
    dw_fanout_notify(timeline->fanout, damaged ? DW_NOTICE_DAMAGE : DW_NOTICE_AT_END,
                     error->message);
    return DW_OK;
}

static dw_status play(dw_timeline *timeline, dw_error *error) {
    dw_source_options options = timeline->replay->source;
    options.on_notice = pass_notice;
    options.user = timeline->fanout;
    options.rate = timeline->complete ? DW_RATE_MAX : options.rate;
    DW_TRY(dw_source_open(timeline->replay->name, &options, &timeline->source, error));
    dw_fanout_set_interrupt(timeline->fanout, interrupt, timeline->source);
    dw_fanout_describe(timeline->fanout, dw_source_describe(timeline->source));

    for (dw_demand demand; dw_fanout_await(timeline->fanout, pace_of(timeline), &demand);) {
        dw_source_want_packets(timeline->source, ~demand.pixels);
        if (demand.steer)
            obey(timeline, &demand.play);
        else if (demand.frame)
            DW_TRY(advance(timeline, error));
    }
    return DW_OK;
}

static void *run(void *argument) {
    dw_timeline *timeline = argument;
    dw_error outcome;
    if (play(timeline, &outcome) != DW_OK)
        dw_fanout_finish(timeline->fanout, &outcome, 0);
    dw_fanout_set_interrupt(timeline->fanout, NULL, NULL);
    dw_source_close(timeline->source);
    atomic_store(&timeline->exited, true);
    timeline->replay->fanout.wake_loop(timeline->replay->fanout.user);
    return NULL;
}

/* ---- The loop ---- */

dw_status dw_timeline_open(dw_timelines *timelines, const dw_replay *replay, bool complete,
                           dw_timeline **timeline, dw_error *error) {
    dw_timeline *made = malloc(sizeof *made);
    if (!made)
        return dw_fail_memory(error);
    *made = (dw_timeline){.replay = replay, .complete = complete};
    dw_fanout_options options = replay->fanout;
    options.has_timeline = true;
    dw_status status = dw_fanout_create(&options, &made->fanout, error);
    if (status == DW_OK)
        status = dw_thread_start(&made->thread, "dw-timeline", run, made, error);
    if (status != DW_OK) {
        dw_fanout_destroy(made->fanout);
        free(made);
        return status;
    }
    LIST_INSERT_HEAD(timelines, made, link);
    *timeline = made;
    return DW_OK;
}

dw_fanout *dw_timeline_fanout(const dw_timeline *timeline) {
    return timeline->fanout;
}

void dw_timeline_close(dw_timeline *timeline) {
    if (!timeline)
        return;
    timeline->closed = true;
    dw_fanout_stop(timeline->fanout);
}

static void destroy(dw_timeline *timeline) {
    pthread_join(timeline->thread, NULL);
    LIST_REMOVE(timeline, link);
    dw_fanout_destroy(timeline->fanout);
    free(timeline);
}

void dw_timelines_poll(dw_timelines *timelines) {
    for (dw_timeline *each = LIST_FIRST(timelines), *next; each; each = next) {
        dw_fanout_poll(each->fanout);
        next = LIST_NEXT(each, link);
        if (each->closed && atomic_load(&each->exited))
            destroy(each);
    }
}

void dw_timelines_destroy(dw_timelines *timelines) {
    for (dw_timeline *each = LIST_FIRST(timelines), *next; each; each = next) {
        next = LIST_NEXT(each, link);
        destroy(each);
    }
}
