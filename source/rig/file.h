/* RIG.json: the names, sources and poses of several cameras. docs/rigs.md gives its form. */
#pragma once

#include <jansson.h>
#include <limits.h>

#include "proto/control.h"

#define DW_RIG_FILE_NAME "rig.json"
#define DW_MAX_RIG_OPTIONS 16

typedef struct dw_rig_entry {
    char name[DW_CAMERA_NAME_CAPACITY];
    /* For dw_source_open; a path starts from the file's folder. NULL for a camera that gave no
     * frame when the rig was recorded. */
    char *source;
    char *named[DW_MAX_RIG_OPTIONS + 1]; /* its "options" as named values; ends with NULL */
    dw_pose pose; /* from the device to the world; the caller may change it */
} dw_rig_entry;

/* All zero is a rig of no cameras. Destroy it whether or not a call on it succeeds. */
typedef struct dw_rig_file {
    unsigned count;
    dw_rig_entry cameras[DW_MAX_CAMERAS];
    char path[PATH_MAX]; /* that it was read from */
    bool is_served;      /* the list came from a server */
    json_t *root;        /* as it was read or added to, so that writing keeps all but the poses */
} dw_rig_file;

/* Lists the cameras of a rig's file, of a folder that holds rig.json, or of a served rig's link.
 * `options` may be NULL; a server is shown its token. */
dw_status dw_rig_file_load(dw_rig_file *rig, const char *name, const dw_source_options *options,
                           dw_error *error);

/* Whether the name is that of a rig's file or folder. A link can be told only by connecting. */
bool dw_rig_file_is_named(const char *name);

/* A message names the file, and the camera and field at fault. */
dw_status dw_rig_file_read(dw_rig_file *rig, const char *path, dw_error *error);
/* `folder` is empty, or ends in a slash. */
dw_status dw_rig_file_parse(dw_rig_file *rig, const char *text, size_t size, const char *folder,
                            dw_error *error);

/* NULL if there is none of that name. */
const dw_rig_entry *dw_rig_file_find(const dw_rig_file *rig, const char *name);

/* Takes the cameras with no source out of the list. Writing still keeps them. */
void dw_rig_file_hide_sourceless(dw_rig_file *rig);

/* `source`, which may be NULL, is written as it is given. */
dw_status dw_rig_file_add(dw_rig_file *rig, const char *name, const char *source,
                          const dw_pose *pose, dw_error *error);

/* Replaces any file at `path` in one step, and keeps its permissions. */
dw_status dw_rig_file_write(dw_rig_file *rig, const char *path, dw_error *error);

/* Sixteen numbers, or null. */
json_t *dw_rig_pose_to_json(const dw_pose *pose);

void dw_rig_file_destroy(dw_rig_file *rig);
