/* freenect-probe ACTION [DEPTH_FORMAT VIDEO_FORMAT]: a libfreenect program for the tests to run.
 * A format is libfreenect's number, plus 100 for the high resolution, or -1 for none. Images go to
 * stdout as records: kind, timestamp and size in 32 bits each, then the bytes. */
#include <libfreenect_registration.h>
#include <libfreenect_sync.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "stopwatch.h"

#define EXIT_REFUSED 3
#define PIXELS (640 * 480)
#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

static freenect_context *context;
static freenect_device *device;
static freenect_frame_mode depth_mode, video_mode;
static bool timing;
static stopwatch watch;

static void emit(char kind, uint32_t timestamp, void *bytes, uint32_t size) {
    if (timing) {
        if (kind == 'd')
            stopwatch_count(&watch);
        return;
    }
    fwrite((uint32_t[]){kind, timestamp, size}, sizeof(uint32_t), 3, stdout);
    fwrite(bytes, 1, size, stdout);
    memset(bytes, 0x55, size); /* programs do scribble on their frames */
}

static void open_device(void) {
    CHECK(freenect_init(&context, NULL) == 0);
    if (freenect_open_device(context, &device, 0) < 0) {
        freenect_shutdown(context);
        exit(EXIT_REFUSED);
    }
}

/* ---- Frames ---- */

static uint8_t user_buffers[2][2 * PIXELS];
static int user_buffer = -1;

static void on_depth(freenect_device *from, void *depth, uint32_t timestamp) {
    emit('d', timestamp, depth, freenect_get_current_depth_mode(from).bytes);
    if (user_buffer >= 0) {
        CHECK(depth == user_buffers[user_buffer]);
        CHECK(freenect_set_depth_buffer(from, user_buffers[user_buffer ^= 1]) == 0);
    }
}

static void on_video(freenect_device *from, void *video, uint32_t timestamp) {
    emit('v', timestamp, video, freenect_get_current_video_mode(from).bytes);
}

static void on_chunk(void *buffer, void *packet, int number, int size, void *user) {
    CHECK(user == &watch);
    for (int i = 0; i < size; i++)
        ((uint8_t *)buffer)[number * 1748 + i] = ~((uint8_t *)packet)[i];
}

/* Like most programs, this does not look at whether a mode could be set. */
static int stream(void) {
    freenect_set_depth_callback(device, on_depth);
    freenect_set_video_callback(device, on_video);
    if (depth_mode.is_valid)
        freenect_set_depth_mode(device, depth_mode);
    if (video_mode.is_valid)
        freenect_set_video_mode(device, video_mode);
    if ((depth_mode.is_valid && freenect_start_depth(device) < 0) ||
        (video_mode.is_valid && freenect_start_video(device) < 0))
        return EXIT_REFUSED;
    while (freenect_process_events(context) >= 0)
        continue;
    CHECK(freenect_process_events(context) < 0);
    return 0;
}

static int stream_to_user_buffers(void) {
    freenect_set_depth_buffer(device, user_buffers[user_buffer = 0]);
    return stream();
}

static int stream_inverted_chunks(void) {
    freenect_set_user(device, &watch);
    freenect_set_depth_chunk_callback(device, on_chunk);
    return stream();
}

static int pull(void) {
    for (int result = EXIT_REFUSED;; result = 0) {
        void *image;
        uint32_t time;
        if (depth_mode.is_valid) {
            if (freenect_sync_get_depth(&image, &time, 0, depth_mode.depth_format) != 0)
                return result;
            emit('d', time, image, depth_mode.bytes);
        }
        if (video_mode.is_valid) {
            if (freenect_sync_get_video_with_res(&image, &time, 0, video_mode.resolution,
                                                 video_mode.video_format) != 0)
                return result;
            emit('v', time, image, video_mode.bytes);
        }
    }
}

/* ---- Everything else ---- */

static int list_modes(void) {
    int depths = freenect_get_depth_mode_count(), videos = freenect_get_video_mode_count();
    for (int i = 0; i < depths + videos; i++) {
        freenect_frame_mode mode =
            i < depths ? freenect_get_depth_mode(i) : freenect_get_video_mode(i - depths);
        emit('m', i, &mode, sizeof mode);
    }
    CHECK(!freenect_get_depth_mode(-1).is_valid && !freenect_get_video_mode(videos).is_valid);
    CHECK(!freenect_find_depth_mode(FREENECT_RESOLUTION_HIGH, FREENECT_DEPTH_MM).is_valid);
    return 0;
}

static int calibrate(void) {
    freenect_registration tables = freenect_copy_registration(device);
    emit('t', 0, tables.raw_to_mm_shift, 2048 * sizeof(uint16_t));
    emit('t', 0, tables.depth_to_rgb_shift, 10000 * sizeof(int32_t));
    emit('t', 0, tables.registration_table, PIXELS * sizeof(int32_t[2]));
    CHECK(freenect_destroy_registration(&tables) == 0 && !tables.registration_table);

    double world[2];
    freenect_camera_to_world(device, 100, 400, 2000, &world[0], &world[1]);
    emit('w', 0, world, sizeof world);

    static uint8_t mapped[3 * PIXELS];
    void *depth, *rgb;
    uint32_t time;
    CHECK(freenect_sync_get_depth(&depth, &time, 0, FREENECT_DEPTH_MM) == 0);
    CHECK(freenect_sync_get_video(&rgb, &time, 0, FREENECT_VIDEO_RGB) == 0);
    freenect_map_rgb_to_depth(device, depth, rgb, mapped);
    emit('v', time, mapped, sizeof mapped);
    return 0;
}

static void print_log(freenect_context *from, freenect_loglevel level, const char *message) {
    CHECK(from == context && level == FREENECT_LOG_ERROR);
    fputs(message, stdout);
}

static int misuse(void) {
    freenect_set_log_callback(context, print_log);
    freenect_device *other;
    CHECK(freenect_open_device(context, &other, 0) < 0 && freenect_close_device(device) == 0);
    CHECK(freenect_open_device(context, &other, 1) < 0);
    CHECK(freenect_open_device_by_camera_serial(context, &other, "B00000") < 0);
    struct freenect_device_attributes *list;
    CHECK(freenect_list_device_attributes(context, &list) == 1 && !list->next);
    CHECK(freenect_open_device_by_camera_serial(context, &device, list->camera_serial) == 0);
    freenect_free_device_attributes(list);

    CHECK(freenect_process_events_timeout(context, &(struct timeval){0, 1000}) == 0);
    CHECK(freenect_stop_depth(device) < 0);
    CHECK(freenect_set_depth_mode(device, (freenect_frame_mode){.reserved = 77}) < 0);
    CHECK(freenect_set_video_mode(device, freenect_get_video_mode(0)) < 0);
    CHECK(freenect_start_depth(device) == 0);
    CHECK(freenect_start_depth(device) < 0);
    CHECK(freenect_set_depth_mode(device, freenect_get_depth_mode(2)) < 0);
    CHECK(freenect_set_flag(device, FREENECT_MIRROR_DEPTH, FREENECT_ON) < 0);
    CHECK(freenect_set_flag(device, FREENECT_MIRROR_DEPTH, FREENECT_OFF) == 0);
    CHECK(freenect_get_ir_brightness(device) < 0);
    return 0;
}

static int move(void) {
    int tilted = freenect_set_tilt_degs(device, 45), lit = freenect_set_led(device, LED_RED);
    CHECK(freenect_update_tilt_state(device) == 0);
    printf("%d %d %g\n", tilted, lit, freenect_get_tilt_degs(freenect_get_tilt_state(device)));
    return 0;
}

/* ---- Control from one thread while another handles events, as the C++ wrapper does ---- */

static atomic_bool quitting, delivered;

static void note_depth(freenect_device *from, void *depth, uint32_t timestamp) {
    memset(depth, (int)timestamp, 2 * PIXELS);
    freenect_stop_video(from);
    delivered = true;
}

static void *handle_events(void *unused) {
    while (!quitting)
        CHECK(freenect_process_events(context) == 0);
    return unused;
}

static int churn(void) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, handle_events, NULL) == 0);
    for (int round = 0; round < 8; round++) {
        void *buffer = malloc(2 * PIXELS);
        freenect_set_depth_callback(device, note_depth);
        CHECK(freenect_set_depth_buffer(device, buffer) == 0);
        CHECK(freenect_start_video(device) == 0 && freenect_start_depth(device) == 0);
        for (delivered = false; !delivered; sched_yield())
            freenect_set_led(device, LED_GREEN);
        CHECK(freenect_stop_depth(device) == 0);
        free(buffer);
        freenect_stop_video(device);
        if (round == 4)
            CHECK(freenect_close_device(device) == 0 &&
                  freenect_open_device(context, &device, 0) == 0);
    }
    quitting = true;
    return pthread_join(thread, NULL);
}

static const struct action {
    const char *name;
    int (*run)(void);
    bool opens, times;
} actions[] = {
    {"stream", stream, .opens = true},
    {"user-buffers", stream_to_user_buffers, .opens = true},
    {"chunks", stream_inverted_chunks, .opens = true},
    {"pull", pull},
    {"time-stream", stream, .opens = true, .times = true},
    {"time-pull", pull, .times = true},
    {"modes", list_modes},
    {"calibrate", calibrate, .opens = true},
    {"misuse", misuse, .opens = true},
    {"move", move, .opens = true},
    {"churn", churn, .opens = true},
    {0},
};

int main(int argc, char **argv) {
    const struct action *action = actions;
    while (action->name && (argc < 2 || strcmp(action->name, argv[1]) != 0))
        action++;
    CHECK(action->name);
    int depth = argc > 3 ? (int)strtol(argv[2], NULL, 10) : -1;
    int video = argc > 3 ? (int)strtol(argv[3], NULL, 10) : -1;
    if (depth >= 0)
        depth_mode = freenect_find_depth_mode(FREENECT_RESOLUTION_MEDIUM, depth);
    if (video >= 0)
        video_mode =
            freenect_find_video_mode(FREENECT_RESOLUTION_MEDIUM + video / 100, video % 100);

    timing = action->times;
    if (action->opens)
        open_device();
    int result = action->run();
    if (timing)
        stopwatch_print(&watch);
    if (action->opens)
        freenect_shutdown(context);
    freenect_sync_stop();
    return result;
}
