/* A librealsense in which the bag REALSENSE_BAG is a camera that is plugged in. All other calls go
 * to the real library. Each letter of REALSENSE_SCRIPT is one search for cameras: '-' finds none.
 * The bag plays in full once REALSENSE_SENSORS sensors have started, and then falls silent. */
#include <dlfcn.h>
#include <librealsense2/rs.h>
#include <stdlib.h>

#define ORIGINAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static rs2_device *playing;
static long sensors_left;

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

rs2_device_list *rs2_query_devices(const rs2_context *context, rs2_error **error) {
    static const char *script;
    script = script ? script : setting("REALSENSE_SCRIPT");
    rs2_context_remove_device((rs2_context *)context, setting("REALSENSE_BAG"), NULL);
    /* The context lists the bag only while somebody holds it. */
    static rs2_device *held;
    if (held)
        rs2_delete_device(held);
    held = NULL;
    if (!*script || *script++ != '-')
        held = rs2_context_add_device((rs2_context *)context, setting("REALSENSE_BAG"), error);
    return ORIGINAL(rs2_query_devices)(context, error);
}

rs2_device *rs2_create_device(const rs2_device_list *info_list, int index, rs2_error **error) {
    playing = ORIGINAL(rs2_create_device)(info_list, index, error);
    rs2_playback_device_set_real_time(playing, 0, error);
    rs2_playback_device_pause(playing, error);
    sensors_left = strtol(setting("REALSENSE_SENSORS"), NULL, 10);
    return playing;
}

void rs2_start(const rs2_sensor *sensor, rs2_frame_callback_ptr on_frame, void *user,
               rs2_error **error) {
    ORIGINAL(rs2_start)(sensor, on_frame, user, error);
    if (--sensors_left == 0)
        rs2_playback_device_resume(playing, error);
}
