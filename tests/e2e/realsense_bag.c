/* Writes a bag with librealsense's own recorder, from a made-up device, and checks our declarations
 * against librealsense's headers on the way.
 *
 *     realsense_bag FILE FRAMES COLOR_FORMAT PAUSE_US
 *
 * The variables LOST_FRAME, GLOBAL_TIME_FROM and DEPTH_UNTIL may each name a frame.
 * tests/e2e/test_realsense.py has the same formulas for the pixels. */
#include <librealsense2/rs.h>

typedef struct rs2_software_device_destruction_callback rs2_software_device_destruction_callback;
#include <librealsense2/h/rs_internal.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "source/realsense/library.h"

#define CHECK_CALL(type, name, ...)                                                                \
    _Static_assert(__builtin_types_compatible_p(__typeof__(rs2_##name), type(__VA_ARGS__)), #name);
#define CHECK_CONSTANT(name, value) _Static_assert((int)RS2_##name == (value), #name);
DW_RS2_CALLS(CHECK_CALL)
DW_RS2_CONSTANTS(CHECK_CONSTANT)

enum { DEPTH, INFRARED, COLOR, RIGHT_INFRARED, STREAMS };

static rs2_error *failure;

static void check(void) {
    if (failure) {
        fprintf(stderr, "%s: %s\n", rs2_get_failed_function(failure),
                rs2_get_error_message(failure));
        exit(1);
    }
}

static long setting(const char *name) {
    const char *value = getenv(name);
    return value ? strtol(value, NULL, 10) : INT_MAX;
}

static void drop_frame(rs2_frame *frame, void *user) {
    (void)user;
    rs2_release_frame(frame);
}

/* The recorder sees only the sensors that are started through it. */
static void start_sensors(rs2_device *recorder, rs2_sensor *started[2]) {
    rs2_sensor_list *sensors = rs2_query_sensors(recorder, &failure);
    for (int i = 0; i < 2; i++) {
        rs2_sensor *sensor = started[i] = rs2_create_sensor(sensors, i, &failure);
        rs2_stream_profile_list *list = rs2_get_stream_profiles(sensor, &failure);
        const rs2_stream_profile *profiles[STREAMS];
        int count = rs2_get_stream_profiles_count(list, &failure);
        for (int j = 0; j < count; j++)
            profiles[j] = rs2_get_stream_profile(list, j, &failure);
        rs2_open_multiple(sensor, profiles, count, &failure);
        rs2_start(sensor, drop_frame, NULL, &failure);
        check();
    }
    rs2_delete_sensor_list(sensors);
}

static void send_image(rs2_sensor *sensor, const rs2_stream_profile *profile,
                       const rs2_video_stream *stream, int frame) {
    int stride = stream->width * stream->bpp, size = stride * stream->height;
    unsigned char *bytes = malloc(size);
    for (int i = 0; i < size; i++)
        bytes[i] = (unsigned char)(i * 7 + frame * 13 + stream->uid);
    /* The hardware's clock wraps after the third frame. */
    long long time_us =
        (4294967296 - 80000 + frame * 33333LL + (stream->uid == COLOR) * 4000) % 4294967296;
    long long unix_us = 1700000000000000 + frame * 33333LL + (stream->uid == COLOR) * 4000;
    bool global = frame >= setting("GLOBAL_TIME_FROM") - (stream->uid == COLOR);
    rs2_software_sensor_set_metadata(sensor, RS2_FRAME_METADATA_TIME_OF_ARRIVAL, unix_us / 1000,
                                     &failure);
    rs2_software_sensor_on_video_frame(
        sensor,
        (rs2_software_video_frame){
            bytes, free, stride, stream->bpp, (double)(global ? unix_us : time_us) / 1000,
            global ? RS2_TIMESTAMP_DOMAIN_GLOBAL_TIME : RS2_TIMESTAMP_DOMAIN_HARDWARE_CLOCK,
            100 + frame, profile, 0.001992F},
        &failure);
    check();
}

int main(int argc, char **argv) {
    if (argc != 5)
        return 2;
    rs2_format color = (rs2_format)strtol(argv[3], NULL, 10);
    int color_size = color == RS2_FORMAT_YUYV || color == RS2_FORMAT_UYVY ? 2
                     : color < RS2_FORMAT_RGBA8                           ? 3
                                                                          : 4;
    rs2_intrinsics near = {64, 48, 31.25F, 23.5F, 60.5F, 61, RS2_DISTORTION_BROWN_CONRADY};
    rs2_intrinsics bent = {80,
                           60,
                           40.5F,
                           29.75F,
                           70,
                           71,
                           RS2_DISTORTION_INVERSE_BROWN_CONRADY,
                           {-0.0625F, 0.125F, 0.001F, 0.002F, -0.03125F}};
    rs2_video_stream streams[STREAMS] = {
        {RS2_STREAM_DEPTH, 0, DEPTH, 64, 48, 30, 2, RS2_FORMAT_Z16, near},
        {RS2_STREAM_INFRARED, 1, INFRARED, 64, 48, 30, 1, RS2_FORMAT_Y8, near},
        {RS2_STREAM_COLOR, 0, COLOR, 80, 60, 30, color_size, color, bent},
        {RS2_STREAM_INFRARED, 2, RIGHT_INFRARED, 64, 48, 30, 1, RS2_FORMAT_Y8, near},
    };
    rs2_device *device = rs2_create_software_device(&failure);
    rs2_software_device_register_info(device, RS2_CAMERA_INFO_SERIAL_NUMBER, "0123", &failure);
    rs2_sensor *sensors[] = {rs2_software_device_add_sensor(device, "Stereo Module", &failure),
                             rs2_software_device_add_sensor(device, "RGB Camera", &failure)};
    rs2_software_sensor_add_read_only_option(sensors[0], RS2_OPTION_DEPTH_UNITS, 0.001992F,
                                             &failure);
    rs2_stream_profile *profiles[STREAMS];
    for (int i = 0; i < STREAMS; i++)
        profiles[i] =
            rs2_software_sensor_add_video_stream(sensors[i == COLOR], streams[i], &failure);
    rs2_extrinsics same = {{1, 0, 0, 0, 1, 0, 0, 0, 1}};
    rs2_extrinsics turned = {{0.96F, 0.28F, 0, -0.28F, 0.96F, 0, 0, 0, 1},
                             {0.015F, 0.002F, -0.001F}};
    for (int i = 1; i < STREAMS; i++)
        rs2_register_extrinsics(profiles[DEPTH], profiles[i], i == COLOR ? turned : same, &failure);
    rs2_device *recorder = rs2_create_record_device_ex(device, argv[1], 1, &failure);
    check();
    rs2_sensor *started[2];
    start_sensors(recorder, started);
    for (int frame = 0; frame < strtol(argv[2], NULL, 10); frame++) {
        for (int i = 0; i < STREAMS && frame != setting("LOST_FRAME"); i++)
            if (i != DEPTH || frame < setting("DEPTH_UNTIL"))
                send_image(sensors[i == COLOR], profiles[i], &streams[i], frame);
        usleep(strtol(argv[4], NULL, 10));
    }
    for (int i = 0; i < 2; i++) {
        rs2_stop(started[i], &failure);
        rs2_close(started[i], &failure);
        rs2_delete_sensor(started[i]);
    }
    rs2_delete_device(recorder);
    check();
    return 0;
}
