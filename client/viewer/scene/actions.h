/* Everything that a key or a button can do. */
#pragma once

#include "client/viewer/scene/viewer.h"

typedef enum dw_action {
    DW_ACTION_NONE,
    DW_ACTION_VIEW_3D, /* these six are in the order of dw_display */
    DW_ACTION_VIEW_DEPTH,
    DW_ACTION_VIEW_COLOR,
    DW_ACTION_VIEW_BOTH,
    DW_ACTION_VIEW_INFRARED,
    DW_ACTION_VIEW_CONFIDENCE,
    DW_ACTION_ALL_CAMERAS,
    DW_ACTION_ONE_CAMERA,
    DW_ACTION_PREVIOUS_CAMERA,
    DW_ACTION_NEXT_CAMERA,
    DW_ACTION_AIM,
    DW_ACTION_FOLLOW,
    DW_ACTION_SURFACE,
    DW_ACTION_TINT,
    DW_ACTION_RESET,
    DW_ACTION_FRONT,
    DW_ACTION_ZOOM_IN,
    DW_ACTION_ZOOM_OUT,
    DW_ACTION_NEAR_OUT,
    DW_ACTION_NEAR_IN,
    DW_ACTION_FAR_IN,
    DW_ACTION_FAR_OUT,
    DW_ACTION_NEXT_PROFILE,
    DW_ACTION_RADIUS_DOWN,
    DW_ACTION_RADIUS_UP,
    DW_ACTION_SAVE_PNG,
    DW_ACTION_SAVE_PLY,
    DW_ACTION_TILT_UP,
    DW_ACTION_TILT_DOWN,
    DW_ACTION_PAUSE,
    DW_ACTION_STEP_BACK,
    DW_ACTION_STEP,
    DW_ACTION_SKIP_BACK,
    DW_ACTION_SKIP,
    DW_ACTION_REWIND,
    DW_ACTION_KEYS,
    DW_ACTION_HIDE,
    DW_ACTION_EXPAND,
    DW_ACTION_DISMISS,
    DW_ACTION_PROFILE /* plus a row of dw_profiles */
} dw_action;

/* Whether this source and view have a use for it. */
bool dw_action_applies(const dw_viewer *viewer, dw_action action);
/* Whether it needs a codec that this viewer lacks, or a stream that is over. Its button is dim, and
 * only says so. */
bool dw_action_is_disabled(const dw_viewer *viewer, dw_action action);
/* Whether its button is lit. */
bool dw_action_is_on(const dw_viewer *viewer, dw_action action);
/* Does nothing where it does not apply. */
void dw_action_do(dw_viewer *viewer, dw_action action);

/* Zooms the view that is on show. A factor above 1 moves in. */
void dw_action_zoom(dw_viewer *viewer, float factor);

/* What the sliders do. `position` runs from 0 to 1. */
void dw_action_slide(dw_viewer *viewer, dw_slider slider, float position);

/* The scale of distance is logarithmic. A clip at either end of it cuts nothing. */
#define DW_SCALE_NEAR 0.3F
#define DW_SCALE_FAR 12.0F
float dw_scale_position(float metres);
