/* The thread that owns a Kinect. It pairs images into frames, notices when the device is unplugged
 * or stalls, and opens it again. */
#pragma once

#include "source/kinect/device.h"
#include "source/waiter.h"

typedef struct dw_capture_plan {
    dw_kinect_wish wish; /* its pools and callback are left to the capture */
    int64_t periods_ns[DW_STREAM_COUNT];
    unsigned backlog;  /* the frames kept for a slow reader; at most DW_CAPTURE_MAX_BACKLOG */
    bool wait;         /* for a device that cannot be opened at the start */
    dw_waiter *waiter; /* the reader's */
    /* Under fakenect, the images in the dump. Capture then waits for the reader, and ends after
     * that many. */
    uint64_t replayed_images;
} dw_capture_plan;

#define DW_CAPTURE_MAX_BACKLOG 30

typedef struct dw_capture dw_capture;

/* Returns once the device has been tried. */
dw_status dw_capture_open(const dw_capture_plan *plan, dw_capture **capture, dw_error *error);
void dw_capture_close(dw_capture *self);

/* Of the device that was opened last; all zero before any. */
dw_kinect_identity dw_capture_identity(dw_capture *self);

/* The first call starts the streams. Gives a frame, DW_TIMEOUT or DW_END; any other status, with
 * `outage`, says why no frames come for now. */
dw_status dw_capture_next(dw_capture *self, int timeout_ms, dw_frame *frame, dw_error *outage);

typedef struct dw_motor_setting {
    bool tilts, lights;
    double degrees;
    dw_led led;
} dw_motor_setting;

/* The setting is applied again whenever the device comes back. A device that was opened
 * without its motor is opened again. */
dw_status dw_capture_move(dw_capture *self, const dw_motor_setting *setting, dw_error *error);
