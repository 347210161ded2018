/* Finding the Kinect that was asked for, and saying why it cannot be had. */
#include <stdio.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/base/util.h"
#include "source/kinect/device_state.h"
#include "source/kinect/kinect.h"
#include "source/kinect/last_error.h"
#include "source/kinect/probe.h"

#define MAX_KINECTS 16

typedef struct kinect_list {
    int count;
    bool has_denied; /* some cannot be opened, so no serial is known */
    char serials[MAX_KINECTS][DW_SERIAL_CAPACITY]; /* empty where not known */
} kinect_list;

static void list_kinects(freenect_context *context, kinect_list *found) {
    struct freenect_device_attributes *list = NULL;
    int count = dw_freenect.num_devices(context);
    *found = (kinect_list){DW_MIN(count, MAX_KINECTS)};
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

dw_status dw_kinect_fail_motor(dw_error *error) {
    const char *cause = dw_kinect_error_text();
    if (strstr(cause, "firmware"))
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "this model's motor and LED need its audio firmware (%s); put audios.bin "
                       "in " DW_FIRMWARE_FOLDER,
                       cause);
    return dw_fail(error, DW_ERROR_UNSUPPORTED,
                   "the motor and LED, which a later model has in its audio device, do not answer; "
                   "run 'depthwire doctor', or plug the Kinect in again");
}

/* From version 0.6 on, a motor that is out of reach fails the whole opening. */
static dw_status fail_open(const dw_kinect_device *device, dw_error *error) {
    const char *cause = dw_kinect_error_text();
    if (device->request->motor && (strstr(cause, "firmware") || strstr(cause, "sibling")))
        return dw_kinect_fail_motor(error);
    if (DW_KINECT_ERROR_IS(LIBUSB_ERROR_ACCESS))
        return fail_denied(error);
    if (DW_KINECT_ERROR_IS(LIBUSB_ERROR_BUSY))
        return fail_busy(error);
    return dw_fail(error, DW_ERROR_IO,
                   "cannot open the Kinect (%s); run 'depthwire doctor' to check its permissions "
                   "and cables",
                   cause[0] ? cause : "libfreenect gives no cause");
}

static bool is_requested(const dw_kinect_request *request, const kinect_list *found, int index) {
    if (request->serial[0])
        return strcasecmp(request->serial, found->serials[index]) == 0;
    return request->index < 0 || request->index == index;
}

void dw_kinect_release(dw_kinect_device *device) {
    if (device->handle)
        dw_freenect.close_device(device->handle);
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
    dw_kinect_release(device);
    if (!open_context(device)) {
        return dw_fail(error, DW_ERROR_DEVICE,
                       "no Kinect found, as this system shows no USB; in a container pass "
                       "/dev/bus/usb in, or use the source 'demo'");
    }
    dw_kinect_errors_watch(device->context);
    /* On later models the motor is behind the audio device, which needs firmware. */
    dw_freenect.select_subdevices(device->context,
                                  FREENECT_DEVICE_CAMERA |
                                      (device->request->motor ? FREENECT_DEVICE_MOTOR : 0));
    return DW_OK;
}

static dw_status open_index(dw_kinect_device *device, int index, dw_error *error) {
    if (device->usb && dw_kinect_is_held(device->usb, index))
        return fail_busy(error);
    dw_kinect_error_clear();
    if (dw_freenect.open_device(device->context, &device->handle, index) >= 0)
        return DW_OK;
    /* A failed open may leave half a device in the context. */
    device->handle = NULL;
    dw_status status = fail_open(device, error);
    DW_TRY(new_context(device, error));
    return status;
}

dw_status dw_kinect_claim(dw_kinect_device *device, dw_kinect_identity *identity, dw_error *error) {
    const dw_kinect_request *request = device->request;
    kinect_list found;
    DW_TRY(new_context(device, error));
    list_kinects(device->context, &found);
    dw_status status = fail_absent(request, &found, error);
    for (int i = 0; i < found.count && device->context; i++) {
        if (!is_requested(request, &found, i))
            continue;
        status = open_index(device, i, error);
        if (status == DW_OK) {
            *identity = (dw_kinect_identity){.alone = found.count == 1};
            memcpy(identity->serial, found.serials[i], sizeof identity->serial);
            break;
        }
    }
    return status;
}
