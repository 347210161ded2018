/* Lines up those of a rig's cameras that are recordings, folders or the demo scene. */
#pragma once

#include "source/rig/cameras.h"

/* On a camera's thread, once it is open: finds whether it is one, and when it begins. */
void dw_rig_recording_probe(dw_rig_camera *camera);

/* Once the rig is open: sets `live` and `endless`, and puts the cameras on one clock. */
dw_status dw_rig_recordings_line_up(dw_rig_cameras *rig, dw_error *error);

/* At the start, by the options' rate. */
void dw_rig_recordings_set_pace(dw_rig_cameras *rig);

/* On a camera's thread, before its task: goes to the options' start. */
dw_status dw_rig_recording_begin(dw_rig_camera *camera, dw_error *error);
