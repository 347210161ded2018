#include "server/server_sink.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/util.h"
#include "sink/driver.h"
#include "source/source.h"

/* A program that closes its server is not kept for ever by a recorder that has stopped reading. */
#define DRAIN_SECONDS 30

/* The most that a read gives way to the encoders. */
#define MAX_YIELD_NS (8 * DW_NS_PER_MS)

typedef struct server_sink {
    dw_sink_driver base;
    dw_server_sink_setup setup;
    dw_server *server; /* if it is the sink's own */
    dw_error outcome;
    int64_t written_ns, period_ns; /* of the last frame, and since the one before */
} server_sink;

static dw_status write_frame(dw_sink_driver *driver, const dw_sink_input *input, dw_error *error) {
    (void)error;
    server_sink *sink = (server_sink *)driver;
    dw_fanout *fanout = sink->setup.fanout;
    int64_t now_ns = dw_clock_monotonic_ns();
    sink->period_ns = now_ns - sink->written_ns;
    sink->written_ns = now_ns;
    dw_fanout_describe(fanout, input->description);
    dw_fanout_write(fanout, input->frame, input->missing);
    return DW_OK;
}

/* ---- Steering the source ---- */

static void interrupt(void *source) {
    dw_source_interrupt(source);
}

static dw_status attach(dw_sink_driver *driver, dw_source *source, dw_error *error) {
    (void)error;
    dw_server_sink_setup *setup = &((server_sink *)driver)->setup;
    if (dw_source_is_live(source) && setup->pace != DW_PACE_SLOWEST)
        setup->pace = DW_PACE_SOURCE;
    dw_fanout_set_interrupt(setup->fanout, interrupt, source);
    return DW_OK;
}

static void obey(dw_fanout *fanout, dw_source *source, const dw_demand *demand) {
    dw_error error;
    if (demand->tilt && dw_source_tilt(source, demand->tilt_degrees, &error) != DW_OK)
        dw_fanout_notify(fanout, DW_NOTICE_REMARK, error.message);
    if (demand->led && dw_source_led(source, demand->led_state, &error) != DW_OK)
        dw_fanout_notify(fanout, DW_NOTICE_REMARK, error.message);
    dw_source_request_key(source, demand->keys);
    dw_source_want_complete(source, demand->complete);
    dw_fanout_expect_skips(fanout, dw_source_may_skip(source));
}

static dw_status await(dw_sink_driver *driver, dw_source *source, int *timeout_ms,
                       dw_error *error) {
    const server_sink *sink = (server_sink *)driver;
    const dw_server_sink_setup *setup = &sink->setup;
    dw_demand demand = {0};
    *timeout_ms = DW_FOREVER; /* the fan-out interrupts the read when it needs to */
    dw_fanout_describe(setup->fanout, dw_source_describe(source));
    /* A paced source decodes or renders its next frame early, which can wait for this one. */
    if (!setup->unpaced && !dw_source_is_live(source))
        dw_fanout_await_idle(setup->fanout, DW_MIN(sink->period_ns / 4, MAX_YIELD_NS));
    while (!demand.frame) {
        bool going_on = dw_fanout_await(setup->fanout, setup->pace, &demand);
        obey(setup->fanout, source, &demand);
        if (!going_on)
            return dw_fail(error, DW_END, "the server has stopped");
    }
    /* A paced source is decoded as it goes, so that a key for one client never holds up the others
     * while the server catches up. Without a pace, only speed counts. */
    unsigned decoded = dw_source_is_live(source) ? DW_ALL_STREAMS : demand.streams;
    dw_source_want_packets(source, setup->unpaced ? ~demand.pixels : ~decoded);
    return DW_OK;
}

static void source_failed(dw_sink_driver *driver, const dw_error *reason) {
    ((server_sink *)driver)->outcome = *reason;
}

/* ---- Opening and closing ---- */

static dw_status close_sink(dw_sink_driver *driver, uint64_t missing, dw_error *error) {
    (void)error;
    server_sink *sink = (server_sink *)driver;
    dw_fanout_set_interrupt(sink->setup.fanout, NULL, NULL);
    dw_fanout_finish(sink->setup.fanout, &sink->outcome, missing);
    if (sink->server)
        dw_server_wait(sink->server);
    dw_server_destroy(sink->server);
    free(sink);
    return DW_OK;
}

static dw_status start_own_server(server_sink *sink, const dw_sink_setup *setup, dw_error *error) {
    const dw_sink_options *options = setup->options;
    dw_server_options server_options = {
        .listen = setup->name, .lan = options->lan, .drain_seconds = DRAIN_SECONDS};
    dw_fanout_options fanout_options = {.choice = options->choice, .threads = options->threads};
    DW_TRY(dw_named_options_apply(dw_server_option_table, options->named, &server_options, error));
    DW_TRY(dw_server_create(&server_options, &sink->server, error));
    DW_TRY(dw_server_add_camera(sink->server, "", &fanout_options, &sink->setup.fanout, error));
    dw_fanout_describe(sink->setup.fanout, options->camera);
    const dw_server_address *address = dw_server_address_of(sink->server);
    sink->base.link = address->link;
    sink->base.web_link = *address->web_link ? address->web_link : NULL;
    DW_TRY(dw_server_start(sink->server, error));
    dw_server_announce(sink->server, options->camera->name);
    return DW_OK;
}

static dw_status open_sink(const dw_sink_setup *setup, dw_sink_driver **driver, dw_error *error) {
    static const dw_sink_ops ops = {write_frame, close_sink, .attach = attach, .await = await,
                                    .source_failed = source_failed};
    server_sink *sink = malloc(sizeof *sink);
    if (!sink)
        return dw_fail_memory(error);
    *sink = (server_sink){.base.ops = &ops, .outcome = {DW_END, "no more frames"}};
    if (setup->extra)
        sink->setup = *(const dw_server_sink_setup *)setup->extra;
    dw_status status = setup->extra ? DW_OK : start_own_server(sink, setup, error);
    if (status == DW_OK) {
        *driver = &sink->base;
        return DW_OK;
    }
    dw_server_destroy(sink->server);
    free(sink);
    return status;
}

const dw_sink_type dw_server_sink = {
    .name = "server", .open = open_sink, .options = dw_server_option_table};
