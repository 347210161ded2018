#include "server/fanout/roster.h"

#include <stdlib.h>

#include "common/base/error.h"
#include "common/image/image.h"
#include "proto/stream_messages.h"

/* A client gets a lane of its own after this many heavy keys, and gives it back when it
 * has kept up for this many frames. */
#define HEAVY_KEYS 3
#define STEADY_FRAMES 300

static void leave_lanes(dw_subscriber *subscriber) {
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        dw_lane_leave(subscriber->lanes[stream]);
        subscriber->lanes[stream] = NULL;
        subscriber->held[stream] = 0;
    }
}

static void move_to(dw_subscriber *subscriber, dw_stream stream, dw_lane *lane) {
    if (lane != subscriber->lanes[stream])
        subscriber->held[stream] = subscriber->heavy_keys[stream] = 0;
    dw_lane_leave(subscriber->lanes[stream]);
    subscriber->lanes[stream] = lane;
}

static dw_status join(dw_roster *roster, const dw_subscriber *subscriber, dw_stream stream,
                      const dw_pipeline *pipeline, dw_lane **lane, dw_error *error) {
    dw_hub_unlock(roster->hub);
    dw_status status =
        dw_lanes_join(&roster->lanes, stream, pipeline, subscriber->lanes[stream], lane, error);
    dw_hub_lock(roster->hub);
    return status;
}

/* All or nothing. */
static dw_status change_lanes(dw_roster *roster, dw_subscriber *subscriber,
                              const dw_subscription *wanted, dw_error *error) {
    unsigned streams = wanted->streams & dw_description_streams(&roster->hub->status.description);
    if (!streams)
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "the server's source has no %s; ask for the other stream",
                       dw_stream_word(dw_first_stream(wanted->streams)));
    dw_lane *lanes[DW_STREAM_COUNT] = {0};
    dw_status status = DW_OK;
    for (dw_stream stream = 0; status == DW_OK && stream < DW_STREAM_COUNT; stream++)
        if (streams & DW_STREAM_BIT(stream))
            status =
                join(roster, subscriber, stream, &wanted->pipelines[stream], &lanes[stream], error);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        if (status == DW_OK)
            move_to(subscriber, stream, lanes[stream]);
        else
            dw_lane_leave(lanes[stream]);
    }
    return status;
}

static void describe(dw_hub *hub, dw_subscriber *subscriber) {
    dw_description description = hub->status.description;
    description.frame_count = 0;
    description.duration_ns = 0;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        const dw_lane *lane = subscriber->lanes[stream];
        description.streams[stream] =
            lane ? *dw_encoder_output(lane->encoder) : (dw_stream_info){0};
    }
    dw_small_message message;
    dw_description_write(&description, &message);
    dw_hub_post_small(hub, subscriber, &message);
}

static void grant(dw_roster *roster, dw_subscriber *subscriber) {
    dw_hub *hub = roster->hub;
    dw_subscription wanted = subscriber->wanted;
    bool newcomer = !subscriber->granted.streams;
    subscriber->changed = false;

    dw_error error;
    if (change_lanes(roster, subscriber, &wanted, &error) == DW_OK) {
        subscriber->granted = wanted;
        describe(hub, subscriber);
        if (newcomer && !hub->status.streaming)
            dw_hub_post_notice(hub, subscriber, hub->absence.code, hub->absence.text);
    } else if (subscriber->lanes[DW_DEPTH] || subscriber->lanes[DW_COLOR]) {
        if (!subscriber->changed)
            subscriber->wanted = subscriber->granted;
        dw_hub_post_notice(hub, subscriber, DW_NOTICE_REMARK, error.message);
    } else {
        dw_hub_close(hub, subscriber, &error);
    }
}

static bool deserves_own_lane(const dw_subscriber *subscriber, const dw_lane *lane) {
    if (lane->own || lane->members == 1 || !subscriber->skipping || !subscriber->held[lane->stream])
        return false;
    return !dw_encoder_can_rekey(lane->encoder) ||
           subscriber->heavy_keys[lane->stream] >= HEAVY_KEYS;
}

static bool should_give_back(const dw_subscriber *subscriber, const dw_lane *lane) {
    return lane->own && (subscriber->steady_frames >= STEADY_FRAMES ||
                         (lane->leader && lane->leader->members == 1));
}

/* In a lane of its own, one who skips goes on with deltas. That spares the others a key where the
 * codec cannot rekey, and elsewhere spares a slow link a key in every frame. */
static void separate_or_reunite(dw_roster *roster, dw_subscriber *subscriber, dw_stream stream) {
    dw_lane *lane = subscriber->lanes[stream], *other = NULL;
    if (lane && deserves_own_lane(subscriber, lane)) {
        dw_hub_unlock(roster->hub);
        other = dw_lanes_branch(&roster->lanes, lane);
        dw_hub_lock(roster->hub);
    } else if (lane && should_give_back(subscriber, lane)) {
        join(roster, subscriber, stream, &subscriber->granted.pipelines[stream], &other, NULL);
    }
    if (other)
        move_to(subscriber, stream, other);
}

static void follow_source(dw_roster *roster) {
    const dw_description *description = dw_source_describe(roster->lanes.source);
    if (!dw_description_update(description, &roster->described))
        return;
    roster->hub->status.description = *description;
    dw_roster_clear(roster);
    for (dw_subscriber *each = roster->hub->subscribers; each; each = each->next)
        each->changed = true;
}

static void free_leavers(dw_hub *hub) {
    for (dw_subscriber **link = &hub->subscribers, *subscriber; (subscriber = *link);) {
        if (subscriber->left || subscriber->closed)
            leave_lanes(subscriber);
        if (subscriber->left) {
            *link = subscriber->next;
            free(subscriber);
        } else {
            link = &subscriber->next;
        }
    }
}

void dw_roster_update(dw_roster *roster) {
    dw_hub *hub = roster->hub;
    free_leavers(hub);
    follow_source(roster);
    /* The loop only appends to the list, so it may be walked across a gap in the lock. */
    for (dw_subscriber *subscriber = hub->subscribers; subscriber; subscriber = subscriber->next) {
        if (subscriber->changed && !subscriber->closed)
            grant(roster, subscriber);
        for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
            separate_or_reunite(roster, subscriber, stream);
    }
    hub->status.pipelines = dw_lanes_count(&roster->lanes);
}

void dw_roster_clear(dw_roster *roster) {
    for (dw_subscriber *each = roster->hub->subscribers; each; each = each->next)
        leave_lanes(each);
}
