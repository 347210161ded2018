/* `depthwire serve RIG.json`: a fan-out and a transfer for each camera, on one server. */
#pragma once

#include "server/server.h"

typedef struct served_rig served_rig;

typedef struct served_rig_setup {
    dw_server *server;       /* not yet started */
    const char *record_path; /* a folder, or NULL */
    bool once;
    void (*log)(void *user, const char *line);
} served_rig_setup;

/* Adds the cameras to the server. Finish the rig even if this fails. */
dw_status served_rig_open(const char *name, const served_rig_setup *setup, served_rig **made,
                          dw_error *error);

/* Once the server has started. Returns when every camera is done. */
dw_status served_rig_run(served_rig *rig, dw_error *error);

/* Closes the recording and the cameras. `status` is returned if it is a failure. */
dw_status served_rig_finish(served_rig *rig, dw_status status, dw_error *error);
