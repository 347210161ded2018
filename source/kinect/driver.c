#include "source/kinect/kinect.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/geometry/kinect.h"
#include "source/folder/layout.h"
#include "source/kinect/capture.h"
#include "source/kinect/library.h"

#define HIGH_RESOLUTION_RATE 10
#define INFRARED_HEIGHT 488
/* Room for the pairer's burst, and little more: fakenect waits for the reader. */
#define REPLAY_BACKLOG 7
/* Enough to ride out a hiccup, and too few to make a viewer late. */
#define FRESH_BACKLOG 3

typedef struct kinect {
    dw_driver driver;
    const dw_source_options *options;
    dw_waiter *waiter;
    dw_capture *capture;
    bool endless;
    bool missing; /* the reader has been told that there is no camera */
} kinect;

static void describe_device(kinect *self) {
    dw_description *description = &self->driver.description;
    const dw_format *color = &description->streams[DW_COLOR].format;
    dw_kinect_identity identity = dw_capture_identity(self->capture);
    snprintf(description->name, sizeof description->name, "Kinect%s%s",
             identity.serial[0] ? " " : "", identity.serial);
    description->calibration =
        dw_kinect_calibration(&identity.parameters, color->pixel ? color : NULL);
}

static dw_status outlast_dump(kinect *self, int timeout_ms) {
    if (!self->missing)
        dw_notify(self->options, DW_NOTICE_NO_CAMERA,
                  "the Kinect is gone: fakenect has played its whole dump");
    self->missing = true;
    dw_waiter_sleep_until(self->waiter, dw_clock_deadline_ns(timeout_ms));
    return DW_TIMEOUT;
}

static bool is_outage(dw_status status) {
    return status != DW_OK && status != DW_END && status != DW_TIMEOUT;
}

static dw_status kinect_read(dw_driver *driver, dw_frame *frame, int timeout_ms, dw_error *error) {
    (void)error;
    kinect *self = (kinect *)driver;
    dw_error outage;
    dw_status status;
    while (is_outage(status = dw_capture_next(self->capture, timeout_ms, frame, &outage))) {
        self->missing = true;
        dw_notify(self->options, DW_NOTICE_NO_CAMERA, "%s", outage.message);
    }
    if (status == DW_END && self->endless)
        return outlast_dump(self, timeout_ms);
    if (status == DW_OK && driver->live)
        describe_device(self);
    if (status == DW_OK && self->missing) {
        self->missing = false;
        dw_notify(self->options, DW_NOTICE_STREAMING, "%s is streaming", driver->description.name);
    }
    return status;
}

static dw_status kinect_tilt(dw_driver *driver, double degrees, dw_error *error) {
    dw_motor_setting setting = {.tilts = true, .degrees = degrees};
    return dw_capture_move(((kinect *)driver)->capture, &setting, error);
}

static dw_status kinect_led(dw_driver *driver, dw_led led, dw_error *error) {
    dw_motor_setting setting = {.lights = true, .led = led};
    return dw_capture_move(((kinect *)driver)->capture, &setting, error);
}

static void kinect_close(dw_driver *driver) {
    dw_capture_close(((kinect *)driver)->capture);
    free(driver);
}

/* ---- Opening ---- */

static dw_status read_name(const char *name, dw_kinect_wish *wish, dw_error *error) {
    const char *colon = strchr(name, ':'), *choice = colon ? colon + 1 : "";
    size_t length = strlen(choice);
    wish->index = -1;
    if (colon && (length == 0 || length >= sizeof wish->serial))
        return dw_fail(error, DW_ERROR_USAGE,
                       "'%s' names no Kinect; write kinect, kinect:NUMBER or kinect:SERIAL", name);
    /* A serial may be all digits, but has a dozen of them. */
    if (colon && length <= 2 && strspn(choice, "0123456789") == length)
        wish->index = (int)strtol(choice, NULL, 10);
    else
        memcpy(wish->serial, choice, length + 1);
    return DW_OK;
}

static dw_status plan_streams(const dw_kinect_options *options, unsigned streams,
                              dw_capture_plan *plan, dw_error *error) {
    bool depth = streams & DW_STREAM_BIT(DW_DEPTH), high = options->high_resolution;
    dw_pixel video = (dw_pixel[]){DW_PIXEL_RGB, DW_PIXEL_BAYER, DW_PIXEL_GRAY}[options->video];
    bool infrared = video == DW_PIXEL_GRAY;
    if (depth) {
        plan->wish.formats[DW_DEPTH] = (dw_format){DW_PIXEL_DISPARITY, DW_KINECT_WIDTH,
                                                   DW_KINECT_HEIGHT, .hole = DW_DISPARITY_HOLE};
        plan->periods_ns[DW_DEPTH] = DW_NS_PER_SECOND / DW_KINECT_FRAME_RATE;
    }
    if (!(streams & DW_STREAM_BIT(DW_COLOR)))
        return DW_OK;
    if (depth && high && infrared)
        return dw_fail(error, DW_ERROR_USAGE,
                       "a Kinect cannot send depth with high-resolution infrared; add --streams "
                       "color");
    plan->wish.formats[DW_COLOR] =
        high ? (dw_format){video, 1280, 1024}
             : (dw_format){video, DW_KINECT_WIDTH, infrared ? INFRARED_HEIGHT : DW_KINECT_HEIGHT};
    plan->periods_ns[DW_COLOR] =
        DW_NS_PER_SECOND / (high ? HIGH_RESOLUTION_RATE : DW_KINECT_FRAME_RATE);
    return DW_OK;
}

/* fakenect tells neither its calibration, nor which streams it has, nor where it ends: its dump
 * does. */
static dw_status study_dump(const dw_directory *dump, const dw_source_options *options,
                            dw_capture_plan *plan, dw_description *description, dw_error *error) {
    dw_listing listing = {0};
    dw_folder_layout layout;
    dw_status status = dw_layout_list(dump, options, &layout, &listing, error);
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++) {
        if (listing.series[stream].count == 0) {
            plan->wish.formats[stream] = (dw_format){0};
            plan->periods_ns[stream] = 0;
        }
        description->streams[stream].format = plan->wish.formats[stream];
        plan->replayed_images += plan->periods_ns[stream] ? listing.series[stream].count : 0;
    }
    dw_listing_destroy(&listing);
    DW_TRY(status);
    return dw_layout_describe(dump, options, DW_LAYOUT_DUMP, true, description, error);
}

static dw_status plan_replay(const dw_source_options *options, dw_capture_plan *plan,
                             dw_description *description, dw_error *error) {
    const dw_format *color = &plan->wish.formats[DW_COLOR];
    if (color->pixel && (color->pixel != DW_PIXEL_RGB || color->width != DW_KINECT_WIDTH))
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "fakenect plays only RGB at 640x480; drop --video and --high-resolution");
    dw_directory dump;
    dw_status status = dw_directory_open(&dump, getenv("FAKENECT_PATH"), error);
    if (status == DW_OK)
        status = study_dump(&dump, options, plan, description, error);
    dw_directory_close(&dump);
    snprintf(description->name, sizeof description->name, "Kinect played by fakenect");
    plan->backlog = REPLAY_BACKLOG;
    return status;
}

static dw_status set_up(kinect *self, const dw_driver_setup *setup, dw_error *error) {
    dw_kinect_options own = {0};
    DW_TRY(dw_named_options_apply(dw_kinect_source.options, setup->options->named, &own, error));
    dw_description *description = &self->driver.description;
    dw_capture_plan plan = {
        .backlog = setup->options->complete ? DW_CAPTURE_MAX_BACKLOG : FRESH_BACKLOG,
        .wait = setup->options->wait,
        .waiter = setup->waiter,
        .wish.motor = setup->uses_motor,
    };
    DW_TRY(read_name(setup->name, &plan.wish, error));
    DW_TRY(plan_streams(&own, setup->options->streams, &plan, error));
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++)
        description->streams[stream].format = plan.wish.formats[stream];
    bool slow = own.high_resolution && !plan.periods_ns[DW_DEPTH];
    description->frame_rate = slow ? HIGH_RESOLUTION_RATE : DW_KINECT_FRAME_RATE;
    description->has_motor = true;
    self->options = setup->options;
    self->waiter = setup->waiter;
    self->endless = own.outlasts_dump;
    DW_TRY(dw_freenect_load(error));
    self->driver.live = !dw_freenect.is_fake;

    if (!self->driver.live)
        DW_TRY(plan_replay(setup->options, &plan, description, error));
    DW_TRY(dw_capture_open(&plan, &self->capture, error));
    if (self->driver.live)
        describe_device(self);
    return DW_OK;
}

dw_status dw_kinect_open(const dw_driver_setup *setup, dw_driver **driver, dw_error *error) {
    static const dw_driver_ops ops = {kinect_read, kinect_close, .tilt = kinect_tilt,
                                      .led = kinect_led};
    kinect *self = calloc(1, sizeof *self);
    if (!self)
        return dw_fail_memory(error);
    self->driver.ops = &ops;
    dw_status status = set_up(self, setup, error);
    if (status == DW_OK)
        *driver = &self->driver;
    else
        free(self);
    return status;
}
