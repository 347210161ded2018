/* Images come straight from the sensors. librealsense's pipeline would pair them too, but drops and
 * repeats images to do so. */
#include "source/realsense/camera.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/queue.h"
#include "common/base/text.h"
#include "common/base/util.h"
#include "io/input_image.h"
#include "source/realsense/clock.h"

#define LIVE_QUEUE_LENGTH 64
#define BAG_QUEUE_LENGTH 4
#define BAG_TAIL_PERIODS 8
#define BAG_END_CHECK_MS 3
#define MAX_TIME_MS 4e12

typedef struct arrival {
    dw_stream stream;
    dw_image image;
    dw_rs2_stamp stamp;
    int64_t recorded_ns; /* the Unix time at which a bag got it; 0 if that is not known */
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

    /* Of a bag. */
    _Atomic int64_t first_position_ns, position_ns;
    int64_t errors_before;
    int64_t device_to_unix_ns;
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
    int64_t row = (int64_t)format->width * shape->size;
    if (!from || stride < row ||
        stride * (format->height - 1) + row > dw_rs2.get_frame_data_size(frame, NULL))
        return false;
    dw_input_image input = {from + shape->first, .row_stride = stride, .pixel_stride = shape->size,
                            .channel_stride = shape->channel_stride};
    void *to = dw_image_take(image, self->pools[shape->stream], format);
    if (to)
        dw_input_image_copy(&input, format, to, NULL);
    return to != NULL;
}

static int64_t time_of_arrival_ns(const rs2_frame *frame) {
    long long time_ms =
        dw_rs2.get_frame_metadata(frame, DW_RS2_FRAME_METADATA_TIME_OF_ARRIVAL, NULL);
    return time_ms > 0 && time_ms < (long long)MAX_TIME_MS ? time_ms * DW_NS_PER_MS : 0;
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
    else
        arrived->recorded_ns = time_of_arrival_ns(frame);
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
    arrival arrived = {0}, dropped;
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

static dw_status open_device(realsense *self, dw_error *error) {
    self->arrivals =
        dw_queue_create(sizeof(arrival), self->bag ? BAG_QUEUE_LENGTH : LIVE_QUEUE_LENGTH);
    if (!self->arrivals)
        return dw_fail_memory(error);
    self->errors_before = dw_rs2_errors_logged();
    if (self->bag)
        return dw_rs2_device_open_bag(&self->device, self->bag, &self->request, error);
    return dw_rs2_device_open_camera(&self->device, self->serial, &self->request, error);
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

/* librealsense stops at damage just as it does at the end, and only logs it. The time alone does
 * not tell, since the streams that are left out may go on for longer. */
static dw_status end_bag(const realsense *self, dw_error *error) {
    const dw_description *description = &self->mode.description;
    double read =
        (double)(self->position_ns - DW_MAX(self->first_position_ns, 0)) / DW_NS_PER_SECOND;
    double whole = (double)description->duration_ns / DW_NS_PER_SECOND;
    int64_t errors = dw_rs2_errors_logged();
    bool reached_end =
        whole - read < (errors < 0 ? BAG_TAIL_PERIODS : 0.5) / description->frame_rate;
    if (reached_end || (errors >= 0 && errors == self->errors_before))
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
        dw_rs2_clock_advance(self->clocks, arrived.stream, &arrived.stamp, &entry.lost_before);
    if (arrived.recorded_ns && !self->device_to_unix_ns)
        self->device_to_unix_ns = arrived.recorded_ns - entry.image.device_time_ns;
    if (!entry.image.host_time_ns && self->device_to_unix_ns)
        entry.image.host_time_ns = entry.image.device_time_ns + self->device_to_unix_ns;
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
