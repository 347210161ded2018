/* A RealSense, or a bag that one recorded, for source/capture. */
#pragma once

#include "source/realsense/device.h"

/* `bag` is a path, or NULL for the camera with that serial, which may be empty. */
dw_status dw_rs2_capture_open(const char *bag, const char *serial, const dw_rs2_request *request,
                              const dw_driver_setup *setup, dw_driver **driver, dw_error *error);
