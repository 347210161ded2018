/* Shared by the files that make up a device. */
#pragma once

#include "source/kinect/device.h"
#include "source/kinect/library.h"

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

/* In bus.c. The first finds the requested Kinect and opens it. Release it even if that fails. */
dw_status dw_kinect_claim(dw_kinect_device *device, dw_kinect_identity *identity, dw_error *error);
void dw_kinect_release(dw_kinect_device *device);

/* Why a motor that was asked for is out of reach. */
dw_status dw_kinect_fail_motor(dw_error *error);
