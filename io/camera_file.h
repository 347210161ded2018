/* camera.json: what the frames in a folder are. docs/cameras.md lists its fields. */
#pragma once

#include <jansson.h>
#include <string.h>

#include "depthwire.h"

#define DW_CAMERA_FILE "camera.json"

/* The field in which an export says how many frames it lacks, if any. */
#define DW_CAMERA_MISSING_FRAMES "missing_frames"

/* A new reference, or NULL when out of memory. */
json_t *dw_camera_to_json(const dw_description *description);

static inline bool dw_camera_text_is_ours(const char *text) {
    return strcasestr(text, "\"depthwire\"");
}

/* Replaces those parts of the formats, calibration and frame rate that the text gives. Another
 * program's file of that name gives DW_ERROR_UNSUPPORTED and changes nothing. */
dw_status dw_camera_parse(const char *text, dw_description *description, dw_error *error);

/* DW_CAMERA_MISSING_FRAMES of the text, or 0. */
uint64_t dw_camera_missing_frames(const char *text);

/* Where a rig's camera stands, for a file that holds no rig.json. The pose may be unknown. */
void dw_camera_set_placement(json_t *camera, const dw_pose *pose);
dw_pose dw_camera_placement(const char *text);
