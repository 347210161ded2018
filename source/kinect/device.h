/* One opening of a Kinect: every call into libfreenect. Use a device on one thread only. */
#pragma once

#include "common/image/image.h"

#define DW_SERIAL_CAPACITY 64

typedef struct dw_kinect_request {
    char serial[DW_SERIAL_CAPACITY];    /* empty for any */
    int index;                          /* without a serial; -1 for the first that is free */
    dw_format formats[DW_STREAM_COUNT]; /* DW_PIXEL_NONE leaves a stream off */
    bool motor;

    dw_pool *pools[DW_STREAM_COUNT];
    /* Called from inside dw_kinect_device_pump. It takes over the image, which has no times yet. */
    void (*on_image)(void *user, dw_stream stream, dw_image *image, uint32_t stamp);
    void *user;
} dw_kinect_request;

typedef struct dw_kinect_identity {
    char serial[DW_SERIAL_CAPACITY]; /* empty where it has none of its own */
    bool alone;                      /* no other Kinect is plugged in */
    dw_kinect_parameters parameters; /* zero where the library cannot tell */
} dw_kinect_identity;

typedef struct dw_kinect_device dw_kinect_device;

/* `request` must outlive the device. DW_ERROR_IO is a failure of USB, which may pass, and
 * DW_ERROR_UNSUPPORTED a motor that is out of reach. */
dw_status dw_kinect_device_open(const dw_kinect_request *request, dw_kinect_device **device,
                                dw_kinect_identity *identity, dw_error *error);
/* Accepts NULL. */
void dw_kinect_device_close(dw_kinect_device *device);

/* After a failure of either, the device is good only for closing. Pumping handles what USB brings
 * within `timeout_ms`. */
dw_status dw_kinect_device_start(dw_kinect_device *device, dw_error *error);
dw_status dw_kinect_device_pump(dw_kinect_device *device, int timeout_ms, dw_error *error);
/* Ends the wait of that pump, or else of the next. This one call is safe on any thread. */
void dw_kinect_device_interrupt(dw_kinect_device *device);

/* For a device that was opened with its motor. */
dw_status dw_kinect_device_tilt(dw_kinect_device *device, double degrees, dw_error *error);
dw_status dw_kinect_device_led(dw_kinect_device *device, dw_led led, dw_error *error);
