/* Starting and stopping streams, and handing their frames to the program's callbacks. */
#include "client/freenect/context.h"
#include "common/base/clock.h"
#include "common/base/util.h"

/* A wait ends this soon even with no frame, so that the program's loop sees its own exit flag. */
#define LONGEST_WAIT_MS 100

int dw_freenect_start(freenect_device *device, dw_stream stream) {
    dw_freenect_stream *state = &device->streams[stream];
    if (state->running || device->ended || !device->camera.source)
        return -1;
    dw_error error;
    dw_status status = dw_camera_check(&device->camera, stream, state->mode, &error);
    state->running = status == DW_OK;
    return dw_freenect_result(device, status, &error);
}

static int start(freenect_device *device, dw_stream stream) {
    dw_fair_lock_take(&device->context->lock);
    int result = dw_freenect_start(device, stream);
    dw_fair_lock_leave(&device->context->lock);
    return result;
}

static int stop(freenect_device *device, dw_stream stream) {
    dw_fair_lock_take(&device->context->lock);
    bool was_running = device->streams[stream].running;
    device->streams[stream].running = false;
    dw_fair_lock_leave(&device->context->lock);
    return was_running ? 0 : -1;
}

#define STREAM_FUNCTIONS(name, stream)                                                             \
    int freenect_start_##name(freenect_device *dev) {                                              \
        return start(dev, stream);                                                                 \
    }                                                                                              \
    int freenect_stop_##name(freenect_device *dev) {                                               \
        return stop(dev, stream);                                                                  \
    }                                                                                              \
    int freenect_set_##name##_buffer(freenect_device *dev, void *buf) {                            \
        dev->streams[stream].user_buffer = buf;                                                    \
        return 0;                                                                                  \
    }                                                                                              \
    void freenect_set_##name##_callback(freenect_device *dev, freenect_##name##_cb cb) {           \
        dev->streams[stream].on_frame = cb;                                                        \
    }                                                                                              \
    void freenect_set_##name##_chunk_callback(freenect_device *dev, freenect_chunk_cb cb) {        \
        dev->streams[stream].on_chunk = cb;                                                        \
    }
STREAM_FUNCTIONS(depth, DW_DEPTH)
STREAM_FUNCTIONS(video, DW_COLOR)

static unsigned running_streams(const freenect_device *device) {
    return (device->streams[DW_DEPTH].running ? DW_STREAM_BIT(DW_DEPTH) : 0) |
           (device->streams[DW_COLOR].running ? DW_STREAM_BIT(DW_COLOR) : 0);
}

static void end(freenect_device *device, const dw_error *reason) {
    device->ended = true;
    if (reason->status == DW_END)
        dw_freenect_log(device->context, FREENECT_LOG_WARNING, "the source has ended");
    else
        dw_freenect_fail(device, reason->message);
}

dw_status dw_freenect_read(freenect_device *device, dw_frame *frame, int64_t deadline_ns) {
    if (device->ended)
        return DW_END;
    dw_error error;
    dw_fair_lock_set_reading(&device->context->lock, device->camera.source);
    dw_status status = dw_camera_read(&device->camera, running_streams(device), frame,
                                      dw_clock_timeout_ms(deadline_ns), &error);
    dw_fair_lock_set_reading(&device->context->lock, NULL);
    if (status == DW_OK || status == DW_TIMEOUT || status == DW_INTERRUPTED)
        return status;
    end(device, &error);
    return DW_END;
}

/* A chunk callback fills the buffer itself, from USB packets. Only these modes are their bytes. */
static bool is_as_on_usb(dw_stream stream, const freenect_frame_mode *mode) {
    return stream == DW_DEPTH ? mode->depth_format == FREENECT_DEPTH_11BIT_PACKED
                              : mode->video_format == FREENECT_VIDEO_BAYER;
}

static void deliver(freenect_device *device, dw_stream stream, const dw_image *image) {
    static const int packet_sizes[DW_STREAM_COUNT] = {1748, 1908};
    dw_freenect_stream *state = &device->streams[stream];
    if (!image->pixels || !state->running || device->ended)
        return;
    const freenect_frame_mode *mode = state->mode;
    freenect_chunk_cb on_chunk = is_as_on_usb(stream, mode) ? state->on_chunk : NULL;
    void *buffer = state->user_buffer;
    buffer = buffer ? buffer : device->context->own_buffers[stream];
    uint8_t *pixels = on_chunk ? device->context->chunks : buffer;

    dw_error error;
    if (dw_camera_convert(&device->camera, image, mode, pixels, &error) != DW_OK) {
        end(device, &error);
        return;
    }
    for (int size = packet_sizes[stream], done = 0; on_chunk && done < mode->bytes; done += size)
        on_chunk(buffer, pixels + done, done / size, DW_MIN(size, mode->bytes - done),
                 device->user);
    freenect_depth_cb on_frame = state->on_frame;
    if (on_frame)
        on_frame(device, buffer, dw_camera_timestamp(image));
}

static dw_status process_frame(freenect_device *device, int64_t deadline_ns) {
    dw_frame frame;
    dw_status status = dw_freenect_read(device, &frame, deadline_ns);
    if (status != DW_OK)
        return status;
    bool color_first =
        frame.images[DW_COLOR].device_time_ns < frame.images[DW_DEPTH].device_time_ns;
    dw_stream first = color_first ? DW_COLOR : DW_DEPTH, second = color_first ? DW_DEPTH : DW_COLOR;
    deliver(device, first, &frame.images[first]);
    deliver(device, second, &frame.images[second]);
    dw_frame_release(&frame);
    return DW_OK;
}

/* DW_INTERRUPTED if another thread has had a turn, in which it may have started a stream. */
static dw_status process_turn(freenect_context *context, int64_t deadline_ns) {
    freenect_device *device = &context->device;
    dw_fair_lock_take_patiently(&context->lock);
    if (!running_streams(device) && !device->ended) {
        dw_fair_lock_leave_and_wait(&context->lock, deadline_ns);
        return DW_INTERRUPTED;
    }
    dw_status status = process_frame(device, deadline_ns);
    dw_fair_lock_leave(&context->lock);
    return status;
}

int freenect_process_events_timeout(freenect_context *ctx, struct timeval *timeout) {
    double asked_ms = timeout ? timeout->tv_sec * 1e3 + timeout->tv_usec / 1e3 : LONGEST_WAIT_MS;
    int64_t deadline_ns =
        dw_clock_deadline_ns((int)__builtin_ceil(DW_CLAMP(asked_ms, 0, LONGEST_WAIT_MS)));
    dw_status status;
    do {
        status = process_turn(ctx, deadline_ns);
    } while (status == DW_INTERRUPTED && dw_clock_monotonic_ns() < deadline_ns);
    return status == DW_END ? -1 : 0;
}

int freenect_process_events(freenect_context *ctx) {
    return freenect_process_events_timeout(ctx, NULL);
}
