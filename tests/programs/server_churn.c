/* A thousand clients join one server, skip, change pipelines and leave, and every frame that they
 * get is checked. It is a program of its own because Criterion cannot run under ThreadSanitizer. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/thread.h"
#include "common/base/util.h"
#include "server/server.h"
#include "tests/unit/test_camera.h"

#define TOKEN "a token for tests"
#define JOINS 1000
#define LEAST_SKIPS 50

static dw_error error;
static atomic_bool finished;

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "failed: %s (%s)\n", #condition, error.message);                       \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

static void *write_frames(void *fanout) {
    dw_pool *pool = dw_pool_create();
    dw_fanout_describe(fanout, &test_camera);
    for (uint64_t sequence = 0; !atomic_load(&finished); sequence++) {
        dw_frame frame = test_camera_frame(pool, sequence);
        dw_fanout_write(fanout, &frame, 0);
        dw_frame_release(&frame);
        dw_clock_sleep_until(dw_clock_monotonic_ns() + DW_NS_PER_MS / 2);
    }
    dw_pool_destroy(pool);
    return NULL;
}

/* Gives the number of frames that came after a skip. */
static unsigned read_some(dw_source *client) {
    unsigned skips = 0;
    for (int i = 0; i < 20; i++) {
        dw_frame frame;
        dw_status status = dw_source_read(client, &frame, i == 0, &error);
        if (status == DW_TIMEOUT)
            break;
        REQUIRE(status == DW_OK && test_camera_made(&frame, dw_source_describe(client)));
        skips += frame.skipped > 0;
        dw_frame_release(&frame);
    }
    return skips;
}

/* Clients that are not read fall behind and skip, and closing one leaves frames unread. */
static void churn(const char *link) {
    static const dw_choice choices[] = {
        {"exact"}, {"live"}, {"thin"}, {"classic"}, {.codecs = {"rle", "zlib"}},
    };
    dw_source *clients[12] = {0};
    uint64_t seed = 2024, skips = 0;
    for (unsigned joins = 0; joins < JOINS || skips < LEAST_SKIPS;) {
        dw_source **client = &clients[dw_random(&seed) % DW_COUNT(clients)];
        const dw_choice *choice = &choices[dw_random(&seed) % DW_COUNT(choices)];
        uint64_t dice = dw_random(&seed) % 6;
        dw_source_options options = {.streams = dice % 4,
                                     .threads = 1,
                                     .choice = *choice,
                                     .token = TOKEN,
                                     .complete = dice == 5,
                                     .no_reconnect = true};
        if (!*client) {
            REQUIRE(dw_source_open(link, &options, client, &error) == DW_OK);
            joins++;
        } else if (dice < 3) {
            dw_source_close(*client);
            *client = NULL;
        } else if (dice == 3) {
            REQUIRE(dw_source_choose(*client, choice, &error) == DW_OK);
        } else {
            skips += read_some(*client);
        }
    }
    for (size_t i = 0; i < DW_COUNT(clients); i++)
        dw_source_close(clients[i]);
}

int main(void) {
    dw_server *server;
    dw_fanout *fanout;
    pthread_t writer;
    dw_server_options options = {.listen = "127.0.0.1:0", .token = TOKEN};
    REQUIRE(dw_server_create(&options, &server, &error) == DW_OK);
    REQUIRE(dw_server_add_camera(server, "", &(dw_fanout_options){0}, &fanout, &error) == DW_OK);
    REQUIRE(dw_server_start(server, &error) == DW_OK);
    REQUIRE(dw_thread_start(&writer, "writer", write_frames, fanout, &error) == DW_OK);
    churn(dw_server_address_of(server)->link);
    atomic_store(&finished, true);
    pthread_join(writer, NULL);
    dw_server_destroy(server);
    return 0;
}
