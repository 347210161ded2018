/* The driver of every camera on this machine. A thread owns the camera, pairs its images into
 * frames, notices when it is unplugged or stalls, and opens it again.
 *
 * Capture starts with the first read. From then on an outage gives DW_NOTICE_NO_CAMERA and
 * time-outs, until frames come again with DW_NOTICE_STREAMING. A slow reader loses the oldest
 * frames. A camera's library may hang for good, so nobody waits for that thread without a limit. */
#pragma once

#include "source/capture/pairer.h"
#include "source/driver.h"

typedef struct dw_capture dw_capture;

/* What one opening of a camera gives. */
typedef struct dw_capture_mode {
    dw_description description;
    int64_t periods_ns[DW_STREAM_COUNT];
    char remark[320]; /* for the user, or empty */
} dw_capture_mode;

typedef struct dw_motor_setting {
    bool tilts, lights;
    double degrees;
    dw_led led;
} dw_motor_setting;

/* All but `interrupt` and `destroy` are called on the capture's thread. */
typedef struct dw_capture_ops {
    const char *name;           /* "Kinect" */
    const char *silence_remedy; /* for a stream that never starts */

    /* `mode` comes as it last was. DW_ERROR_IO is a failure that may soon pass. */
    dw_status (*open)(void *camera, dw_capture_mode *mode, dw_error *error);
    dw_status (*start)(void *camera, dw_error *error);
    /* Waits up to `timeout_ms`, and gives dw_capture_add what comes. A replay ends with DW_END. */
    dw_status (*pump)(void *camera, dw_capture *capture, int timeout_ms, dw_error *error);
    /* Ends the wait of the pump that is running, or is about to. */
    void (*interrupt)(void *camera);
    /* Follows every open that succeeded, and any failure of `start` or `pump`. */
    void (*close)(void *camera);
    void (*destroy)(void *camera);
    /* May be NULL. The camera may be closed. */
    dw_status (*move)(void *camera, dw_capture *capture, const dw_motor_setting *setting,
                      dw_error *error);
} dw_capture_ops;

typedef struct dw_capture_plan {
    const dw_capture_ops *ops;
    void *camera;         /* the capture takes it over, even if it fails to open */
    dw_capture_mode mode; /* what to say of a camera that is waited for */
    /* The camera is a file. It waits for the reader, loses nothing, and is not opened again. */
    bool replays;
    bool outlasts_replay; /* the end of the file is an outage, not DW_END */
} dw_capture_plan;

/* Returns once the camera has been tried. */
dw_status dw_capture_open(const dw_capture_plan *plan, const dw_driver_setup *setup,
                          dw_driver **driver, dw_error *error);

/* That of a replay's mode. */
const char *dw_capture_remark(const dw_driver *driver);

/* For `pump`. It takes over the image, whose times must rise within its stream. */
void dw_capture_add(dw_capture *self, dw_stream stream, const dw_pairer_entry *entry);

/* For `move`: closes the camera, and opens it again. */
dw_status dw_capture_reopen(dw_capture *self, dw_error *error);
