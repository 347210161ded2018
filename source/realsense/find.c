/* Finds the device that a source names: a camera on this machine, or a recording. */
#include <string.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "source/realsense/device.h"

dw_status dw_rs2_device_open_bag(dw_rs2_device *device, const char *path,
                                 const dw_rs2_request *request, dw_error *error) {
    rs2_error *failure = NULL;
    rs2_device *handle = dw_rs2.context_add_device(dw_rs2.bags, path, &failure);
    DW_TRY(dw_rs2_check(failure, DW_ERROR_DATA, "read it as a RealSense's bag", error));
    dw_rs2.context_remove_device(dw_rs2.bags, path, NULL);
    dw_rs2_device_init(device, handle);
    dw_rs2.playback_device_set_real_time(handle, false, NULL);
    /* Or the first sensor to start would set it playing, and the others' images would be lost. */
    dw_rs2.playback_device_pause(handle, NULL);
    return dw_rs2_device_open(device, request, error);
}

typedef struct search {
    dw_rs2_device *device;
    const char *serial;
    const dw_rs2_request *request;
    char seen[256]; /* names the cameras so far */
} search;

/* DW_ERROR_NOT_FOUND, with no message, for a camera of another serial. */
static dw_status try_camera(search *self, const rs2_device_list *list, int index, dw_error *error) {
    dw_rs2_device *device = self->device;
    rs2_error *failure = NULL;
    rs2_device *handle = dw_rs2.create_device(list, index, &failure);
    DW_TRY(dw_rs2_check(failure, DW_ERROR_DEVICE,
                        "reach the RealSense ('depthwire doctor' checks it)", error));
    dw_rs2_device_init(device, handle);
    dw_text_append(self->seen, sizeof self->seen, "%srealsense:%s", *self->seen ? ", " : "",
                   device->serial);
    bool requested = !*self->serial || strcasecmp(self->serial, device->serial) == 0;
    dw_status status =
        requested ? dw_rs2_device_open(device, self->request, error) : DW_ERROR_NOT_FOUND;
    if (status != DW_OK)
        dw_rs2_device_close(device);
    return status;
}

static dw_status fail_absent(const search *self, dw_error *error) {
    if (*self->seen)
        return dw_fail(error, DW_ERROR_DEVICE, "no RealSense with serial %s found; plugged in: %s",
                       self->serial, self->seen);
    return dw_fail(error, DW_ERROR_DEVICE,
                   "no RealSense found; plug it in ('depthwire doctor' checks it), or use the "
                   "source 'demo'");
}

dw_status dw_rs2_device_open_camera(dw_rs2_device *device, char serial[DW_RS2_SERIAL_CAPACITY],
                                    const dw_rs2_request *request, dw_error *error) {
    rs2_error *failure = NULL;
    rs2_device_list *list = dw_rs2.query_devices(dw_rs2.cameras, &failure);
    DW_TRY(dw_rs2_check(failure, DW_ERROR_DEVICE, "look for a RealSense", error));
    search self = {device, serial, request};
    int count = dw_rs2.get_device_count(list, NULL);
    dw_status status = DW_ERROR_NOT_FOUND;
    for (int i = 0; i < count && status != DW_OK; i++) {
        dw_status outcome = try_camera(&self, list, i, error);
        if (outcome != DW_ERROR_NOT_FOUND)
            status = outcome;
    }
    dw_rs2.delete_device_list(list);
    if (status == DW_OK && count > 1)
        memcpy(serial, device->serial, DW_RS2_SERIAL_CAPACITY);
    return status == DW_ERROR_NOT_FOUND ? fail_absent(&self, error) : status;
}
