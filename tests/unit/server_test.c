/* A server and library clients in one process, over real sockets. The camera takes a picture only
 * when the test says so, so that nothing depends on how fast the machine is. */
#include <criterion/criterion.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/thread.h"
#include "server/fanout/flow.h"
#include "server/fanout/worker.h"
#include "server/server_sink.h"
#include "sink/transfer.h"
#include "source/source.h"
#include "tests/unit/test_camera.h"

#define PATIENCE_MS 30000
#define TOKEN "a token for tests"

/* ---- The camera ---- */

static struct {
    dw_driver driver;
    const dw_source_options *options;
    dw_pool *pool;
    sem_t triggered, served;
    uint64_t sequence;
    atomic_bool free_running, unplugged, ended;
    bool seen_unplugged;
    _Atomic double tilt;
    atomic_int led;
} camera;

static void notice_plug(void) {
    if (camera.seen_unplugged == camera.unplugged)
        return;
    camera.seen_unplugged = !camera.seen_unplugged;
    dw_notify(camera.options, camera.seen_unplugged ? DW_NOTICE_NO_CAMERA : DW_NOTICE_STREAMING,
              "the plug has moved");
}

static dw_status read_camera(dw_driver *driver, dw_frame *frame, int timeout_ms, dw_error *error) {
    (void)driver, (void)timeout_ms, (void)error;
    notice_plug();
    if (sem_trywait(&camera.triggered) != 0) {
        dw_clock_sleep_until(dw_clock_monotonic_ns() + DW_NS_PER_MS / 5);
        if (!camera.free_running)
            return camera.ended ? DW_END : DW_TIMEOUT;
    }
    *frame = test_camera_frame(camera.pool, camera.sequence++);
    return DW_OK;
}

static dw_status tilt_camera(dw_driver *driver, double degrees, dw_error *error) {
    (void)driver, (void)error;
    camera.tilt = degrees;
    return DW_OK;
}

static dw_status light_camera(dw_driver *driver, dw_led led, dw_error *error) {
    (void)driver, (void)error;
    camera.led = led;
    return DW_OK;
}

static void close_camera(dw_driver *driver) {
    (void)driver;
    dw_pool_destroy(camera.pool);
}

static dw_status open_camera(const dw_driver_setup *setup, dw_driver **driver, dw_error *error) {
    (void)error;
    static const dw_driver_ops ops = {read_camera, close_camera, .tilt = tilt_camera,
                                      .led = light_camera};
    camera.driver = (dw_driver){.ops = &ops, .live = true, .description = test_camera};
    camera.options = setup->options;
    camera.pool = dw_pool_create();
    *driver = &camera.driver;
    return DW_OK;
}

/* ---- The server and its clients ---- */

static dw_server *server;
static dw_fanout *fanout, *second_fanout;
static pthread_t player;

static bool on_read(void *user, const dw_frame *frame) {
    (void)user;
    if (frame)
        sem_post(&camera.served);
    return true;
}

static void on_notice(void *user, dw_notice notice, const char *message) {
    (void)user;
    dw_fanout_notify(fanout, notice, message);
}

static void *play(void *argument) {
    dw_transfer *transfer = argument;
    dw_transfer_run(transfer, NULL);
    dw_sink_close(transfer->sink, NULL);
    dw_source_close(transfer->source);
    return NULL;
}

static void start_server(void) {
    static dw_transfer transfer = {.on_read = on_read};
    dw_server_options options = {.listen = "127.0.0.1:0", .token = TOKEN};
    dw_fanout_options plain = {0};
    sem_init(&camera.triggered, 0, 0);
    sem_init(&camera.served, 0, 0);
    cr_assert_eq(dw_server_create(&options, &server, NULL), DW_OK);
    cr_assert_eq(dw_server_add_camera(server, "left", &plain, &fanout, NULL), DW_OK);
    cr_assert_eq(dw_server_add_camera(server, "right", &plain, &second_fanout, NULL), DW_OK);
    cr_assert_eq(dw_source_open_with(open_camera, "camera",
                                     &(dw_source_options){.on_notice = on_notice}, &transfer.source,
                                     NULL),
                 DW_OK);
    cr_assert_eq(dw_sink_open_with(&(dw_server_sink_setup){fanout}, "",
                                   &(dw_sink_options){.format = "server"}, &transfer.sink, NULL),
                 DW_OK);
    cr_assert_eq(dw_server_start(server, NULL), DW_OK);
    cr_assert_eq(dw_thread_start(&player, "player", play, &transfer, NULL), DW_OK);
}

static void stop_server(void) {
    dw_server_stop(server);
    pthread_join(player, NULL);
    dw_server_destroy(server);
}

TestSuite(server, .init = start_server, .fini = stop_server);

static void shoot(unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        sem_post(&camera.triggered);
        sem_wait(&camera.served);
    }
}

static dw_status try_to_connect(dw_source_options options, dw_source **client, dw_error *error) {
    options.token = TOKEN;
    options.threads = 1;
    options.no_reconnect = true;
    return dw_source_open(dw_server_address_of(server)->link, &options, client, error);
}

static dw_source *connect_client(dw_source_options options) {
    dw_source *client;
    dw_error error;
    cr_assert_eq(try_to_connect(options, &client, &error), DW_OK, "%s", error.message);
    return client;
}

/* The next frame's numbers, once its pixels are checked. */
static dw_frame next_frame(dw_source *client) {
    dw_frame frame;
    dw_error error;
    cr_assert_eq(dw_source_read(client, &frame, PATIENCE_MS, &error), DW_OK, "%s", error.message);
    cr_assert(test_camera_made(&frame, dw_source_describe(client)));
    dw_frame numbers = {frame.sequence, frame.skipped};
    dw_frame_release(&frame);
    return numbers;
}

static void count_notice(void *user, dw_notice notice, const char *message) {
    (void)message;
    ((unsigned *)user)[notice]++;
}

/* Reads on, with a limit, until the condition holds. */
#define READ_UNTIL(client, condition)                                                              \
    for (int tries = 0; !(condition); tries++) {                                                   \
        dw_frame frame_;                                                                           \
        cr_assert_lt(tries, PATIENCE_MS / 2, #condition);                                          \
        dw_status status_ = dw_source_read(client, &frame_, 2, NULL);                              \
        cr_assert(status_ == DW_TIMEOUT ||                                                         \
                  (status_ == DW_OK && test_camera_made(&frame_, dw_source_describe(client))));    \
        dw_frame_release(&frame_);                                                                 \
    }

/* ---- The tests ---- */

/* It settles for an old frame only after it has waited for a new one in vain. */
Test(server, a_reader_that_paused_gets_the_newest_frame) {
    const int64_t grace_ns = 250 * DW_NS_PER_MS;
    dw_source *client = connect_client((dw_source_options){0});
    camera.free_running = true;
    for (int i = 0; i < 20; i++)
        next_frame(client);
    int taken_in_the_pause;
    dw_clock_sleep_until(dw_clock_monotonic_ns() + 200 * DW_NS_PER_MS);
    sem_getvalue(&camera.served, &taken_in_the_pause);
    dw_clock_sleep_until(dw_clock_monotonic_ns() + 200 * DW_NS_PER_MS);
    int64_t asked_ns = dw_clock_monotonic_ns();
    dw_frame frame = next_frame(client);
    cr_expect(frame.sequence >= (uint64_t)taken_in_the_pause ||
              dw_clock_monotonic_ns() - asked_ns >= grace_ns);
    dw_source_close(client);
}

Test(server, a_reader_that_polls_seldom_still_gets_frames) {
    dw_source *client = connect_client((dw_source_options){0});
    camera.free_running = true;
    for (int tries = 0, frames = 0; frames < 3; tries++) {
        dw_frame frame;
        cr_assert_lt(tries, 200);
        frames += dw_source_read(client, &frame, 0, NULL) == DW_OK;
        dw_frame_release(&frame);
        dw_clock_sleep_until(dw_clock_monotonic_ns() + 80 * DW_NS_PER_MS);
    }
    dw_source_close(client);
}

Test(server, a_complete_reader_gets_a_bounded_queue_and_is_told_of_the_gap) {
    dw_source *client = connect_client((dw_source_options){.complete = true});
    shoot(DW_QUEUE_FRAMES + 100);
    for (uint64_t sequence = 0; sequence < DW_QUEUE_FRAMES; sequence++)
        cr_assert_eq(next_frame(client).sequence, sequence);
    camera.free_running = true;
    dw_frame frame = next_frame(client);
    cr_expect_geq(frame.skipped, 100);
    cr_expect_eq(frame.sequence, DW_QUEUE_FRAMES + frame.skipped);
    dw_source_close(client);
}

Test(server, pipeline_and_streams_change_in_mid_stream) {
    dw_source *client = connect_client((dw_source_options){.complete = true});
    const dw_description *description = dw_source_describe(client);
    camera.free_running = true;
    next_frame(client);
    cr_assert_eq(dw_source_choose(client, &(dw_choice){"classic"}, NULL), DW_OK);
    READ_UNTIL(client, description->streams[DW_DEPTH].max_error == 3);
    cr_assert_eq(dw_source_select(client, DW_STREAM_BIT(DW_COLOR), NULL), DW_OK);
    READ_UNTIL(client, dw_description_streams(description) == DW_STREAM_BIT(DW_COLOR));
    next_frame(client);
    dw_source_close(client);
}

Test(server, pipelines_are_limited_and_shared) {
    dw_source *clients[DW_MAX_PIPELINES], *extra;
    unsigned notices[DW_NOTICE_REMARK + 1] = {0};
    char filter[32];
    dw_source_options options = {
        .choice.filters[DW_DEPTH] = filter, .on_notice = count_notice, .user = notices};
    for (unsigned i = 0; i < DW_MAX_PIPELINES; i++) {
        snprintf(filter, sizeof filter, "median:radius=%u", i + 1);
        clients[i] = connect_client(options);
    }
    dw_error error;
    cr_expect_eq(try_to_connect((dw_source_options){0}, &extra, &error), DW_ERROR_LIMIT);
    cr_expect_not_null(strstr(error.message, "8 different depth pipelines"), "%s", error.message);

    extra = connect_client(options);
    dw_source_choose(extra, NULL, NULL);
    READ_UNTIL(extra, notices[DW_NOTICE_REMARK] == 1);
    cr_expect_eq(dw_source_describe(extra)->streams[DW_DEPTH].max_error, DW_MAX_PIPELINES);

    dw_source_choose(clients[0], NULL, NULL); /* its own pipeline makes room */
    READ_UNTIL(clients[0], dw_source_describe(clients[0])->streams[DW_DEPTH].max_error == 0);
    dw_source_close(extra);
    for (unsigned i = 0; i < DW_MAX_PIPELINES; i++)
        dw_source_close(clients[i]);
}

Test(server, clients_are_told_of_an_absent_camera_and_stay) {
    unsigned early[DW_NOTICE_REMARK + 1] = {0}, late[DW_NOTICE_REMARK + 1] = {0};
    dw_source *first =
        connect_client((dw_source_options){.on_notice = count_notice, .user = early});
    camera.unplugged = true;
    READ_UNTIL(first, early[DW_NOTICE_NO_CAMERA] == 1);
    dw_source *second =
        connect_client((dw_source_options){.on_notice = count_notice, .user = late});
    READ_UNTIL(second, late[DW_NOTICE_NO_CAMERA] == 1);
    camera.unplugged = false;
    READ_UNTIL(first, early[DW_NOTICE_STREAMING] == 1);
    camera.free_running = true;
    next_frame(first);
    next_frame(second);
    cr_expect_eq(early[DW_NOTICE_RECONNECTING] + late[DW_NOTICE_RECONNECTING], 0);
    dw_source_close(first);
    dw_source_close(second);
}

Test(server, tilt_and_led_reach_the_camera_even_if_the_client_leaves_at_once) {
    dw_source *witness = connect_client((dw_source_options){0});
    dw_source *client = connect_client((dw_source_options){.complete = true});
    shoot(3);
    cr_expect_eq(dw_source_tilt(client, -12.5, NULL), DW_OK);
    cr_expect_eq(dw_source_led(client, DW_LED_YELLOW, NULL), DW_OK);
    dw_source_close(client);
    READ_UNTIL(witness, camera.tilt == -12.5 && camera.led == DW_LED_YELLOW);
    dw_source_close(witness);
}

Test(server, frames_that_overflow_the_queue_before_the_end_are_counted) {
    dw_source *client = connect_client((dw_source_options){.complete = true});
    shoot(DW_QUEUE_FRAMES + 100);
    camera.ended = true;
    for (uint64_t sequence = 0; sequence < DW_QUEUE_FRAMES; sequence++)
        cr_assert_eq(next_frame(client).sequence, sequence);
    dw_frame frame;
    cr_expect_eq(dw_source_read(client, &frame, PATIENCE_MS, NULL), DW_END);
    cr_expect_eq(dw_source_missing(client), 100);
    dw_source_close(client);
}

Test(server, a_link_names_one_of_several_cameras) {
    char link[DW_LINK_CAPACITY + 16];
    dw_source_options options = {.token = TOKEN, .complete = true};
    dw_source *client;
    dw_error error;
    dw_fanout_describe(second_fanout, &test_camera);
    snprintf(link, sizeof link, "%s/right", dw_server_address_of(server)->link);
    cr_assert_eq(dw_source_open(link, &options, &client, NULL), DW_OK);
    shoot(1);
    dw_frame frame = test_camera_frame(camera.pool, 77);
    dw_fanout_write(second_fanout, &frame, 0);
    dw_frame_release(&frame);
    cr_expect_eq(next_frame(client).sequence, 77);
    dw_source_close(client);

    snprintf(link, sizeof link, "%s/middle", dw_server_address_of(server)->link);
    cr_expect_eq(dw_source_open(link, &options, &client, &error), DW_ERROR_NOT_FOUND);
    cr_expect_not_null(strstr(error.message, "left, right"), "%s", error.message);
}
