#include "source/kinect/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/image/demosaic.h"
#include "source/kinect/kinect.h"
#include "source/kinect/library.h"
#include "source/kinect/probe.h"

#define MAX_KINECTS 16

struct dw_kinect_device {
    const dw_kinect_request *request;
    libusb_context *usb; /* NULL under fakenect */
    freenect_context *context;
    freenect_device *handle;
    bool started;
    /* What the library fills. It passes on an image that has lost a few packets, so each stream
     * keeps to one buffer: the gap then shows the image before. */
    void *buffers[DW_STREAM_COUNT];
    bool demosaics; /* video lands as the sensor's mosaic, and is wanted as RGB */
};

typedef struct kinect_list {
    int count;
    bool has_denied; /* some cannot be opened, so no serial is known */
    char serials[MAX_KINECTS][DW_SERIAL_CAPACITY]; /* empty where not known */
} kinect_list;

/* libfreenect 0.5 returns -1 for every failure to open and 0 for a failure to start, and gives the
 * cause only to its log, whose callback has no pointer of ours. */
static _Thread_local char logged_error[160];

/* USB took none of a stream's transfers. */
static bool stream_was_refused(void) {
    return strstr(logged_error, "submit isochronous transfer 0:");
}

static void on_log(freenect_context *context, freenect_loglevel level, const char *message) {
    (void)context, (void)level;
    /* After the cause it says of each part that is not open that "it is not disabled". */
    if (!strstr(message, "not disabled") && !stream_was_refused())
        snprintf(logged_error, sizeof logged_error, "%.*s", (int)strcspn(message, "\n"), message);
}

/* A logged error ends in libusb's code, as a number or by name. */
static bool logged_error_is(int code, const char *name) {
    const char *cause = strrchr(logged_error, ':');
    return cause && (strtol(cause + 1, NULL, 10) == code || strstr(cause, name));
}

#define LOGGED_ERROR_IS(code) logged_error_is(code, #code)

/* ---- Finding and opening ---- */

static void list_kinects(freenect_context *context, kinect_list *found) {
    struct freenect_device_attributes *list = NULL;
    int count = dw_freenect.num_devices(context);
    *found = (kinect_list){count < MAX_KINECTS ? count : MAX_KINECTS};
    if (count <= 0 || dw_freenect.is_fake)
        return;
    /* The list leaves out cameras that cannot be opened, and then its places are no indices. */
    found->has_denied = dw_freenect.list_device_attributes(context, &list) != count;
    int index = 0;
    for (const struct freenect_device_attributes *item = list;
         !found->has_denied && index < found->count; item = item->next, index++) {
        /* Later models say all zeros when their audio device is out of reach. */
        if (item->camera_serial[strspn(item->camera_serial, "0")])
            snprintf(found->serials[index], DW_SERIAL_CAPACITY, "%s", item->camera_serial);
        dw_text_make_printable(found->serials[index], strlen(found->serials[index]));
    }
    dw_freenect.free_device_attributes(list);
}

static dw_status fail_denied(dw_error *error) {
    return dw_fail(error, DW_ERROR_DENIED,
                   "no permission to open the Kinect; run 'depthwire doctor' for the udev rule "
                   "that gives it");
}

static dw_status fail_absent(const dw_kinect_request *request, const kinect_list *found,
                             dw_error *error) {
    char others[256] = "";
    if (found->count <= 0)
        return dw_fail(error, DW_ERROR_DEVICE,
                       "no Kinect found; plug in its USB and power cables ('depthwire doctor' "
                       "checks them), or use the source 'demo'");
    if (request->serial[0] && found->has_denied)
        return fail_denied(error);
    for (int i = 0; i < found->count; i++)
        dw_text_append(others, sizeof others,
                       found->serials[i][0] ? "%skinect:%d (%s)" : "%skinect:%d", i ? ", " : "", i,
                       found->serials[i]);
    if (request->serial[0])
        return dw_fail(error, DW_ERROR_DEVICE, "no Kinect with serial %s found; plugged in: %s",
                       request->serial, others);
    return dw_fail(error, DW_ERROR_DEVICE, "no Kinect number %d found; plugged in: %s",
                   request->index, others);
}

static dw_status fail_busy(dw_error *error) {
    return dw_fail(error, DW_ERROR_DEVICE,
                   "the Kinect is in use by another program; stop that, or if it is 'depthwire "
                   "serve', read from tcp://127.0.0.1");
}

static dw_status fail_motor(dw_error *error) {
    if (strstr(logged_error, "firmware"))
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "this model's motor and LED need its audio firmware (%s); put audios.bin "
                       "in " DW_FIRMWARE_FOLDER,
                       logged_error);
    return dw_fail(error, DW_ERROR_UNSUPPORTED,
                   "the motor and LED, which a later model has in its audio device, do not answer; "
                   "run 'depthwire doctor', or plug the Kinect in again");
}

/* From version 0.6 on, a motor that is out of reach fails the whole opening. */
static dw_status fail_open(const dw_kinect_device *device, dw_error *error) {
    if (device->request->motor &&
        (strstr(logged_error, "firmware") || strstr(logged_error, "sibling")))
        return fail_motor(error);
    if (LOGGED_ERROR_IS(LIBUSB_ERROR_ACCESS))
        return fail_denied(error);
    if (LOGGED_ERROR_IS(LIBUSB_ERROR_BUSY))
        return fail_busy(error);
    return dw_fail(error, DW_ERROR_IO,
                   "cannot open the Kinect (%s); run 'depthwire doctor' to check its permissions "
                   "and cables",
                   logged_error[0] ? logged_error : "libfreenect gives no cause");
}

static bool is_requested(const dw_kinect_request *request, const kinect_list *found, int index) {
    if (request->serial[0])
        return strcasecmp(request->serial, found->serials[index]) == 0;
    return request->index < 0 || request->index == index;
}

static void close_context(dw_kinect_device *device) {
    if (device->context)
        dw_freenect.shutdown(device->context);
    if (device->usb)
        dw_freenect.usb.exit(device->usb);
    device->context = NULL;
    device->usb = NULL;
}

/* The context of libusb is ours, so that the probe numbers the cameras as libfreenect does. */
static bool open_context(dw_kinect_device *device) {
    libusb_context *usb = NULL;
    freenect_context *context;
    if (!dw_freenect.is_fake && dw_freenect.usb.init(&usb) < 0)
        return false;
    device->usb = usb;
    if (dw_freenect.init(&context, usb) < 0)
        return false;
    device->context = context;
    return true;
}

static dw_status new_context(dw_kinect_device *device, dw_error *error) {
    close_context(device);
    if (!open_context(device)) {
        return dw_fail(error, DW_ERROR_DEVICE,
                       "no Kinect found, as this system shows no USB; in a container pass "
                       "/dev/bus/usb in, or use the source 'demo'");
    }
    dw_freenect.set_log_level(device->context, FREENECT_LOG_WARNING);
    dw_freenect.set_log_callback(device->context, on_log);
    /* On later models the motor is behind the audio device, which needs firmware. */
    dw_freenect.select_subdevices(device->context,
                                  FREENECT_DEVICE_CAMERA |
                                      (device->request->motor ? FREENECT_DEVICE_MOTOR : 0));
    return DW_OK;
}

static dw_status open_index(dw_kinect_device *device, int index, dw_error *error) {
    if (device->usb && dw_kinect_is_held(device->usb, index))
        return fail_busy(error);
    logged_error[0] = '\0';
    if (dw_freenect.open_device(device->context, &device->handle, index) >= 0)
        return DW_OK;
    /* A failed open may leave half a device in the context. */
    device->handle = NULL;
    dw_status status = fail_open(device, error);
    DW_TRY(new_context(device, error));
    return status;
}

static dw_status open_requested(dw_kinect_device *device, dw_kinect_identity *identity,
                                dw_error *error) {
    const dw_kinect_request *request = device->request;
    kinect_list found;
    DW_TRY(new_context(device, error));
    list_kinects(device->context, &found);
    dw_status status = fail_absent(request, &found, error);
    for (int i = 0; i < found.count && device->context; i++) {
        if (!is_requested(request, &found, i) || (status = open_index(device, i, error)) != DW_OK)
            continue;
        *identity = (dw_kinect_identity){.alone = found.count == 1};
        memcpy(identity->serial, found.serials[i], sizeof identity->serial);
        break;
    }
    return status;
}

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
    dw_status status = open_requested(made, identity, error);
    if (status == DW_OK && request->motor && !motor_answers(made))
        status = fail_motor(error);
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
    if (device->handle)
        dw_freenect.close_device(device->handle);
    close_context(device);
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
    logged_error[0] = '\0';
    if ((!formats[DW_DEPTH].pixel || start_depth(device)) &&
        (!formats[DW_COLOR].pixel || start_video(device)) && !stream_was_refused())
        return DW_OK;
    if (LOGGED_ERROR_IS(LIBUSB_ERROR_NO_DEVICE))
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
