#include "source/kinect/camera.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/geometry/kinect.h"
#include "source/pairing.h"

typedef struct kinect {
    dw_kinect_request request;
    dw_kinect_device *device;
    dw_capture *capture;
    uint64_t replayed_images, image_count;

    dw_tick_clock clock;
    int64_t periods_ns[DW_STREAM_COUNT];
    int64_t last_time_ns[DW_STREAM_COUNT]; /* DW_NO_TIME until this device has sent one */

    dw_motor_setting motor; /* set again whenever the device comes back */
    dw_error no_motor;      /* why it is out of reach, until the device is lost */
} kinect;

/* The Kinect does not number its images, but its clock shows those that USB has lost. */
static uint64_t count_lost(kinect *self, dw_stream stream, int64_t time_ns) {
    int64_t last_ns = self->last_time_ns[stream], period_ns = self->periods_ns[stream];
    self->last_time_ns[stream] = time_ns;
    if (self->replayed_images || last_ns == DW_NO_TIME || time_ns - last_ns < period_ns)
        return 0;
    return (time_ns - last_ns - period_ns / 2) / period_ns;
}

static void on_image(void *user, dw_stream stream, dw_image *image, uint32_t stamp) {
    kinect *self = user;
    image->host_time_ns = dw_clock_unix_ns();
    image->device_time_ns =
        dw_tick_clock_time_ns(&self->clock, stream, stamp, dw_clock_monotonic_ns());
    self->image_count++;
    dw_capture_add(self->capture, stream,
                   &(dw_pairer_entry){*image, count_lost(self, stream, image->device_time_ns)});
}

/* ---- The motor ---- */

static dw_status apply(kinect *self, const dw_motor_setting *setting, dw_error *error) {
    if (setting->tilts)
        DW_TRY(dw_kinect_device_tilt(self->device, setting->degrees, error));
    return setting->lights ? dw_kinect_device_led(self->device, setting->led, error) : DW_OK;
}

/* This interrupts everybody's frames, so a refusal is remembered: some programs keep asking. */
static dw_status reopen_with_motor(kinect *self, dw_capture *capture, dw_error *error) {
    if (self->no_motor.status != DW_OK)
        return dw_fail(error, self->no_motor.status, "%s", self->no_motor.message);
    self->request.motor = true;
    dw_status status = dw_capture_reopen(capture, error);
    self->request.motor = status == DW_OK;
    if (status == DW_ERROR_DENIED)
        self->no_motor = *error;
    return status;
}

static dw_status kinect_move(void *camera, dw_capture *capture, const dw_motor_setting *setting,
                             dw_error *error) {
    kinect *self = camera;
    if (!self->request.motor && (self->device || self->no_motor.status != DW_OK))
        DW_TRY(reopen_with_motor(self, capture, error));
    if (self->device)
        DW_TRY(apply(self, setting, error));
    self->request.motor = true;
    if (setting->tilts) {
        self->motor.tilts = true;
        self->motor.degrees = setting->degrees;
    }
    if (setting->lights) {
        self->motor.lights = true;
        self->motor.led = setting->led;
    }
    return DW_OK;
}

/* ---- The device ---- */

static void describe(const dw_kinect_identity *identity, dw_description *description) {
    const dw_format *color = &description->streams[DW_COLOR].format;
    snprintf(description->name, sizeof description->name, "Kinect%s%s",
             identity->serial[0] ? " " : "", identity->serial);
    description->calibration =
        dw_kinect_calibration(&identity->parameters, color->pixel ? color : NULL);
}

static dw_status kinect_open(void *camera, dw_capture_mode *mode, dw_error *error) {
    kinect *self = camera;
    dw_kinect_identity identity;
    dw_status status = dw_kinect_device_open(&self->request, &self->device, &identity, error);
    /* Pictures matter more than a motor that cannot be had. */
    if (status == DW_ERROR_UNSUPPORTED) {
        self->no_motor = *error;
        self->request.motor = false;
        self->motor = (dw_motor_setting){0};
    }
    DW_TRY(status);
    /* Numbers shift as Kinects come and go, and another camera must not take this one's place. A
     * Kinect that was the only one may be swapped for a new one. */
    if (identity.serial[0] && !identity.alone)
        memcpy(self->request.serial, identity.serial, sizeof identity.serial);
    if (!self->replayed_images)
        describe(&identity, &mode->description);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        self->periods_ns[stream] = mode->periods_ns[stream];
        self->last_time_ns[stream] = DW_NO_TIME;
    }
    apply(self, &self->motor, NULL);
    return DW_OK;
}

static dw_status kinect_start(void *camera, dw_error *error) {
    return dw_kinect_device_start(((kinect *)camera)->device, error);
}

/* One call past the end would make fakenect print to stdout, or start again. */
static dw_status pump_dump(kinect *self, int timeout_ms, dw_error *error) {
    if (self->image_count >= self->replayed_images)
        return DW_END;
    if (dw_kinect_device_pump(self->device, timeout_ms, NULL) == DW_OK)
        return DW_OK;
    return dw_fail(error, DW_ERROR_DATA,
                   "fakenect stopped before the end of its dump, as it does at an empty line or "
                   "file; give the dump itself as the source");
}

static dw_status kinect_pump(void *camera, dw_capture *capture, int timeout_ms, dw_error *error) {
    kinect *self = camera;
    self->capture = capture;
    if (self->replayed_images)
        return pump_dump(self, timeout_ms, error);
    dw_status status = dw_kinect_device_pump(self->device, timeout_ms, error);
    if (status != DW_OK)
        self->no_motor.status = DW_OK;
    return status;
}

static void kinect_interrupt(void *camera) {
    dw_kinect_device_interrupt(((kinect *)camera)->device);
}

static void kinect_close(void *camera) {
    kinect *self = camera;
    dw_kinect_device_close(self->device);
    self->device = NULL;
}

static void kinect_destroy(void *camera) {
    kinect *self = camera;
    dw_pool_destroy(self->request.pools[DW_DEPTH]);
    dw_pool_destroy(self->request.pools[DW_COLOR]);
    free(self);
}

const dw_capture_ops dw_kinect_ops = {
    .name = "Kinect",
    .silence_remedy = "give it a USB 2 controller of its own",
    .open = kinect_open,
    .start = kinect_start,
    .pump = kinect_pump,
    .interrupt = kinect_interrupt,
    .close = kinect_close,
    .destroy = kinect_destroy,
    .move = kinect_move,
};

void *dw_kinect_camera_create(const dw_kinect_request *request, uint64_t replayed_images) {
    kinect *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->request = *request;
    self->request.on_image = on_image;
    self->request.user = self;
    self->request.pools[DW_DEPTH] = dw_pool_create();
    self->request.pools[DW_COLOR] = dw_pool_create();
    self->replayed_images = replayed_images;
    if (self->request.pools[DW_DEPTH] && self->request.pools[DW_COLOR])
        return self;
    kinect_destroy(self);
    return NULL;
}
