/* libfreenect's sync wrapper. The original cannot serve here, as it waits for ever for a mode that
 * was refused or a source that has ended. This one reads on the caller's thread. */
#include <libfreenect_sync.h>

#include "client/freenect/context.h"
#include "common/base/clock.h"
#include "source/handover.h"
#include "source/source.h"

/* The other half of a live frame is kept this long for the call that asks for it. */
#define FRESH_MS 250

static freenect_context *context; /* lasts as long as the process, and so do its buffers */
static dw_frame unread;           /* the images of the last frame that no call has taken */
static int64_t read_at_ns;

static void create_context(void) {
    freenect_init(&context, NULL);
}

static bool take_lock(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_context);
    if (context)
        dw_fair_lock_take(&context->lock);
    return context != NULL;
}

/* Takes the lock and opens the device. Gives NULL, without the lock, if it cannot. */
static freenect_device *enter(int index) {
    if (!take_lock())
        return NULL;
    freenect_device *device = &context->device;
    if ((index == 0 && device->camera.source) || freenect_open_device(context, &device, index) == 0)
        return device;
    dw_fair_lock_leave(&context->lock);
    return NULL;
}

static int leave(int result) {
    dw_fair_lock_leave(&context->lock);
    return result;
}

static int use_mode(freenect_device *device, dw_stream stream, const freenect_frame_mode *mode) {
    dw_freenect_stream *state = &device->streams[stream];
    if (!mode)
        return dw_freenect_fail(device, "libfreenect has no such mode");
    if (state->running && state->mode == mode)
        return 0;
    state->running = false;
    state->mode = mode;
    return dw_freenect_start(device, stream);
}

/* Whether an image is now in `unread`. */
static bool wait_for_image(freenect_device *device, dw_stream stream) {
    bool stale = dw_source_is_live(device->camera.source) &&
                 dw_clock_monotonic_ns() - read_at_ns > FRESH_MS * DW_NS_PER_MS;
    if (stale)
        dw_frame_release(&unread);
    int64_t deadline_ns = dw_clock_deadline_ns(dw_handover_timeout_ms());
    while (!unread.images[stream].pixels) {
        dw_frame frame;
        dw_status status = device->streams[stream].running
                               ? dw_freenect_read(device, &frame, deadline_ns)
                               : DW_END;
        if (status == DW_TIMEOUT)
            dw_freenect_fail(device, "no frame came within the --timeout");
        if (status == DW_END || status == DW_TIMEOUT)
            return false;
        if (status == DW_OK) {
            dw_frame_release(&unread);
            unread = frame;
            read_at_ns = dw_clock_monotonic_ns();
        }
        if (!unread.images[stream].pixels) {
            dw_fair_lock_leave(&context->lock); /* other threads' turn */
            dw_fair_lock_take_patiently(&context->lock);
        }
    }
    return true;
}

static int get_image(dw_stream stream, void **pixels, uint32_t *timestamp, int index,
                     freenect_resolution resolution, int format) {
    freenect_device *device = enter(index);
    if (!device)
        return -1;
    const freenect_frame_mode *mode = dw_freenect_find_mode(stream, resolution, format);
    if (use_mode(device, stream, mode) < 0 || !wait_for_image(device, stream))
        return leave(-1);
    dw_image *image = &unread.images[stream];
    dw_error error;
    *pixels = context->own_buffers[stream];
    *timestamp = dw_camera_timestamp(image);
    dw_status status = dw_camera_convert(&device->camera, image, mode, *pixels, &error);
    dw_image_release(image);
    return leave(dw_freenect_result(device, status, &error));
}

int freenect_sync_get_depth_with_res(void **depth, uint32_t *timestamp, int index,
                                     freenect_resolution res, freenect_depth_format fmt) {
    return get_image(DW_DEPTH, depth, timestamp, index, res, fmt);
}

int freenect_sync_get_video_with_res(void **video, uint32_t *timestamp, int index,
                                     freenect_resolution res, freenect_video_format fmt) {
    return get_image(DW_COLOR, video, timestamp, index, res, fmt);
}

int freenect_sync_get_depth(void **depth, uint32_t *timestamp, int index,
                            freenect_depth_format fmt) {
    return get_image(DW_DEPTH, depth, timestamp, index, FREENECT_RESOLUTION_MEDIUM, fmt);
}

int freenect_sync_get_video(void **video, uint32_t *timestamp, int index,
                            freenect_video_format fmt) {
    return get_image(DW_COLOR, video, timestamp, index, FREENECT_RESOLUTION_MEDIUM, fmt);
}

/* As in the original, the next two report only whether the device is there. */

int freenect_sync_set_tilt_degs(int angle, int index) {
    freenect_device *device = enter(index);
    if (!device)
        return -1;
    freenect_set_tilt_degs(device, angle);
    return leave(0);
}

int freenect_sync_set_led(freenect_led_options led, int index) {
    freenect_device *device = enter(index);
    if (!device)
        return -1;
    freenect_set_led(device, led);
    return leave(0);
}

int freenect_sync_get_tilt_state(freenect_raw_tilt_state **state, int index) {
    freenect_device *device = enter(index);
    if (!device)
        return -1;
    *state = freenect_get_tilt_state(device);
    return leave(0);
}

int freenect_sync_camera_to_world(int cx, int cy, int wz, double *wx, double *wy, int index) {
    freenect_device *device = enter(index);
    if (!device)
        return -1;
    freenect_camera_to_world(device, cx, cy, wz, wx, wy);
    return leave(0);
}

void freenect_sync_stop(void) {
    if (!take_lock())
        return;
    dw_frame_release(&unread);
    leave(freenect_close_device(&context->device));
}
