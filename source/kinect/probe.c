#include "source/kinect/probe.h"

enum { MICROSOFT = 0x045e, CAMERA = 0x02ae, CAMERA_FOR_WINDOWS = 0x02bf };

static bool is_camera(libusb_device *device) {
    struct libusb_device_descriptor facts;
    return dw_freenect.usb.get_device_descriptor(device, &facts) == 0 &&
           facts.idVendor == MICROSOFT &&
           (facts.idProduct == CAMERA || facts.idProduct == CAMERA_FOR_WINDOWS);
}

/* A kernel driver is no obstacle: libfreenect detaches it. */
static bool is_claimed(libusb_device *device) {
    libusb_device_handle *handle;
    if (dw_freenect.usb.open(device, &handle) != 0)
        return false;
    int code = LIBUSB_ERROR_OTHER;
    if (dw_freenect.usb.kernel_driver_active(handle, 0) != 1)
        code = dw_freenect.usb.claim_interface(handle, 0);
    if (code == 0)
        dw_freenect.usb.release_interface(handle, 0);
    dw_freenect.usb.close(handle);
    return code == LIBUSB_ERROR_BUSY;
}

bool dw_kinect_is_held(libusb_context *usb, int index) {
    libusb_device **devices;
    ssize_t count = dw_freenect.usb.get_device_list(usb, &devices);
    bool held = false;
    for (ssize_t i = 0, cameras = 0; i < count; i++)
        if (is_camera(devices[i]) && cameras++ == index)
            held = is_claimed(devices[i]);
    if (count >= 0)
        dw_freenect.usb.free_device_list(devices, 1);
    return held;
}
