/* device.json: a Kinect's parameters, as libfreenect's recorder saves them in a dump. */
#pragma once

#include "io/json_reader.h"

#define DW_DEVICE_FILE "device.json"

/* A new reference, or NULL when out of memory. */
json_t *dw_device_to_json(const dw_kinect_parameters *kinect);

dw_status dw_device_parse(const char *text, dw_kinect_parameters *kinect, dw_error *error);
void dw_take_kinect(dw_json_reader *from, const json_t *object, dw_kinect_parameters *kinect);
