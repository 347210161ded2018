/* The stand-in's side of libfreenect's opaque types. A context has one device: the source.
 *
 * The lock is held while a frame is read and while its callbacks run, so a stream's stop call
 * returns only after its last callback. What libfreenect lets any thread do without waiting
 * (setting a buffer or a callback, reading the mode) is atomic instead, since a program may do it
 * under a lock that its callback takes too. */
#pragma once

#include <libfreenect_registration.h>

#include "client/freenect/camera.h"
#include "client/freenect/lock.h"

#define DW_FREENECT_LARGEST_FRAME (1280 * 1024 * 3)

typedef struct dw_freenect_stream {
    bool running;
    const freenect_frame_mode *_Atomic mode;
    void *_Atomic user_buffer;
    _Atomic freenect_depth_cb on_frame;
    _Atomic freenect_chunk_cb on_chunk;
} dw_freenect_stream;

struct _freenect_device { // NOLINT(bugprone-reserved-identifier): libfreenect's name
    freenect_context *context;
    dw_camera camera;
    bool ended; /* as after an unplug: until the device is closed, every wait fails */
    dw_freenect_stream streams[DW_STREAM_COUNT];
    freenect_raw_tilt_state tilt;
    void *_Atomic user;

    /* As they were at opening, so that they need no lock. */
    dw_kinect_parameters kinect;
    dw_intrinsics lens;
    bool registered;
    freenect_registration tables; /* built on first use */
};

struct _freenect_context { // NOLINT(bugprone-reserved-identifier): libfreenect's name
    dw_fair_lock lock;
    _Atomic freenect_loglevel log_level;
    _Atomic freenect_log_cb on_log;
    _Atomic freenect_device_flags subdevices;
    freenect_device device;

    /* Pages that no mode reaches are never touched, and cost nothing. */
    _Alignas(16) uint8_t own_buffers[DW_COLOR + 1][DW_FREENECT_LARGEST_FRAME];
    uint8_t chunks[DW_FREENECT_LARGEST_FRAME];
};

/* One line through the program's log callback, or on stderr, as libfreenect logs. */
void dw_freenect_log(freenect_context *context, freenect_loglevel level, const char *message);

/* Logs an error and returns libfreenect's result for one. */
int dw_freenect_fail(freenect_device *device, const char *message);

/* libfreenect's result for a status; a failure is logged. */
int dw_freenect_result(freenect_device *device, dw_status status, const dw_error *error);

/* Defined in modes.c; NULL if libfreenect has no such mode. */
const freenect_frame_mode *dw_freenect_find_mode(dw_stream stream, freenect_resolution resolution,
                                                 int format);

/* The rest are defined in streams.c, and need the lock. */

int dw_freenect_start(freenect_device *device, dw_stream stream);

/* Reads for the running streams. DW_INTERRUPTED if another thread wants the lock. DW_END once the
 * source has ended or failed, which is logged. */
dw_status dw_freenect_read(freenect_device *device, dw_frame *frame, int64_t deadline_ns);
