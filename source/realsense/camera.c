/* Images come straight from the sensors. librealsense's pipeline would pair them too, but drops and
 * repeats images to do so. */
#include "source/realsense/camera.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/queue.h"
#include "common/base/text.h"
#include "common/base/util.h"
#include "source/realsense/clock.h"

#define LIVE_QUEUE_LENGTH 64
#define BAG_QUEUE_LENGTH 4
#define BAG_TAIL_PERIODS 8
#define BAG_END_CHECK_MS 50
#define MAX_TIME_MS 4e12

typedef struct arrival {
    dw_stream stream;
    dw_image image;
    dw_rs2_stamp stamp;
} arrival;

typedef struct realsense {
    char *bag;
    char serial[DW_RS2_SERIAL_CAPACITY];
    dw_rs2_request request;
    dw_pool *pools[DW_STREAM_COUNT];
    dw_rs2_clock clocks[DW_STREAM_COUNT];

    /* Of one opening. */
    dw_rs2_device device;
    dw_capture_mode mode;
    dw_queue *arrivals;
    _Atomic int64_t first_position_ns, position_ns; /* in a bag */
} realsense;

/* ---- On librealsense's threads ---- */

static const dw_rs2_profile *find_profile(const realsense *self, const rs2_frame *frame) {
    unsigned kind = 0, format = 0;
    int index = 0, identity, fps;
    dw_rs2.get_stream_profile_data(dw_rs2.get_frame_stream_profile(frame, NULL), &kind, &format,
                                   &index, &identity, &fps, NULL);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        const dw_rs2_profile *profile = &self->device.chosen[stream];
        if (profile->handle && profile->kind == kind && profile->index == index &&
            profile->format_number == format &&
            profile->width == dw_rs2.get_frame_width(frame, NULL) &&
            profile->height == dw_rs2.get_frame_height(frame, NULL))
            return profile;
    }
    return NULL;
}

/* False for an image that is damaged or finds no memory. The gap in the numbers then shows it. */
static bool copy_image(realsense *self, const rs2_frame *frame, const dw_rs2_format *shape,
                       dw_image *image) {
    const dw_format *format = &self->mode.description.streams[shape->stream].format;
    const uint8_t *from = dw_rs2.get_frame_data(frame, NULL);
    int64_t stride = dw_rs2.get_frame_stride_in_bytes(frame, NULL);
    int64_t row = (int64_t)format->width * dw_pixel_size(format->pixel);
    int64_t given_row = shape->stride ? row / shape->count * shape->stride : row;
    if (!from || stride < given_row ||
        stride * (format->height - 1) + given_row > dw_rs2.get_frame_data_size(frame, NULL))
        return false;
    uint8_t *to = dw_image_take(image, self->pools[shape->stream], format);
    for (uint32_t y = 0; to && y < format->height; y++)
        dw_rs2_convert_row(shape, from + y * stride, to + y * row, row);
    return to != NULL;
}

static void read_stamp(const realsense *self, const rs2_frame *frame, arrival *arrived) {
    double time_ms = fmin(fmax(dw_rs2.get_frame_timestamp(frame, NULL), 0), MAX_TIME_MS);
    arrived->stamp = (dw_rs2_stamp){
        .time_ns = llround(time_ms * 1000) * 1000,
        .number = dw_rs2.get_frame_number(frame, NULL),
        .is_hardware_time = dw_rs2.get_frame_timestamp_domain(frame, NULL) ==
                            DW_RS2_TIMESTAMP_DOMAIN_HARDWARE_CLOCK,
        .arrival_ns = self->bag ? 0 : dw_clock_monotonic_ns(),
    };
    if (!arrived->stamp.is_hardware_time)
        arrived->image.host_time_ns = arrived->stamp.time_ns;
    else if (!self->bag)
        arrived->image.host_time_ns = dw_clock_unix_ns();
}

/* At the end of a bag, librealsense waits only 10 s for a callback and then drops what it holds.
 * So the last images weigh nothing, and never wait for the reader. */
static void queue_from_bag(realsense *self, arrival *arrived) {
    int64_t position_ns = (int64_t)dw_rs2.playback_get_position(self->device.handle, NULL);
    if (self->first_position_ns < 0)
        self->first_position_ns = position_ns;
    self->position_ns = DW_MAX(self->position_ns, position_ns);
    int64_t left_ns = self->mode.description.duration_ns - (position_ns - self->first_position_ns);
    bool near_end = left_ns < BAG_TAIL_PERIODS * self->mode.periods_ns[arrived->stream];
    if (dw_queue_push(self->arrivals, arrived, near_end ? 0 : 1, DW_FOREVER) != DW_OK)
        dw_image_release(&arrived->image);
}

static void on_frame(rs2_frame *frame, void *camera) {
    realsense *self = camera;
    const dw_rs2_profile *profile = find_profile(self, frame);
    arrival arrived, dropped;
    bool whole = profile && copy_image(self, frame, profile->format, &arrived.image);
    if (whole) {
        arrived.stream = profile->format->stream;
        read_stamp(self, frame, &arrived);
    }
    dw_rs2.release_frame(frame);
    if (whole && self->bag)
        queue_from_bag(self, &arrived);
    else if (whole && dw_queue_push_dropping(self->arrivals, &arrived, &dropped))
        dw_image_release(&dropped.image);
}

/* ---- Opening ---- */

static dw_status open_bag(realsense *self, dw_error *error) {
    rs2_error *failure = NULL;
    rs2_device *handle = dw_rs2.context_add_device(dw_rs2.bags, self->bag, &failure);
    DW_TRY(dw_rs2_check(failure, DW_ERROR_DATA, "read it as a RealSense's bag", error));
    dw_rs2.context_remove_device(dw_rs2.bags, self->bag, NULL);
    dw_rs2_device_init(&self->device, handle);
    dw_rs2.playback_device_set_real_time(handle, false, NULL);
    /* Or the first sensor to start would set it playing, and the others' images would be lost. */
    dw_rs2.playback_device_pause(handle, NULL);
    return dw_rs2_device_open(&self->device, &self->request, error);
}

/* DW_ERROR_NOT_FOUND, with no message, for a camera of another serial, which is added to `others`.
 */
static dw_status try_camera(realsense *self, const rs2_device_list *list, int index,
                            char others[256], dw_error *error) {
    rs2_error *failure = NULL;
    rs2_device *handle = dw_rs2.create_device(list, index, &failure);
    DW_TRY(dw_rs2_check(failure, DW_ERROR_DEVICE,
                        "reach the RealSense ('depthwire doctor' checks it)", error));
    dw_rs2_device_init(&self->device, handle);
    dw_text_append(others, 256, "%srealsense:%s", *others ? ", " : "", self->device.serial);
    bool requested = !self->serial[0] || strcasecmp(self->serial, self->device.serial) == 0;
    dw_status status =
        requested ? dw_rs2_device_open(&self->device, &self->request, error) : DW_ERROR_NOT_FOUND;
    if (status != DW_OK)
        dw_rs2_device_close(&self->device);
    return status;
}

static dw_status open_first_free(realsense *self, const rs2_device_list *list, dw_error *error) {
    int count = dw_rs2.get_device_count(list, NULL);
    char others[256] = "";
    dw_status status = DW_ERROR_NOT_FOUND;
    for (int i = 0; i < count && status != DW_OK; i++) {
        dw_status outcome = try_camera(self, list, i, others, error);
        status = outcome == DW_ERROR_NOT_FOUND ? status : outcome;
    }
    /* Another camera must not take this one's place, unless it was the only one. */
    if (status == DW_OK && count > 1)
        memcpy(self->serial, self->device.serial, sizeof self->serial);
    if (status != DW_ERROR_NOT_FOUND)
        return status;
    if (*others)
        return dw_fail(error, DW_ERROR_DEVICE, "no RealSense with serial %s found; plugged in: %s",
                       self->serial, others);
    return dw_fail(error, DW_ERROR_DEVICE,
                   "no RealSense found; plug it in ('depthwire doctor' checks it), or use the "
                   "source 'demo'");
}

static dw_status open_camera(realsense *self, dw_error *error) {
    rs2_error *failure = NULL;
    rs2_device_list *list = dw_rs2.query_devices(dw_rs2.cameras, &failure);
    DW_TRY(dw_rs2_check(failure, DW_ERROR_DEVICE, "look for a RealSense", error));
    dw_status status = open_first_free(self, list, error);
    dw_rs2.delete_device_list(list);
    return status;
}

static dw_status open_device(realsense *self, dw_error *error) {
    self->arrivals =
        dw_queue_create(sizeof(arrival), self->bag ? BAG_QUEUE_LENGTH : LIVE_QUEUE_LENGTH);
    if (!self->arrivals)
        return dw_fail_memory(error);
    return self->bag ? open_bag(self, error) : open_camera(self, error);
}

/* ---- The calls of the capture ---- */

static void realsense_close(void *camera) {
    realsense *self = camera;
    if (self->arrivals)
        dw_queue_close(self->arrivals);
    dw_rs2_device_close(&self->device);
    for (arrival unread; self->arrivals && dw_queue_pop(self->arrivals, &unread, 0) == DW_OK;)
        dw_image_release(&unread.image);
    dw_queue_destroy(self->arrivals);
    self->arrivals = NULL;
}

static dw_status realsense_open(void *camera, dw_capture_mode *mode, dw_error *error) {
    realsense *self = camera;
    dw_status status = open_device(self, error);
    if (status != DW_OK) {
        realsense_close(self);
        return status;
    }
    dw_rs2_describe(&self->device, &self->mode);
    if (self->bag) {
        uint64_t duration_ns = dw_rs2.playback_get_duration(self->device.handle, NULL);
        self->mode.description.duration_ns = DW_CLAMP(duration_ns, 1, DW_MAX_TIME_NS);
    }
    if (self->bag && self->device.left_out[0])
        dw_text_append(self->mode.remark, sizeof self->mode.remark,
                       "these streams of the bag are left out: %s", self->device.left_out);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        self->clocks[stream].period_ns = self->mode.periods_ns[stream];
        self->clocks[stream].is_continuous = false;
    }
    *mode = self->mode;
    return DW_OK;
}

static dw_status realsense_start(void *camera, dw_error *error) {
    realsense *self = camera;
    DW_TRY(dw_rs2_device_start(&self->device, on_frame, self, error));
    if (self->bag)
        dw_rs2.playback_device_resume(self->device.handle, NULL);
    return DW_OK;
}

/* librealsense stops at damage just as it does at the end, and tells nobody. */
static dw_status end_bag(const realsense *self, dw_error *error) {
    const dw_description *description = &self->mode.description;
    double read = (double)self->position_ns / DW_NS_PER_SECOND;
    double whole = (double)description->duration_ns / DW_NS_PER_SECOND;
    if (whole - read < BAG_TAIL_PERIODS / description->frame_rate)
        return DW_END;
    return dw_fail(error, DW_ERROR_DATA, "only the first %.1f s of its %.1f s can be read", read,
                   whole);
}

static dw_status realsense_pump(void *camera, dw_capture *capture, int timeout_ms,
                                dw_error *error) {
    realsense *self = camera;
    /* The C interface has no callback for the end of a bag. */
    bool stopped = self->bag && dw_rs2.playback_device_get_current_status(
                                    self->device.handle, NULL) == DW_RS2_PLAYBACK_STATUS_STOPPED;
    if (self->bag)
        timeout_ms = stopped ? 0 : BAG_END_CHECK_MS;
    arrival arrived;
    if (dw_queue_pop(self->arrivals, &arrived, timeout_ms) != DW_OK)
        return stopped ? end_bag(self, error) : DW_OK;
    dw_pairer_entry entry = {arrived.image};
    entry.image.device_time_ns =
        dw_rs2_clock_advance(&self->clocks[arrived.stream], &arrived.stamp, &entry.lost_before);
    dw_capture_add(capture, arrived.stream, &entry);
    return DW_OK;
}

static void realsense_interrupt(void *camera) {
    dw_queue_interrupt(((realsense *)camera)->arrivals);
}

static void realsense_destroy(void *camera) {
    realsense *self = camera;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        dw_pool_destroy(self->pools[stream]);
    free(self->bag);
    free(self);
}

static realsense *create(const char *bag, const char *serial, const dw_rs2_request *request) {
    realsense *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->request = *request;
    self->first_position_ns = -1;
    snprintf(self->serial, sizeof self->serial, "%s", serial);
    bool whole = !bag || (self->bag = strdup(bag));
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        whole = whole && (self->pools[stream] = dw_pool_create());
    if (whole)
        return self;
    realsense_destroy(self);
    return NULL;
}

dw_status dw_rs2_capture_open(const char *bag, const char *serial, const dw_rs2_request *request,
                              const dw_driver_setup *setup, dw_driver **driver, dw_error *error) {
    static const dw_capture_ops ops = {
        .name = "RealSense",
        .silence_remedy = "use a USB 3 port and cable, or a lower --resolution or --fps",
        .open = realsense_open,
        .start = realsense_start,
        .pump = realsense_pump,
        .interrupt = realsense_interrupt,
        .close = realsense_close,
        .destroy = realsense_destroy,
    };
    DW_TRY(dw_rs2_load(error));
    dw_capture_plan plan = {&ops, create(bag, serial, request), .replays = bag != NULL};
    if (!plan.camera)
        return dw_fail_memory(error);
    dw_rs2_describe_typical(request, &plan.mode);
    return dw_capture_open(&plan, setup, driver, error);
}
