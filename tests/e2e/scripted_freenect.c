/* A libfreenect whose Kinects follow a script. It fails in the ways that version 0.5.3 does, and
 * aborts a program that misuses it.
 *
 * KINECT_SERIALS  the Kinects that are plugged in, with spaces between
 * KINECT_LOG      a file that gets a line for each opening, tilt and LED
 * KINECT_SCRIPT   steps, with spaces between; after the last, frames come for ever
 *   while closed:     absent (one roll call finds nothing), deny, busy, no-firmware
 *   while streaming:  frames=N, depth=N (no video), lose (a frame never arrives), ticks=N,
 *                     interrupt, stall, stall-video, unplug, remove (unplug for good),
 *                     await-motor (frames until the device is opened with its motor)
 *
 * Every sample of depth is the frame's number, and of video its low byte. */
#include <libfreenect.h>
#include <libfreenect_registration.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FRAME_TICKS 2000000U
#define VIDEO_DELAY_TICKS 800000U
#define MAX_KINECTS 4

/* The header's own names. */
// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
struct _freenect_context {
    freenect_log_cb log;
    freenect_device_flags subdevices;
    freenect_device *device;
};

struct _freenect_device {
    freenect_context *context;
    int index;
    void *user, *depth, *video;
    freenect_depth_cb on_depth;
    freenect_video_cb on_video;
    freenect_frame_mode video_mode;
    bool depth_on, video_on, dead, stalled, video_stalled;
};

static const char *script;
static char *serials[MAX_KINECTS];
static int kinect_count, context_count;
static pthread_t owner;
static uint32_t ticks, frame_number;
static long frames_left;
static bool with_video;

static void require(bool condition, const char *complaint) {
    if (!condition) {
        fprintf(stderr, "scripted libfreenect: %s\n", complaint);
        abort();
    }
}

static void check_thread(void) {
    require(pthread_equal(owner, pthread_self()), "called from a second thread");
}

__attribute__((destructor)) static void check_all_closed(void) {
    require(context_count == 0, "a context was never shut down");
}

__attribute__((format(printf, 1, 2))) static void record(const char *format, ...) {
    FILE *log = fopen(getenv("KINECT_LOG"), "a");
    va_list arguments;
    va_start(arguments, format);
    vfprintf(log, format, arguments);
    va_end(arguments);
    fclose(log);
}

/* Consumes the next step if it is this one. */
static bool step(const char *word, long *number) {
    size_t length = strlen(word);
    char *end = (char *)script + length;
    if (strncmp(script, word, length) != 0 || !strchr(number ? "=" : " ", *end))
        return false;
    if (number)
        *number = strtol(end + 1, &end, 10);
    script = end + strspn(end, " ");
    return true;
}

/* ---- Contexts ---- */

int freenect_init(freenect_context **context, freenect_usb_context *usb) {
    static char list[256];
    (void)usb;
    if (!script) {
        owner = pthread_self();
        script = getenv("KINECT_SCRIPT");
        snprintf(list, sizeof list, "%s", getenv("KINECT_SERIALS"));
        for (char *rest = list; rest && *rest && kinect_count < MAX_KINECTS;)
            serials[kinect_count++] = strsep(&rest, " ");
    }
    check_thread();
    require(context_count++ == 0, "the last context is still open");
    *context = calloc(1, sizeof **context);
    return 0;
}

int freenect_shutdown(freenect_context *context) {
    require(!context->device, "shut down with an open device");
    context_count--;
    free(context);
    return 0;
}

void freenect_set_log_level(freenect_context *context, freenect_loglevel level) {
    (void)context, (void)level;
}

void freenect_set_log_callback(freenect_context *context, freenect_log_cb log) {
    context->log = log;
}

void freenect_select_subdevices(freenect_context *context, freenect_device_flags subdevices) {
    context->subdevices = subdevices;
}

int freenect_num_devices(freenect_context *context) {
    (void)context;
    return step("absent", NULL) ? 0 : kinect_count;
}

int freenect_list_device_attributes(freenect_context *context,
                                    struct freenect_device_attributes **list) {
    static struct freenect_device_attributes items[MAX_KINECTS];
    (void)context;
    int count = strncmp(script, "deny", 4) == 0 ? 0 : kinect_count;
    for (int i = 0; i < count; i++)
        items[i] =
            (struct freenect_device_attributes){i + 1 < count ? &items[i + 1] : NULL, serials[i]};
    *list = count ? items : NULL;
    return count;
}

void freenect_free_device_attributes(struct freenect_device_attributes *list) {
    (void)list;
}

/* ---- Devices ---- */

int freenect_open_device(freenect_context *context, freenect_device **device, int index) {
    bool motor = context->subdevices & FREENECT_DEVICE_MOTOR;
    const char *refusal = step("deny", NULL)   ? "Could not open camera: -3\n"
                          : step("busy", NULL) ? "Failed to claim camera: LIBUSB_ERROR_BUSY\n"
                                               : NULL;
    if (refusal) {
        context->log(context, FREENECT_LOG_ERROR, refusal);
        context->log(context, FREENECT_LOG_ERROR, "No camera, and it is not disabled.");
        return -1;
    }
    if (motor && step("no-firmware", NULL))
        context->log(context, FREENECT_LOG_ERROR, "upload_firmware failed: -2\n");
    record("open %s%s\n", serials[index], motor ? " with motor" : "");
    *device = context->device = calloc(1, sizeof **device);
    **device = (freenect_device){context, index};
    return 0;
}

int freenect_close_device(freenect_device *device) {
    require(!device->depth_on && !device->video_on, "closed while streaming");
    device->context->device = NULL;
    free(device);
    return 0;
}

freenect_registration freenect_copy_registration(freenect_device *device) {
    require(!device->video_mode.is_valid, "the registration is that of another video mode");
    float pixel_size = 0.1F + 0.001F * (float)strlen(serials[device->index]);
    return (freenect_registration){.zero_plane_info = {7.5F, 2.4F, 120, pixel_size},
                                   .const_shift = 200,
                                   .raw_to_mm_shift = malloc(1 << 20)};
}

int freenect_destroy_registration(freenect_registration *registration) {
    free(registration->raw_to_mm_shift);
    return 0;
}

static void check_motor(const freenect_device *device) {
    check_thread();
    require(device->context->subdevices & FREENECT_DEVICE_MOTOR, "the motor is not open");
}

int freenect_set_tilt_degs(freenect_device *device, double degrees) {
    check_motor(device);
    record("tilt %g\n", degrees);
    return 0;
}

int freenect_set_led(freenect_device *device, freenect_led_options led) {
    check_motor(device);
    record("led %d\n", led);
    return 0;
}

/* ---- Streams ---- */

#define SETTER(name, type, field)                                                                  \
    void freenect_set_##name(freenect_device *device, type value) {                                \
        device->field = value;                                                                     \
    }
SETTER(user, void *, user)
SETTER(depth_callback, freenect_depth_cb, on_depth)
SETTER(video_callback, freenect_video_cb, on_video)

#define STREAM(name)                                                                               \
    int freenect_set_##name##_buffer(freenect_device *device, void *buffer) {                      \
        device->name = buffer;                                                                     \
        return 0;                                                                                  \
    }                                                                                              \
    int freenect_start_##name(freenect_device *device) {                                           \
        device->name##_on = true;                                                                  \
        return 0;                                                                                  \
    }                                                                                              \
    int freenect_stop_##name(freenect_device *device) {                                            \
        device->name##_on = false;                                                                 \
        return 0;                                                                                  \
    }
STREAM(depth)
STREAM(video)

void *freenect_get_user(freenect_device *device) {
    return device->user;
}

freenect_frame_mode freenect_find_depth_mode(freenect_resolution resolution,
                                             freenect_depth_format format) {
    require(format == FREENECT_DEPTH_11BIT, "depth is not raw");
    return (freenect_frame_mode){0, resolution, {format}, 640 * 480 * 2, .is_valid = 1};
}

freenect_frame_mode freenect_find_video_mode(freenect_resolution resolution,
                                             freenect_video_format format) {
    int pixels = resolution == FREENECT_RESOLUTION_HIGH ? 1280 * 1024
                 : format == FREENECT_VIDEO_IR_8BIT     ? 640 * 488
                                                        : 640 * 480;
    int bytes = pixels * (format == FREENECT_VIDEO_RGB ? 3 : 1);
    return (freenect_frame_mode){0, resolution, {format}, bytes, .is_valid = 1};
}

int freenect_set_depth_mode(freenect_device *device, const freenect_frame_mode mode) {
    (void)mode;
    return device->depth_on ? -1 : 0;
}

int freenect_set_video_mode(freenect_device *device, freenect_frame_mode mode) {
    device->video_mode = mode;
    return device->video_on ? -1 : 0;
}

static void send_frame(freenect_device *device, bool video, unsigned pause_us) {
    usleep(pause_us);
    if (device->depth_on) {
        uint16_t *depth = device->depth;
        for (int i = 0; i < 640 * 480; i++)
            depth[i] = frame_number % 2047;
        device->on_depth(device, depth, ticks);
    }
    bool due = device->video_mode.resolution != FREENECT_RESOLUTION_HIGH || frame_number % 3 == 0;
    if (device->video_on && video && due && !device->video_stalled) {
        memset(device->video, (uint8_t)frame_number, device->video_mode.bytes);
        device->on_video(device, device->video, ticks + VIDEO_DELAY_TICKS);
    }
    frame_number++;
    ticks += FRAME_TICKS;
}

static void remove_kinect(int index) {
    memmove(serials + index, serials + index + 1, (--kinect_count - index) * sizeof *serials);
}

/* Returns what freenect_process_events does. */
static int follow_script(freenect_device *device) {
    long number;
    if ((with_video = step("frames", &frames_left)) || step("depth", &frames_left))
        return 0;
    if ((device->context->subdevices & FREENECT_DEVICE_MOTOR) && step("await-motor", NULL))
        return 0;
    if (step("interrupt", NULL))
        return -10;
    if (step("ticks", &number))
        ticks = (uint32_t)number;
    else if (step("lose", NULL))
        frame_number++, ticks += FRAME_TICKS;
    else if (step("remove", NULL))
        remove_kinect(device->index), device->dead = true;
    else if (!(device->dead = step("unplug", NULL)) && !(device->stalled = step("stall", NULL)) &&
             !(device->video_stalled = step("stall-video", NULL)))
        send_frame(device, true, 33000);
    return 0;
}

int freenect_process_events_timeout(freenect_context *context, struct timeval *timeout) {
    freenect_device *device = context->device;
    check_thread();
    if (device->dead)
        return -1;
    if (device->stalled)
        usleep(timeout->tv_sec * 1000000 + timeout->tv_usec);
    else if (device->video_stalled)
        send_frame(device, false, 33000);
    else if (frames_left > 0)
        frames_left--, send_frame(device, with_video, 2000);
    else
        return follow_script(device);
    return 0;
}
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
