#include "server/fanout/fan_out.h"

#include "common/base/clock.h"
#include "common/image/image.h"

/* The deep queues of all clients together. What two of them share counts twice. */
#define ALL_QUEUES_BYTES (2 * DW_QUEUE_BYTES)

/* How seldom a key may be forced on all of a lane: for one who joins, and for one who skipped. */
#define JOIN_KEY_INTERVAL_NS (250 * DW_NS_PER_MS)
#define SKIP_KEY_INTERVAL_NS (2 * DW_NS_PER_SECOND)

/* A client that has kept up for this long is no longer one who keeps skipping. */
#define RECOVERED_FRAMES 30

typedef struct frame_round {
    dw_hub *hub;
    dw_lanes *lanes;
    const dw_frame *frame;
    int64_t now_ns;
    bool memory_to_spare;
} frame_round;

/* ---- Who gets the frame ---- */

static size_t deep_queue_bytes(const dw_hub *hub) {
    size_t bytes = 0;
    for (const dw_subscriber *each = hub->subscribers; each; each = each->next)
        bytes += dw_flow_is_shallow(&each->flow) ? 0 : each->flow.bytes;
    return bytes;
}

static bool is_ready(const frame_round *round, const dw_subscriber *subscriber) {
    const dw_flow *flow = &subscriber->flow;
    if (dw_subscriber_is_clogged(subscriber))
        return false;
    if (!subscriber->complete)
        return dw_flow_is_fresh(flow, !subscriber->skipping, round->now_ns);
    return dw_flow_is_shallow(flow) || (dw_flow_has_room(flow) && round->memory_to_spare);
}

static bool needs_forced_key(const dw_subscriber *subscriber, dw_stream stream) {
    const dw_lane *lane = subscriber->lanes[stream];
    return (subscriber->due & DW_STREAM_BIT(stream)) && subscriber->held[stream] != lane->serial &&
           (lane->own || !dw_encoder_can_rekey(lane->encoder));
}

static bool may_force_key(const frame_round *round, const dw_subscriber *subscriber,
                          dw_stream stream) {
    const dw_lane *lane = subscriber->lanes[stream];
    bool joining = subscriber->held[stream] == 0;
    return lane->force_key || lane->members == 1 || (joining && subscriber->complete) ||
           round->now_ns - lane->last_key_ns >=
               (joining ? JOIN_KEY_INTERVAL_NS : SKIP_KEY_INTERVAL_NS);
}

static bool has_way_in(const frame_round *round, const dw_subscriber *subscriber) {
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (needs_forced_key(subscriber, stream) && !may_force_key(round, subscriber, stream))
            return false;
    return true;
}

static void book_lanes(const frame_round *round, const dw_subscriber *subscriber) {
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        dw_lane *lane = subscriber->lanes[stream];
        if (!(subscriber->due & DW_STREAM_BIT(stream)))
            continue;
        lane->wanted = true;
        if (lane->leader)
            lane->leader->wanted = true;
        if (needs_forced_key(subscriber, stream)) {
            lane->force_key = true;
            lane->last_key_ns = round->now_ns;
        }
    }
}

static void admit(const frame_round *round, dw_subscriber *subscriber) {
    subscriber->due = 0;
    if (!dw_subscriber_is_active(subscriber))
        return;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        if (subscriber->lanes[stream] && dw_image_is_there(&round->frame->images[stream]))
            subscriber->due |= DW_STREAM_BIT(stream);
        if (subscriber->wants_key)
            subscriber->held[stream] = 0;
    }
    subscriber->wants_key = false;
    if (!subscriber->due)
        return;

    subscriber->skipping = !is_ready(round, subscriber) || !has_way_in(round, subscriber);
    if (subscriber->skipping) {
        subscriber->due = subscriber->steady_frames = 0;
        round->hub->status.frames_skipped++;
        return;
    }
    subscriber->steady_frames++;
    round->hub->status.frames_sent++;
    book_lanes(round, subscriber);
    if (dw_flow_probe(&subscriber->flow, round->now_ns)) {
        dw_small_message probe;
        dw_message_write(DW_MESSAGE_PROBE, dw_number_layout, &round->now_ns, &probe);
        dw_hub_post_small(round->hub, subscriber, &probe);
    }
}

/* ---- Encoding and posting ---- */

static size_t delta_bytes(const dw_subscriber *subscriber) {
    size_t bytes = 0;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        bytes += subscriber->lanes[stream] ? subscriber->lanes[stream]->message.size : 0;
    return bytes;
}

static void count_heavy_keys(dw_subscriber *subscriber, const dw_lane *lane,
                             const dw_outgoing *message) {
    if (subscriber->steady_frames >= RECOVERED_FRAMES)
        subscriber->heavy_keys[lane->stream] = 0;
    else if (message->size > lane->message.size * 5 / 4)
        subscriber->heavy_keys[lane->stream]++;
}

/* Posts what is ready for the client, depth before colour, and asks for the keys that it lacks. */
static void deliver(const frame_round *round, dw_subscriber *subscriber, int64_t now_ns) {
    bool in_turn = true;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        if (!(subscriber->due & DW_STREAM_BIT(stream)))
            continue;
        dw_lane *lane = subscriber->lanes[stream];
        bool follows = lane->follows == 0 || lane->follows == subscriber->held[stream];
        const dw_outgoing *message = follows ? &lane->message : &lane->key;
        lane->key_wanted |= lane->message.buffer && !follows;
        in_turn &= message->buffer != NULL;
        if (!in_turn)
            continue;
        dw_subscriber_post(subscriber, message);
        dw_flow_send(&subscriber->flow, round->frame->sequence, message->size, now_ns);
        subscriber->held[stream] = lane->serial;
        count_heavy_keys(subscriber, lane, message);
        subscriber->due &= ~DW_STREAM_BIT(stream);
        if (!subscriber->due)
            dw_flow_end_frame(&subscriber->flow, delta_bytes(subscriber));
    }
}

static void run_lane(const frame_round *round, dw_lane *lane, bool rekey) {
    dw_hub *hub = round->hub;
    dw_error error;
    dw_hub_unlock(hub);
    uv_async_send(hub->wake_loop); /* what was posted before leaves while this is encoded */
    dw_status status =
        (rekey ? dw_lane_rekey : dw_lane_encode)(round->lanes, lane, round->frame, &error);
    int64_t now_ns = dw_clock_monotonic_ns();
    dw_hub_lock(hub);

    ++*(rekey ? &hub->status.keys_made : &hub->status.images_encoded);
    for (dw_subscriber *subscriber = hub->subscribers; subscriber; subscriber = subscriber->next) {
        if (subscriber->lanes[lane->stream] != lane)
            continue;
        if (status == DW_OK)
            deliver(round, subscriber, now_ns);
        else
            dw_hub_close(hub, subscriber, &error);
    }
}

/* Those who keep up are served first, so that stragglers do not delay them. */
enum { SHARED_LANES, KEYS, OWN_LANES, CLEAN_UP };

static void run_pass(const frame_round *round, dw_lane *lane, int pass) {
    if (pass == CLEAN_UP)
        dw_lane_end_frame(lane);
    else if (pass == KEYS ? lane->key_wanted : lane->wanted && lane->own == (pass == OWN_LANES))
        run_lane(round, lane, pass == KEYS);
}

void dw_fan_out(dw_roster *roster, const dw_frame *frame) {
    dw_hub *hub = roster->hub;
    frame_round round = {hub, &roster->lanes, frame, dw_clock_monotonic_ns(),
                         deep_queue_bytes(hub) < ALL_QUEUES_BYTES};
    for (dw_subscriber *subscriber = hub->subscribers; subscriber; subscriber = subscriber->next)
        admit(&round, subscriber);
    for (int pass = SHARED_LANES; pass <= CLEAN_UP; pass++)
        for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
            for (unsigned i = 0; i < DW_LANES_PER_STREAM; i++)
                run_pass(&round, &roster->lanes.slots[stream][i], pass);
}
