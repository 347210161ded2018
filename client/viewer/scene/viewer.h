/* All that the native viewer and the browser viewer share: state, input, drawing and controls.
 * A shell (shell.h) feeds it pictures and input, and shows the text that it asks for. */
#pragma once

#include "client/viewer/scene/camera.h"
#include "client/viewer/scene/chooser.h"
#include "client/viewer/scene/orbit.h"
#include "client/viewer/scene/sketch.h"

typedef enum dw_display {
    DW_DISPLAY_3D,
    DW_DISPLAY_DEPTH,
    DW_DISPLAY_COLOR,
    DW_DISPLAY_BOTH,
    DW_DISPLAY_INFRARED,
    DW_DISPLAY_CONFIDENCE
} dw_display;

typedef enum dw_slider { DW_SLIDER_NONE, DW_SLIDER_NEAR, DW_SLIDER_FAR, DW_SLIDER_TIME } dw_slider;

/* A mouse with a button held, or a finger. */
typedef struct dw_contact {
    int id;
    dw_spot spot;
    bool pans;
} dw_contact;

typedef struct dw_pointers {
    dw_contact contacts[2];
    unsigned count;
    dw_slider slider; /* held by the first contact */
    float grip;       /* from that contact across to the slider's position */
    bool resumes;     /* the recording plays on when the slider is let go */
    dw_spot cursor;
    bool aiming;   /* the arrow keys move `cursor` */
    bool hovering; /* `cursor` is in the window */
    int64_t moved_ns;
    dw_spot pressed;
    int64_t pressed_ns;
} dw_pointers;

/* The part of the image that the flat views show. */
typedef struct dw_magnifier {
    float zoom;     /* 1 for all of it */
    dw_spot centre; /* from 0 to 1 across the image */
} dw_magnifier;

typedef struct dw_viewer {
    dw_scene_camera cameras[DW_MAX_CAMERAS];
    unsigned camera_count;
    char toast[256];
    int64_t toast_ends_ns;

    /* What the user chose. */
    unsigned current; /* the camera of the flat views, the figures and the timeline */
    bool alone;       /* the 3D view leaves the other cameras out */
    dw_display display;
    bool surface, tinted, paused, keys_listed, controls_hidden;
    bool bare;     /* hidden controls leave not even the button that brings them back */
    bool expanded; /* a small screen has all the controls, and not just the main ones */
    dw_span clip;
    dw_magnifier magnifier;
    dw_chooser chooser;
    int tilt;
    uint64_t index; /* on the timeline */
    bool seeking;   /* paused, and the picture at `index` is yet to come */
    bool png_wanted;
    bool following; /* the eye moves with the camera, where by default it stays in the world */

    /* What the shell can do. */
    unsigned profiles;                   /* a bit for each that it can decode */
    const struct dw_binding *shell_keys; /* one more line for the list of keys, or NULL */

    bool framed;   /* the eye and the colour map have been fitted to the scene */
    dw_span range; /* the distances seen since */
    dw_orbit orbit;
    dw_pose anchor; /* the camera in the world when the orbit was set up; the orbit has its axes */
    bool gliding;
    float thinning; /* pixels that a slow GPU passes over while the eye moves */
    int64_t drawn_ns;
    dw_pointers pointers;

    /* As last drawn. */
    dw_rect window, viewport; /* the viewport is what the controls leave free */
    dw_rect scale, timeline;
    dw_sketch sketch;
    char title[160]; /* for the window: the source's name, or the state */
} dw_viewer;

/* The viewer must be all zero. It starts with one camera that has no name. */
void dw_viewer_init(dw_viewer *viewer);
void dw_viewer_destroy(dw_viewer *viewer);

/* For each camera of a rig, from 0 up, before its first picture. */
void dw_viewer_set_camera(dw_viewer *viewer, unsigned camera, const char *name,
                          const dw_pose *mount);

/* Takes the picture over. False if it is dropped, because a live stream is paused. */
bool dw_viewer_show(dw_viewer *viewer, unsigned camera, dw_picture *picture);

/* Each shows what a source's notice, or the error that ended it, means. The next picture brings
 * DW_STATE_STREAMING back. */
void dw_viewer_notice(dw_viewer *viewer, unsigned camera, dw_notice notice, const char *message);
void dw_viewer_end(dw_viewer *viewer, unsigned camera, dw_status status, const char *message);

static inline const dw_scene_camera *dw_viewer_camera(const dw_viewer *viewer) {
    return &viewer->cameras[viewer->current];
}

static inline const dw_picture *dw_viewer_picture(const dw_viewer *viewer) {
    return &dw_viewer_camera(viewer)->picture;
}

/* Whether the 3D view has a cloud from this camera. */
static inline bool dw_viewer_has_cloud(const dw_viewer *viewer, unsigned camera) {
    return (!viewer->alone || camera == viewer->current) &&
           dw_picture_has(&viewer->cameras[camera].picture, DW_DEPTH);
}

/* A line that goes away by itself. */
void dw_viewer_say(dw_viewer *viewer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Draws all but the text, which it leaves in `sketch.labels`. A window unit is `density` pixels.
 * Returns the milliseconds until it should be drawn again, if no picture or input comes sooner. */
int dw_viewer_draw(dw_viewer *viewer, float width, float height, float density);
