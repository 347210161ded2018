/* One opening of a RealSense or a bag: its sensors, the chosen streams and their calibration. */
#pragma once

#include "source/capture/capture.h"
#include "source/realsense/profiles.h"

#define DW_RS2_MAX_SENSORS 8
#define DW_RS2_SERIAL_CAPACITY 64

typedef struct dw_rs2_sensor {
    rs2_sensor *handle;
    rs2_stream_profile_list *profiles;
    bool is_open, is_started;
} dw_rs2_sensor;

typedef struct dw_rs2_device {
    rs2_device *handle;
    char serial[DW_RS2_SERIAL_CAPACITY]; /* empty if it states none */
    dw_rs2_sensor sensors[DW_RS2_MAX_SENSORS];
    dw_rs2_profile chosen[DW_STREAM_COUNT];
    char left_out[256]; /* names the streams that it offers and we cannot carry */
} dw_rs2_device;

/* Takes over the handle. Close the device after this, whatever else fails. */
void dw_rs2_device_init(dw_rs2_device *device, rs2_device *handle);
void dw_rs2_device_close(dw_rs2_device *device);

/* Chooses the streams and takes their sensors. */
dw_status dw_rs2_device_open(dw_rs2_device *device, const dw_rs2_request *request, dw_error *error);

/* `on_frame` is called on librealsense's threads until the device is closed. */
dw_status dw_rs2_device_start(dw_rs2_device *device, void (*on_frame)(rs2_frame *, void *),
                              void *user, dw_error *error);

/* Defined in find.c. Both init and open the device. Of several cameras, the first that is free is
 * taken, and an empty `serial` becomes its own, so that no other takes its place after an outage.
 */
dw_status dw_rs2_device_open_camera(dw_rs2_device *device, char serial[DW_RS2_SERIAL_CAPACITY],
                                    const dw_rs2_request *request, dw_error *error);
dw_status dw_rs2_device_open_bag(dw_rs2_device *device, const char *path,
                                 const dw_rs2_request *request, dw_error *error);

/* Defined in calibration.c. */
void dw_rs2_describe(const dw_rs2_device *device, dw_capture_mode *mode);
/* What to say of a camera that has not been seen. */
void dw_rs2_describe_typical(const dw_rs2_request *request, dw_capture_mode *mode);
