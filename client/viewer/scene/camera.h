/* One of the cameras in the scene: its newest picture, its place, and how its stream fares. */
#pragma once

#include "client/viewer/scene/meter.h"
#include "common/geometry/rays.h"
#include "proto/control.h"

typedef enum dw_state {
    DW_STATE_CONNECTING,
    DW_STATE_STREAMING,
    DW_STATE_NO_CAMERA,
    DW_STATE_RECONNECTING,
    DW_STATE_DENIED,
    DW_STATE_ENDED,
    DW_STATE_FAILED
} dw_state;

/* All zero is a camera that is connecting. */
typedef struct dw_scene_camera {
    char name[DW_CAMERA_NAME_CAPACITY]; /* in a rig */
    dw_pose mount; /* from its device to the rig's world; if known, it replaces a frame's pose */

    dw_picture picture;
    unsigned stale; /* DW_STREAM_BIT of each image that the GPU has yet to get */
    dw_rays rays;   /* of the picture's lens; empty unless that distorts */
    bool rays_stale;

    /* A rig's recording looks for the frame that is as old as the current camera's. */
    struct dw_search {
        double stride;     /* frames that the last seek went; 0 if there is no search */
        int64_t sought_ns; /* when that was */
        bool was_in_step;  /* so a jump ahead is a gap in its recording */
        bool waits;        /* paused after such a gap */
    } search;

    dw_meter meter;
    dw_state state;
    char detail[512];
    bool dismissed; /* the user has read about this state */
} dw_scene_camera;

void dw_scene_camera_destroy(dw_scene_camera *camera);

/* Takes the picture over. False if there was no memory to correct its lens. */
bool dw_scene_camera_take(dw_scene_camera *camera, dw_picture *picture);

void dw_scene_camera_set_state(dw_scene_camera *camera, dw_state state, const char *detail);

/* "Connecting", "Wrong token" and so on. */
const char *dw_state_name(dw_state state);

/* From the space of its picture to the world. A camera that has no pose is at the origin. */
dw_pose dw_scene_camera_pose(const dw_scene_camera *camera);

/* The point that a depth pixel saw. False for a hole, or a reading outside `clip`. */
bool dw_scene_camera_point(const dw_scene_camera *camera, dw_span clip, unsigned x, unsigned y,
                           dw_vec3 *point);

static inline bool dw_scene_camera_has_picture(const dw_scene_camera *camera) {
    return camera->picture.progress.frames > 0;
}

/* Whether no more frames will come. */
static inline bool dw_scene_camera_is_over(const dw_scene_camera *camera) {
    return camera->state >= DW_STATE_DENIED;
}
