/* A Kinect for source/capture: one device after another, as it comes and goes. */
#pragma once

#include "source/capture/capture.h"
#include "source/kinect/device.h"

extern const dw_capture_ops dw_kinect_ops;

/* The `camera` of those calls; NULL when out of memory. Under fakenect, `replayed_images` is how
 * many the dump holds. */
void *dw_kinect_camera_create(const dw_kinect_request *request, uint64_t replayed_images);
