/* Rigs for the commands: opening one, running a transfer for each camera, and a folder for them. */
#pragma once

#include <limits.h>

#include "sink/transfer.h"
#include "source/rig/cameras.h"

/* Both take the user's options. Notices go to stderr, unless the setup says otherwise. */
dw_status cli_rig_open(const char *name, dw_rig_setup setup, dw_rig_cameras **rig, dw_error *error);
dw_status cli_rig_open_sets(const char *name, dw_rig **rig, dw_error *error);

/* As cli_source_read. */
dw_status cli_rig_read(dw_rig *rig, dw_frame_set *set, dw_error *error);

/* A camera's name as ROS allows it: it has no '-', and does not begin with a digit. */
typedef struct cli_ros_name {
    char text[DW_CAMERA_NAME_CAPACITY + 8];
} cli_ros_name;
cli_ros_name cli_rig_ros_name(const char *name);

/* A sink for each camera. All zero but for `rig` is none yet. */
typedef struct cli_rig_sinks {
    dw_rig_cameras *rig;
    dw_sink *sinks[DW_MAX_CAMERAS];

    /* Set by cli_rig_sinks_open_folder. */
    const char *folder, *suffix;
    char list_path[PATH_MAX];
    bool made_folder, in_parts;
    unsigned listed_count; /* of the cameras that had given frames when rig.json was written */
} cli_rig_sinks;

/* Opens FOLDER/NAME for each camera, with ".dwr" after it for a recording in one piece. `format` is
 * as in dw_sink_options. `source` is the rig's name. Close the sinks even if this fails. */
dw_status cli_rig_sinks_open_folder(cli_rig_sinks *outputs, const char *folder, const char *format,
                                    const char *source, dw_error *error);

/* Writes the folder's rig.json, if a camera has begun since it was written. Due at every tick. */
dw_status cli_rig_sinks_list(cli_rig_sinks *outputs, dw_error *error);

/* Moves every camera's frames to its sink. An interrupt ends it early. */
dw_status cli_rig_transfer(cli_rig_sinks *outputs, dw_error *error);

/* As cli_sink_close, once the cameras are done or were never started. */
dw_status cli_rig_sinks_close(cli_rig_sinks *outputs, dw_status status, dw_error *error);

/* All of that: from the rig of this name to a folder. */
dw_status cli_rig_save(const char *name, const char *folder, const char *format, dw_error *error);

/* Moves the sets of the rig of this name to a sink that takes whole sets. */
dw_status cli_rig_fuse(const char *name, dw_sink *sink, dw_error *error);

/* Whether a server has a rig. It costs a connection. */
bool cli_is_served_rig(const char *name);
