#include "server/fanout/producer.h"

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/thread.h"
#include "server/fanout/fan_out.h"
#include "source/source.h"

/* The longest that a newcomer, a tilt or a stop waits for a read. While frames flow it is well
 * within their period, or a newcomer would be let in just as one left, and wait for the next. */
#define FLOWING_SLICE_MS 5
#define IDLE_SLICE_MS 50

/* With an unpaced source, one frame is on its way while the one before is decoded. */
#define UNPACED_FRAMES 2

typedef struct head_count {
    unsigned present;   /* clients, whether or not they have asked for frames yet */
    unsigned active;    /* those who have */
    unsigned with_room; /* of the active */
    unsigned hungry;    /* of the active: those who would take a frame at once */
    bool unsettled;     /* the roster has work to do */
} head_count;

static head_count take_census(const dw_hub *hub) {
    head_count census = {0};
    int64_t now_ns = dw_clock_monotonic_ns();
    for (const dw_subscriber *each = hub->subscribers; each; each = each->next) {
        census.present += !each->left && !each->closed;
        census.unsettled |= each->left || (each->changed && !each->closed);
        if (!each->started || !dw_subscriber_is_active(each))
            continue;
        const dw_flow *flow = &each->flow;
        census.active++;
        census.with_room += dw_flow_is_shallow(flow);
        census.hungry += each->complete
                             ? dw_flow_is_shallow(flow)
                             : flow->count < UNPACED_FRAMES && dw_flow_is_fresh(flow, true, now_ns);
    }
    return census;
}

static bool should_read(const dw_producer *producer, const head_count *census) {
    const dw_server_options *options = producer->options;
    if (options->once)
        return census->active && census->with_room == census->active;
    if (dw_source_is_live(producer->roster.lanes.source))
        return true;
    if (!census->active)
        return options->always_play;
    return !options->unpaced || census->hungry;
}

static void move_motor(dw_producer *producer) {
    dw_hub *hub = producer->roster.hub;
    dw_source *source = producer->roster.lanes.source;
    bool tilting = hub->tilt_wanted;
    double tilt = hub->tilt;
    dw_led led = hub->led;
    *(tilting ? &hub->tilt_wanted : &hub->led_wanted) = false;

    dw_error error;
    dw_hub_unlock(hub);
    dw_status status =
        tilting ? dw_source_tilt(source, tilt, &error) : dw_source_led(source, led, &error);
    dw_hub_lock(hub);
    if (status != DW_OK)
        dw_hub_broadcast(hub, DW_NOTICE_REMARK, error.message);
}

static bool motor_is_wanted(const dw_hub *hub) {
    return hub->tilt_wanted || hub->led_wanted;
}

/* Looks after the clients until a frame is called for. */
static dw_status await_demand(dw_producer *producer, dw_error *error) {
    dw_hub *hub = producer->roster.hub;
    for (;;) {
        if (motor_is_wanted(hub))
            move_motor(producer);
        dw_roster_update(&producer->roster);
        head_count census = take_census(hub);
        bool deserted = producer->options->once && hub->has_had_readers && !census.present;
        if (hub->stopping || deserted)
            return dw_fail(error, DW_END, "the server has stopped");
        if (should_read(producer, &census))
            return DW_OK;
        if (!census.unsettled && !motor_is_wanted(hub))
            pthread_cond_wait(&hub->attention, &hub->lock);
    }
}

/* A paced recording is decoded as it goes, so that a key for one client never holds up the others
 * while the server catches up. Without a pace, only speed counts. */
static unsigned streams_to_defer(const dw_producer *producer) {
    return producer->options->unpaced ? DW_ALL_STREAMS
                                      : dw_lanes_idle_streams(&producer->roster.lanes);
}

/* Starts and ends with the lock held. */
static dw_status play_frame(dw_producer *producer, dw_error *error) {
    const dw_server_options *options = producer->options;
    dw_hub *hub = producer->roster.hub;
    dw_source *source = producer->roster.lanes.source;
    int slice_ms = hub->status.streaming ? FLOWING_SLICE_MS : IDLE_SLICE_MS;
    dw_frame frame;

    dw_hub_unlock(hub);
    dw_source_defer(source, streams_to_defer(producer));
    dw_status status = dw_source_read(source, &frame, slice_ms, error);
    dw_hub_lock(hub);
    dw_roster_update(&producer->roster);
    if (status != DW_OK)
        return status == DW_TIMEOUT ? DW_OK : status;
    hub->status.frames_read++;
    dw_fan_out(&producer->roster, &frame);

    dw_hub_unlock(hub);
    uv_async_send(hub->wake_loop);
    if (options->on_frame)
        options->on_frame(options->user, source, &frame);
    dw_frame_release(&frame);
    dw_hub_lock(hub);
    return DW_OK;
}

static void *produce(void *argument) {
    dw_producer *producer = argument;
    dw_hub *hub = producer->roster.hub;
    dw_error outcome;
    dw_hub_lock(hub);
    while (await_demand(producer, &outcome) == DW_OK && play_frame(producer, &outcome) == DW_OK)
        continue;

    dw_roster_clear(&producer->roster);
    hub->finished = true;
    hub->outcome = outcome;
    /* A server that is stopped just hangs up, so that its clients wait for it to come back. */
    for (dw_subscriber *each = hub->subscribers; each && !hub->stopping; each = each->next)
        dw_hub_close(hub, each, &outcome);
    uv_async_send(hub->wake_loop);
    dw_hub_unlock(hub);
    return NULL;
}

dw_status dw_producer_start(dw_producer *producer, dw_hub *hub, dw_source *source,
                            const dw_server_options *options, dw_error *error) {
    *producer = (dw_producer){.options = options, .roster = {.hub = hub, .lanes.source = source}};
    dw_hub_lock(hub);
    dw_roster_update(&producer->roster);
    dw_hub_unlock(hub);
    return dw_thread_start(&producer->thread, "dw-producer", produce, producer, error);
}
