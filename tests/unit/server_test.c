/* A server and library clients in one process, over real sockets. The camera takes a picture only
 * when the test says so, so that nothing depends on how fast the machine is. */
#include <criterion/criterion.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/util.h"
#include "common/image/image.h"
#include "server/fanout/flow.h"
#include "server/fanout/lane.h"
#include "server/server.h"
#include "source/source.h"

#define SIDE 32
#define PATIENCE_MS 30000
#define TOKEN "a token for tests"

/* ---- The camera ---- */

static struct {
    dw_driver driver;
    const dw_source_options *options;
    dw_pool *pool;
    sem_t triggered, served;
    uint64_t sequence;
    atomic_bool free_running, unplugged;
    bool seen_unplugged;
    _Atomic double tilt;
    atomic_int led;
} camera;

/* A slope that creeps, so that a dead band holds values, with a wandering hole. */
static uint16_t depth_at(uint64_t sequence, unsigned pixel) {
    return pixel == sequence % (SIDE * SIDE) ? DW_DISPARITY_HOLE
                                             : 500 + (sequence * (pixel % 5) / 3 + pixel) % 200;
}

static void notice_plug(void) {
    if (camera.seen_unplugged == camera.unplugged)
        return;
    camera.seen_unplugged = !camera.seen_unplugged;
    dw_notify(camera.options, camera.seen_unplugged ? DW_NOTICE_NO_CAMERA : DW_NOTICE_STREAMING,
              "the plug has moved");
}

static dw_status read_camera(dw_driver *driver, dw_frame *frame, int timeout_ms, dw_error *error) {
    (void)timeout_ms, (void)error;
    notice_plug();
    if (sem_trywait(&camera.triggered) != 0) {
        dw_clock_sleep_until(dw_clock_monotonic_ns() + DW_NS_PER_MS / 5);
        if (!camera.free_running)
            return DW_TIMEOUT;
    }
    const dw_stream_info *streams = driver->description.streams;
    uint16_t *depth = dw_image_take(&frame->images[DW_DEPTH], camera.pool, &streams[0].format);
    uint8_t *color = dw_image_take(&frame->images[DW_COLOR], camera.pool, &streams[1].format);
    frame->sequence = camera.sequence++;
    frame->issued_time_ns = dw_clock_unix_ns();
    frame->images[DW_DEPTH].device_time_ns = (int64_t)frame->sequence * DW_NS_PER_SECOND / 30;
    for (unsigned pixel = 0; pixel < SIDE * SIDE; pixel++)
        depth[pixel] = depth_at(frame->sequence, pixel);
    memset(color, (uint8_t)frame->sequence, 3 * SIDE * SIDE);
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
    camera.driver = (dw_driver){
        .ops = &ops,
        .live = true,
        .description = {.streams = {{{DW_PIXEL_DISPARITY, SIDE, SIDE, .hole = DW_DISPARITY_HOLE}},
                                    {{DW_PIXEL_RGB, SIDE, SIDE}}},
                        .frame_rate = 30,
                        .has_motor = true}};
    camera.options = setup->options;
    camera.pool = dw_pool_create();
    *driver = &camera.driver;
    return DW_OK;
}

/* ---- The server and its clients ---- */

static dw_server *server;
static dw_source *served;

static void on_served(void *user, dw_source *source, const dw_frame *frame) {
    (void)user, (void)source, (void)frame;
    sem_post(&camera.served);
}

static void start_server(void) {
    dw_server_options options = {.listen = "127.0.0.1:0", .token = TOKEN, .on_frame = on_served};
    sem_init(&camera.triggered, 0, 0);
    sem_init(&camera.served, 0, 0);
    cr_assert_eq(dw_server_create(&options, &server, NULL), DW_OK);
    dw_source_options source_options = {.on_notice = dw_server_notice, .user = server};
    cr_assert_eq(dw_source_open_with(open_camera, NULL, "camera", &source_options, &served, NULL),
                 DW_OK);
    cr_assert_eq(dw_server_start(server, served, NULL), DW_OK);
}

static void stop_server(void) {
    dw_server_stop(server);
    cr_expect_eq(dw_server_wait(server, NULL), DW_OK);
    dw_source_close(served);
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

static bool is_right(const dw_frame *frame, const dw_description *description) {
    const uint16_t *depth = frame->images[DW_DEPTH].pixels;
    const uint8_t *color = frame->images[DW_COLOR].pixels;
    for (unsigned pixel = 0; depth && pixel < SIDE * SIDE; pixel++)
        if (abs(depth[pixel] - depth_at(frame->sequence, pixel)) >
            description->streams[DW_DEPTH].max_error)
            return false;
    int32_t color_error = description->streams[DW_COLOR].max_error;
    return dw_frame_streams(frame) == dw_description_streams(description) &&
           (!color || color_error == DW_LOSSY ||
            abs(color[0] - (uint8_t)frame->sequence) <= color_error);
}

/* The next frame's numbers, once its pixels are checked. */
static dw_frame next_frame(dw_source *client) {
    dw_frame frame;
    dw_error error;
    cr_assert_eq(dw_source_read(client, &frame, PATIENCE_MS, &error), DW_OK, "%s", error.message);
    cr_assert(is_right(&frame, dw_source_describe(client)));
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
                  (status_ == DW_OK && is_right(&frame_, dw_source_describe(client))));            \
        dw_frame_release(&frame_);                                                                 \
    }

/* ---- The tests ---- */

/* A reader settles for an old frame if no new one comes soon, as may happen on a loaded machine. */
Test(server, a_reader_that_paused_gets_the_newest_frame) {
    dw_source *client = connect_client((dw_source_options){0});
    camera.free_running = true;
    bool fresh = false;
    for (int tries = 0; tries < 10 && !fresh; tries++) {
        for (int i = 0; i < 20; i++)
            next_frame(client);
        int taken_in_the_pause;
        dw_clock_sleep_until(dw_clock_monotonic_ns() + 200 * DW_NS_PER_MS);
        sem_getvalue(&camera.served, &taken_in_the_pause);
        dw_clock_sleep_until(dw_clock_monotonic_ns() + 100 * DW_NS_PER_MS);
        dw_frame frame = next_frame(client);
        fresh = frame.sequence >= (uint64_t)taken_in_the_pause && frame.skipped > 0;
    }
    cr_expect(fresh);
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

/* Clients that are not read fall behind and skip, and closing one leaves frames unread. */
Test(server, every_frame_is_right_through_a_thousand_joins_kills_and_skips) {
    static const dw_choice choices[] = {
        {"exact"}, {"live"}, {"thin"}, {"classic"}, {.codecs = {"rle", "zlib"}},
    };
    dw_source *clients[12] = {0};
    uint64_t seed = 2024, skips = 0;
    camera.free_running = true;
    for (unsigned joins = 0; joins < 1000;) {
        dw_source **client = &clients[dw_random(&seed) % DW_COUNT(clients)];
        const dw_choice *choice = &choices[dw_random(&seed) % DW_COUNT(choices)];
        uint64_t dice = dw_random(&seed) % 8;
        if (!*client) {
            *client = connect_client(
                (dw_source_options){.choice = *choice, .streams = dice % 4, .complete = dice == 7});
            joins++;
        } else if (dice < 2) {
            dw_source_close(*client);
            *client = NULL;
        } else if (dice == 2) {
            cr_assert_eq(dw_source_choose(*client, choice, NULL), DW_OK);
        } else {
            for (int i = 0; i < 20; i++) {
                dw_frame frame;
                dw_status status = dw_source_read(*client, &frame, i == 0, NULL);
                if (status == DW_TIMEOUT)
                    break;
                cr_assert(status == DW_OK && is_right(&frame, dw_source_describe(*client)));
                skips += frame.skipped > 0;
                dw_frame_release(&frame);
            }
        }
    }
    cr_expect_gt(skips, 100);
    for (size_t i = 0; i < DW_COUNT(clients); i++)
        dw_source_close(clients[i]);
}
