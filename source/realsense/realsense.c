/* A RealSense on this machine as a source. */
#include <string.h>

#include "common/base/error.h"
#include "source/realsense/camera.h"

static const dw_named_option options[] = {
    {"resolution", "WIDTHxHEIGHT", "of depth and infrared (default: the camera's own choice)",
     DW_OPTION_PARSED(dw_rs2_request, size, dw_parse_size)},
    {"color-resolution", "WIDTHxHEIGHT", "of colour (default: the nearest to that of depth)",
     DW_OPTION_PARSED(dw_rs2_request, color_size, dw_parse_size)},
    {"fps", "N", "frames a second (default: the camera's own choice)",
     DW_OPTION_FIELD(dw_rs2_request, fps), 1, 1000},
    {0},
};

static dw_status open_realsense(const dw_driver_setup *setup, dw_driver **driver, dw_error *error) {
    const char *colon = strchr(setup->name, ':'), *serial = colon ? colon + 1 : "";
    if (colon && (!*serial || strlen(serial) >= DW_RS2_SERIAL_CAPACITY))
        return dw_fail(error, DW_ERROR_USAGE,
                       "'%s' names no RealSense; write realsense or realsense:SERIAL", setup->name);
    /* Infrared takes USB's bandwidth and is seldom wanted, so it must be asked for by name. */
    unsigned streams = setup->options->streams;
    dw_rs2_request request = {streams == DW_ALL_STREAMS ? DW_DEPTH_AND_COLOR : streams};
    DW_TRY(dw_named_options_apply(options, setup->options->named, &request, error));
    return dw_rs2_capture_open(NULL, serial, &request, setup, driver, error);
}

const dw_source_type dw_realsense_source = {
    .usage = "realsense, realsense:SERIAL",
    .noun = "a RealSense",
    .detail = "on this machine",
    .kind = DW_SOURCE_CAMERA,
    .scheme = "realsense",
    .options = options,
    .open = open_realsense,
};
