/* camera.json: what the frames in a folder are. docs/sources.md lists its fields. */
#pragma once

#include <jansson.h>

#include "depthwire.h"

#define DW_CAMERA_FILE "camera.json"

/* A new reference, or NULL when out of memory. */
json_t *dw_camera_to_json(const dw_description *description);

/* Writes FOLDER/camera.json. Describe the images as they lie there: after any conversion of units
 * or view, and with only the streams that were written. */
dw_status dw_camera_file_write(const char *folder, const dw_description *description,
                               dw_error *error);

/* Replaces those parts of the formats, calibration and frame rate that the text gives. Another
 * program's file of that name gives DW_ERROR_UNSUPPORTED and changes nothing. */
dw_status dw_camera_parse(const char *text, dw_description *description, dw_error *error);

/* device.json: a Kinect's parameters, as libfreenect's recorder saves them in a dump. */
#define DW_DEVICE_FILE "device.json"

dw_status dw_device_file_write(const char *folder, const dw_kinect_parameters *kinect,
                               dw_error *error);
dw_status dw_device_parse(const char *text, dw_kinect_parameters *kinect, dw_error *error);
