/* Contexts, the log, and finding and opening the device. */
#include "client/freenect/context.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/geometry/kinect.h"
#include "source/handover.h"

#define LISTED_SERIAL "depthwire"
#define SUBDEVICES (FREENECT_DEVICE_MOTOR | FREENECT_DEVICE_CAMERA)

/* By this the Kinect's driver knows not to take this library for libfreenect. */
extern const bool freenect_is_depthwire_stand_in;
const bool freenect_is_depthwire_stand_in = true;

/* ---- The log ---- */

void dw_freenect_log(freenect_context *context, freenect_loglevel level, const char *message) {
    if (level > context->log_level)
        return;
    char line[2 * sizeof(dw_error)] = "";
    dw_text_append(line, sizeof line, "depthwire: %s\n", message);
    freenect_log_cb on_log = context->on_log;
    if (on_log)
        on_log(context, level, line);
    else
        fputs(line, stderr);
}

int dw_freenect_fail(freenect_device *device, const char *message) {
    dw_freenect_log(device->context, FREENECT_LOG_ERROR, message);
    return -1;
}

int dw_freenect_result(freenect_device *device, dw_status status, const dw_error *error) {
    return status == DW_OK ? 0 : dw_freenect_fail(device, error->message);
}

static void log_notice(void *context, dw_notice notice, const char *message) {
    (void)notice;
    dw_freenect_log(context, FREENECT_LOG_WARNING, message);
}

void freenect_set_log_level(freenect_context *ctx, freenect_loglevel level) {
    ctx->log_level = level;
}

void freenect_set_log_callback(freenect_context *ctx, freenect_log_cb cb) {
    ctx->on_log = cb;
}

/* ---- Contexts ---- */

int freenect_init(freenect_context **ctx, freenect_usb_context *usb_ctx) {
    (void)usb_ctx;
    freenect_context *context = *ctx = calloc(1, sizeof *context);
    if (!context)
        return -1;
    context->lock = (dw_fair_lock)DW_FAIR_LOCK_INIT;
    context->log_level = FREENECT_LOG_WARNING;
    context->subdevices = SUBDEVICES;
    context->device.context = context;
    return 0;
}

int freenect_shutdown(freenect_context *ctx) {
    freenect_close_device(&ctx->device);
    free(ctx);
    return 0;
}

int freenect_supported_subdevices(void) {
    return SUBDEVICES;
}

void freenect_select_subdevices(freenect_context *ctx, freenect_device_flags subdevs) {
    ctx->subdevices = subdevs & SUBDEVICES;
}

freenect_device_flags freenect_enabled_subdevices(freenect_context *ctx) {
    return ctx->subdevices;
}

/* ---- The device ---- */

int freenect_num_devices(freenect_context *ctx) {
    (void)ctx;
    return dw_handover_name() ? 1 : 0;
}

int freenect_list_device_attributes(freenect_context *ctx,
                                    struct freenect_device_attributes **attribute_list) {
    *attribute_list = NULL;
    if (freenect_num_devices(ctx) == 0)
        return 0;
    if (!(*attribute_list = malloc(sizeof **attribute_list)))
        return -1;
    **attribute_list = (struct freenect_device_attributes){.camera_serial = LISTED_SERIAL};
    return 1;
}

void freenect_free_device_attributes(struct freenect_device_attributes *attribute_list) {
    free(attribute_list);
}

static dw_status open_device(freenect_device *device, int index, dw_error *error) {
    if (index != 0)
        return dw_fail(error, DW_ERROR_DEVICE, "there is no device %d; the source is device 0",
                       index);
    if (device->camera.source)
        return dw_fail(error, DW_ERROR_DEVICE, "device 0 is already open");
    freenect_context *context = device->context;
    *device = (freenect_device){.context = context};
    dw_source_options options = {
        .rate = DW_RATE_RECORDED, .on_notice = log_notice, .user = context};
    DW_TRY(dw_camera_open(&device->camera, &options, error));

    const dw_calibration *own = &device->camera.description.calibration;
    dw_calibration as_kinect = dw_kinect_calibration(&own->kinect, NULL);
    device->kinect = as_kinect.kinect;
    device->lens = (own->intrinsics[DW_DEPTH].fx > 0 ? own : &as_kinect)->intrinsics[DW_DEPTH];
    device->registered = own->registered;
    device->streams[DW_DEPTH].mode =
        dw_freenect_find_mode(DW_DEPTH, FREENECT_RESOLUTION_MEDIUM, FREENECT_DEPTH_11BIT);
    device->streams[DW_COLOR].mode =
        dw_freenect_find_mode(DW_COLOR, FREENECT_RESOLUTION_MEDIUM, FREENECT_VIDEO_RGB);
    return DW_OK;
}

int freenect_open_device(freenect_context *ctx, freenect_device **dev, int index) {
    dw_error error;
    dw_fair_lock_take(&ctx->lock);
    dw_status status = open_device(&ctx->device, index, &error);
    dw_fair_lock_leave(&ctx->lock);
    if (status == DW_OK)
        *dev = &ctx->device;
    return dw_freenect_result(&ctx->device, status, &error);
}

/* A program that is set up with its Kinect's real serial number finds that Kinect too. */
static bool has_serial(const freenect_device *device, const char *serial) {
    const char *last_word = strrchr(device->camera.description.name, ' ');
    return strcmp(serial, LISTED_SERIAL) == 0 || (last_word && strcmp(serial, last_word + 1) == 0);
}

int freenect_open_device_by_camera_serial(freenect_context *ctx, freenect_device **dev,
                                          const char *camera_serial) {
    freenect_device *device;
    if (freenect_open_device(ctx, &device, 0) < 0)
        return -1;
    if (!has_serial(device, camera_serial)) {
        freenect_close_device(device);
        return dw_freenect_fail(device,
                                "the source has another serial number; use '" LISTED_SERIAL "'");
    }
    *dev = device;
    return 0;
}

int freenect_close_device(freenect_device *dev) {
    dw_fair_lock_take(&dev->context->lock);
    dev->streams[DW_DEPTH].running = dev->streams[DW_COLOR].running = dev->ended = false;
    dw_camera_close(&dev->camera);
    freenect_destroy_registration(&dev->tables);
    dw_fair_lock_leave(&dev->context->lock);
    return 0;
}

void freenect_set_user(freenect_device *dev, void *user) {
    dev->user = user;
}

void *freenect_get_user(freenect_device *dev) {
    return dev->user;
}
