#include "source/realsense/device.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/base/util.h"

/* A camera offers a few hundred. */
#define MAX_PROFILES 4096

void dw_rs2_device_init(dw_rs2_device *device, rs2_device *handle) {
    const char *serial = dw_rs2.get_device_info(handle, DW_RS2_CAMERA_INFO_SERIAL_NUMBER, NULL);
    *device = (dw_rs2_device){handle};
    snprintf(device->serial, sizeof device->serial, "%s", serial ? serial : "");
}

static void close_sensor(const dw_rs2_sensor *sensor) {
    if (sensor->is_open)
        dw_rs2.close(sensor->handle, NULL);
    if (sensor->profiles)
        dw_rs2.delete_stream_profiles_list(sensor->profiles);
    if (sensor->handle)
        dw_rs2.delete_sensor(sensor->handle);
}

/* Each call fails for a camera that is unplugged, and there is nothing to do about that. */
void dw_rs2_device_close(dw_rs2_device *device) {
    for (int i = 0; i < DW_RS2_MAX_SENSORS; i++)
        if (device->sensors[i].is_started)
            dw_rs2.stop(device->sensors[i].handle, NULL);
    for (int i = 0; i < DW_RS2_MAX_SENSORS; i++)
        close_sensor(&device->sensors[i]);
    if (device->handle)
        dw_rs2.delete_device(device->handle);
    *device = (dw_rs2_device){0};
}

static dw_status find_sensors(dw_rs2_device *device, dw_error *error) {
    rs2_error *failure = NULL;
    rs2_sensor_list *list = dw_rs2.query_sensors(device->handle, &failure);
    int count = list ? dw_rs2.get_sensors_count(list, NULL) : 0;
    for (int i = 0; !failure && i < DW_MIN(count, DW_RS2_MAX_SENSORS); i++) {
        dw_rs2_sensor *sensor = &device->sensors[i];
        if ((sensor->handle = dw_rs2.create_sensor(list, i, &failure)))
            sensor->profiles = dw_rs2.get_stream_profiles(sensor->handle, &failure);
    }
    if (list)
        dw_rs2.delete_sensor_list(list);
    return dw_rs2_check(failure, DW_ERROR_IO, "list the RealSense's streams", error);
}

static size_t list_profiles(const dw_rs2_device *device, dw_rs2_profile *offered) {
    size_t total = 0;
    for (int sensor = 0; sensor < DW_RS2_MAX_SENSORS; sensor++) {
        const rs2_stream_profile_list *list = device->sensors[sensor].profiles;
        int count = list ? dw_rs2.get_stream_profiles_count(list, NULL) : 0;
        for (int i = 0; i < count && total < MAX_PROFILES; i++)
            offered[total++] =
                dw_rs2_profile_read(dw_rs2.get_stream_profile(list, i, NULL), sensor);
    }
    return total;
}

static void name_left_out(dw_rs2_device *device, const dw_rs2_profile *profile) {
    if (profile->format) {
        const rs2_stream_profile *chosen = device->chosen[profile->format->stream].handle;
        if (!chosen || chosen == profile->handle)
            return;
    }
    dw_text_append(device->left_out, sizeof device->left_out, "%s%s %d (%s)",
                   device->left_out[0] ? ", " : "", dw_rs2.stream_to_string(profile->kind),
                   profile->index, dw_rs2.format_to_string(profile->format_number));
}

static dw_status choose_streams(dw_rs2_device *device, const dw_rs2_request *request,
                                dw_error *error) {
    dw_rs2_profile *offered = calloc(MAX_PROFILES, sizeof *offered);
    if (!offered)
        return dw_fail_memory(error);
    size_t count = list_profiles(device, offered);
    dw_status status = dw_rs2_choose(offered, count, request, device->chosen, error);
    for (size_t i = 0; status == DW_OK && i < count; i++)
        name_left_out(device, &offered[i]);
    free(offered);
    return status;
}

static dw_status open_sensor(dw_rs2_device *device, int index, dw_error *error) {
    const rs2_stream_profile *profiles[DW_STREAM_COUNT];
    int count = 0;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (device->chosen[stream].handle && device->chosen[stream].sensor == index)
            profiles[count++] = device->chosen[stream].handle;
    rs2_error *failure = NULL;
    if (count)
        dw_rs2.open_multiple(device->sensors[index].handle, profiles, count, &failure);
    device->sensors[index].is_open = count && !failure;
    return dw_rs2_check(failure, DW_ERROR_DEVICE,
                        "open the RealSense, which another program may be using", error);
}

dw_status dw_rs2_device_open(dw_rs2_device *device, const dw_rs2_request *request,
                             dw_error *error) {
    bool has_stream = false;
    DW_TRY(find_sensors(device, error));
    DW_TRY(choose_streams(device, request, error));
    for (int i = 0; i < DW_RS2_MAX_SENSORS; i++) {
        DW_TRY(open_sensor(device, i, error));
        has_stream |= device->sensors[i].is_open;
    }
    if (has_stream)
        return DW_OK;
    return dw_fail(error, DW_ERROR_UNSUPPORTED,
                   "the RealSense has none of the streams asked for%s%s",
                   device->left_out[0] ? "; depthwire cannot carry its " : "", device->left_out);
}

dw_status dw_rs2_device_start(dw_rs2_device *device, void (*on_frame)(rs2_frame *, void *),
                              void *user, dw_error *error) {
    rs2_error *failure = NULL;
    for (int i = 0; !failure && i < DW_RS2_MAX_SENSORS; i++) {
        dw_rs2_sensor *sensor = &device->sensors[i];
        if (sensor->is_open)
            dw_rs2.start(sensor->handle, on_frame, user, &failure);
        sensor->is_started = sensor->is_open && !failure;
    }
    return dw_rs2_check(failure, DW_ERROR_DEVICE, "start the RealSense", error);
}
