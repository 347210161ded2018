#include "source/kinect/device.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "common/image/demosaic.h"
#include "source/kinect/device_state.h"
#include "source/kinect/last_error.h"

/* ---- Opening and closing ---- */

/* Before any change of video mode, which makes the device give another mode's registration. */
static dw_status read_parameters(const dw_kinect_device *device, dw_kinect_parameters *parameters,
                                 dw_error *error) {
    static const freenect_reg_info nothing;
    if (dw_freenect.is_fake)
        return DW_OK;
    freenect_registration given = dw_freenect.copy_registration(device->handle);
    *parameters = (dw_kinect_parameters){
        .start_lines = given.reg_pad_info.start_lines,
        .end_lines = given.reg_pad_info.end_lines,
        .cropping_lines = given.reg_pad_info.cropping_lines,
        .emitter_distance = given.zero_plane_info.dcmos_emitter_dist,
        .color_distance = given.zero_plane_info.dcmos_rcmos_dist,
        .reference_distance = given.zero_plane_info.reference_distance,
        .reference_pixel_size = given.zero_plane_info.reference_pixel_size,
        .const_shift = given.const_shift,
    };
    _Static_assert(sizeof given.reg_info == sizeof parameters->registration, "the same fields");
    memcpy(parameters->registration, &given.reg_info, sizeof given.reg_info);
    dw_freenect.destroy_registration(&given);
    /* libfreenect opens the device even if the reply with this part was lost. */
    if (memcmp(parameters->registration, &nothing, sizeof nothing) == 0)
        return dw_fail(error, DW_ERROR_IO,
                       "the Kinect does not send its calibration; plug it in again, and run "
                       "'depthwire doctor' to check its cables");
    return DW_OK;
}

/* A later model's motor is behind its audio device. If that is out of reach, libfreenect opens the
 * camera all the same, and then ignores every tilt. Only the accelerometer gives this away. */
static bool motor_answers(const dw_kinect_device *device) {
    if (dw_freenect.is_fake ||
        dw_freenect.enabled_subdevices(device->context) & FREENECT_DEVICE_MOTOR)
        return true;
    dw_freenect.update_tilt_state(device->handle);
    const freenect_raw_tilt_state *state = dw_freenect.get_tilt_state(device->handle);
    return state->accelerometer_x || state->accelerometer_y || state->accelerometer_z;
}

dw_status dw_kinect_device_open(const dw_kinect_request *request, dw_kinect_device **device,
                                dw_kinect_identity *identity, dw_error *error) {
    dw_kinect_device *made = calloc(1, sizeof *made);
    if (!made)
        return dw_fail_memory(error);
    made->request = request;
    dw_status status = dw_kinect_claim(made, identity, error);
    if (status == DW_OK && request->motor && !motor_answers(made))
        status = dw_kinect_fail_motor(error);
    if (status == DW_OK)
        status = read_parameters(made, &identity->parameters, error);
    if (status != DW_OK) {
        dw_kinect_device_close(made);
        return status;
    }
    *device = made;
    return DW_OK;
}

void dw_kinect_device_close(dw_kinect_device *device) {
    if (!device)
        return;
    if (device->started) {
        dw_freenect.stop_depth(device->handle);
        dw_freenect.stop_video(device->handle);
    }
    dw_kinect_release(device);
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++)
        free(device->buffers[stream]);
    free(device);
}

/* ---- Streaming ---- */

/* Out of memory, the image is lost. */
static void pass_on(freenect_device *handle, dw_stream stream, uint32_t stamp) {
    const dw_kinect_device *device = dw_freenect.get_user(handle);
    const dw_kinect_request *request = device->request;
    const dw_format *format = &request->formats[stream];
    dw_image image;
    void *pixels = dw_image_take(&image, request->pools[stream], format);
    if (!pixels)
        return;
    if (stream == DW_COLOR && device->demosaics)
        dw_demosaic_rows(device->buffers[stream], format->width, format->height, 0, format->height,
                         pixels);
    else
        memcpy(pixels, device->buffers[stream], dw_format_size(format));
    request->on_image(request->user, stream, &image, stamp);
}

static void on_depth(freenect_device *handle, void *pixels, uint32_t stamp) {
    (void)pixels;
    pass_on(handle, DW_DEPTH, stamp);
}

static void on_video(freenect_device *handle, void *pixels, uint32_t stamp) {
    (void)pixels;
    pass_on(handle, DW_COLOR, stamp);
}

static bool start_depth(dw_kinect_device *device) {
    freenect_frame_mode mode =
        dw_freenect.find_depth_mode(FREENECT_RESOLUTION_MEDIUM, FREENECT_DEPTH_11BIT);
    dw_freenect.set_depth_callback(device->handle, on_depth);
    dw_freenect.set_depth_buffer(device->handle, device->buffers[DW_DEPTH]);
    return dw_freenect.set_depth_mode(device->handle, mode) >= 0 &&
           dw_freenect.start_depth(device->handle) >= 0;
}

/* USB queues only 32 ms, and libfreenect's own demosaicing would use up much of that on a small
 * computer. Ours gives the same pixels. fakenect has no mosaic to give. */
static bool start_video(dw_kinect_device *device) {
    const dw_format *format = &device->request->formats[DW_COLOR];
    bool fake = dw_freenect.is_fake;
    device->demosaics = format->pixel == DW_PIXEL_RGB && !fake;
    freenect_frame_mode mode = dw_freenect.find_video_mode(
        format->width > DW_KINECT_WIDTH ? FREENECT_RESOLUTION_HIGH : FREENECT_RESOLUTION_MEDIUM,
        format->pixel == DW_PIXEL_GRAY ? FREENECT_VIDEO_IR_8BIT
        : fake                         ? FREENECT_VIDEO_RGB
                                       : FREENECT_VIDEO_BAYER);
    dw_freenect.set_video_callback(device->handle, on_video);
    dw_freenect.set_video_buffer(device->handle, device->buffers[DW_COLOR]);
    return (size_t)mode.bytes <= dw_format_size(format) &&
           dw_freenect.set_video_mode(device->handle, mode) >= 0 &&
           dw_freenect.start_video(device->handle) >= 0;
}

static dw_status fail_unplugged(dw_error *error) {
    return dw_fail(error, DW_ERROR_DEVICE, "the Kinect was unplugged; waiting for it to come back");
}

dw_status dw_kinect_device_start(dw_kinect_device *device, dw_error *error) {
    const dw_format *formats = device->request->formats;
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (formats[stream].pixel &&
            !(device->buffers[stream] = calloc(1, dw_format_size(&formats[stream]))))
            return dw_fail_memory(error);
    device->started = true;
    dw_freenect.set_user(device->handle, device);
    dw_kinect_error_clear();
    if ((!formats[DW_DEPTH].pixel || start_depth(device)) &&
        (!formats[DW_COLOR].pixel || start_video(device)) && !dw_kinect_stream_was_refused())
        return DW_OK;
    if (DW_KINECT_ERROR_IS(LIBUSB_ERROR_NO_DEVICE))
        return fail_unplugged(error);
    return dw_fail(error, DW_ERROR_DEVICE,
                   "USB refuses the Kinect's streams; give it a USB 2 controller of its own, or "
                   "try --streams depth");
}

dw_status dw_kinect_device_pump(dw_kinect_device *device, int timeout_ms, dw_error *error) {
    struct timeval timeout = {timeout_ms / 1000, timeout_ms % 1000 * 1000};
    int code = dw_freenect.process_events_timeout(device->context, &timeout);
    return code >= 0 || code == LIBUSB_ERROR_INTERRUPTED ? DW_OK : fail_unplugged(error);
}

void dw_kinect_device_interrupt(dw_kinect_device *device) {
    if (device->usb)
        dw_freenect.usb.interrupt_event_handler(device->usb);
}

/* ---- The motor ---- */

static dw_status check_obeyed(int code, dw_error *error) {
    if (code >= 0)
        return DW_OK;
    return dw_fail(error, DW_ERROR_DEVICE,
                   "the Kinect's motor does not answer (USB error %d); check its power cable",
                   code);
}

dw_status dw_kinect_device_tilt(dw_kinect_device *device, double degrees, dw_error *error) {
    return check_obeyed(dw_freenect.set_tilt_degs(device->handle, degrees), error);
}

dw_status dw_kinect_device_led(dw_kinect_device *device, dw_led led, dw_error *error) {
    return check_obeyed(dw_freenect.set_led(device->handle, (freenect_led_options)led), error);
}
