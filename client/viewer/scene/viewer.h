/* All that the native viewer and the browser viewer share: state, input, drawing and controls.
 * A shell (shell.h) feeds it pictures and input, and shows the text that it asks for. */
#pragma once

#include "client/viewer/scene/meter.h"
#include "client/viewer/scene/orbit.h"
#include "client/viewer/scene/sketch.h"
#include "common/geometry/rays.h"

typedef enum dw_display {
    DW_DISPLAY_3D,
    DW_DISPLAY_DEPTH,
    DW_DISPLAY_COLOR,
    DW_DISPLAY_BOTH,
    DW_DISPLAY_INFRARED,
    DW_DISPLAY_CONFIDENCE
} dw_display;

typedef enum dw_state {
    DW_STATE_CONNECTING,
    DW_STATE_STREAMING,
    DW_STATE_NO_CAMERA,
    DW_STATE_RECONNECTING,
    DW_STATE_DENIED,
    DW_STATE_ENDED,
    DW_STATE_FAILED
} dw_state;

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
    dw_spot cursor;
    bool hovering; /* `cursor` is in the window */
    int64_t moved_ns;
    dw_spot pressed;
    int64_t pressed_ns;
} dw_pointers;

typedef struct dw_viewer {
    dw_picture picture;
    unsigned stale; /* DW_STREAM_BIT of each image that the GPU has yet to get */
    dw_rays rays;   /* of the picture's lens; empty unless that distorts */
    bool rays_stale;
    dw_meter meter;
    dw_state state;
    char detail[512];
    char toast[256];
    int64_t toast_ends_ns;

    /* What the user chose. */
    dw_display display;
    bool surface, tinted, paused, keys_listed, controls_hidden;
    dw_span clip;
    int profile; /* the last one in use, though it may have been altered since */
    int radius, tilt;
    bool png_wanted;
    bool riding; /* the eye moves with the camera, where by default it stays in the world */

    /* What the shell can do. */
    unsigned profiles;                   /* a bit for each that it can decode */
    const struct dw_binding *shell_keys; /* one more line for the list of keys, or NULL */

    int profile_in_use;
    bool framed;   /* the eye and the colour map have been fitted to the scene */
    dw_span range; /* the distances seen since */
    dw_orbit orbit;
    dw_pose anchor; /* the camera in the world when the orbit was set up; the orbit has its axes */
    bool gliding;
    float thinning; /* pixels that a slow GPU passes over while the eye moves */
    int64_t drawn_ns;
    dw_pointers pointers;

    /* As last drawn. */
    dw_rect window, stage; /* the stage is what the controls leave free */
    dw_rect scale, timeline;
    dw_sketch sketch;
    char title[160]; /* for the window: the source's name, or the state */
} dw_viewer;

void dw_viewer_init(dw_viewer *viewer);
void dw_viewer_destroy(dw_viewer *viewer);

/* Takes the picture over. False if it is dropped, because a live stream is paused. */
bool dw_viewer_show(dw_viewer *viewer, dw_picture *picture);

/* Each shows what a source's notice, or the error that ended it, means. The next picture brings
 * DW_STATE_STREAMING back. */
void dw_viewer_notice(dw_viewer *viewer, dw_notice notice, const char *message);
void dw_viewer_end(dw_viewer *viewer, dw_status status, const char *message);
/* "Connecting", "Wrong token" and so on. */
const char *dw_state_name(dw_state state);

/* A line that goes away by itself. */
void dw_viewer_say(dw_viewer *viewer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Draws all but the text, which it leaves in `sketch.labels`. A window unit is `density` pixels.
 * Returns the milliseconds until it should be drawn again, if no picture or input comes sooner. */
int dw_viewer_draw(dw_viewer *viewer, float width, float height, float density);
