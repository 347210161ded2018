/* The keyboard's half of input.h. */
#include <math.h>
#include <string.h>

#include "client/viewer/scene/input.h"
#include "client/viewer/scene/overlays.h"
#include "client/viewer/scene/viewport.h"
#include "common/base/util.h"

#define KEY_TURN ((float)M_PI / 36)
#define KEY_PAN 0.05F
#define KEY_SHIFT 40.0F /* window units, in a flat view */
#define KEY_AIM 12.0F   /* likewise; with Shift it is 1 */

/* A row with no keys is of use when its first action is. */
const dw_binding dw_bindings[] = {
    {"drag, arrows", "Orbit", {NULL}, {DW_ACTION_FRONT}},
    {"with Shift, two fingers", "Pan", {NULL}, {DW_ACTION_FRONT}},
    {"wheel, pinch, + −",
     "Zoom",
     {"+", "=", "-"},
     {DW_ACTION_ZOOM_IN, DW_ACTION_ZOOM_IN, DW_ACTION_ZOOM_OUT}},
    {"double click", "Orbit round that point", {NULL}, {DW_ACTION_FRONT}},
    {"r", "Reset view and clips", {"r"}, {DW_ACTION_RESET}},
    {"0", "Look from the camera", {"0"}, {DW_ACTION_FRONT}},
    {"1 2 3 4",
     "3D, depth, colour, both",
     {"1", "2", "3", "4"},
     {DW_ACTION_VIEW_3D, DW_ACTION_VIEW_DEPTH, DW_ACTION_VIEW_COLOR, DW_ACTION_VIEW_BOTH}},
    {"5", "Infrared", {"5"}, {DW_ACTION_VIEW_INFRARED}},
    {"6", "Confidence", {"6"}, {DW_ACTION_VIEW_CONFIDENCE}},
    {"a o", "All cameras, only one", {"a", "o"}, {DW_ACTION_ALL_CAMERAS, DW_ACTION_ONE_CAMERA}},
    {"v V",
     "Next, previous camera",
     {"v", "V"},
     {DW_ACTION_NEXT_CAMERA, DW_ACTION_PREVIOUS_CAMERA}},
    {"x, then arrows", "Aim to read a distance", {"x"}, {DW_ACTION_AIM}},
    {"c", "Move with the camera", {"c"}, {DW_ACTION_FOLLOW}},
    {"m", "Surface or points", {"m"}, {DW_ACTION_SURFACE}},
    {"t", "Tint by distance", {"t"}, {DW_ACTION_TINT}},
    {"n N", "Near clip: more, less", {"n", "N"}, {DW_ACTION_NEAR_OUT, DW_ACTION_NEAR_IN}},
    {"f F", "Far clip: more, less", {"f", "F"}, {DW_ACTION_FAR_IN, DW_ACTION_FAR_OUT}},
    {"p", "Next profile", {"p"}, {DW_ACTION_NEXT_PROFILE}},
    {"[ ]", "Filter radius", {"[", "]"}, {DW_ACTION_RADIUS_DOWN, DW_ACTION_RADIUS_UP}},
    {"s", "Save a PNG", {"s"}, {DW_ACTION_SAVE_PNG}},
    {"e", "Save a PLY", {"e"}, {DW_ACTION_SAVE_PLY}},
    {"PgUp PgDn", "Tilt", {"PageUp", "PageDown"}, {DW_ACTION_TILT_UP, DW_ACTION_TILT_DOWN}},
    {"Space", "Pause", {" "}, {DW_ACTION_PAUSE}},
    {", .", "Step a frame", {",", "."}, {DW_ACTION_STEP_BACK, DW_ACTION_STEP}},
    {"j l Home",
     "5 s back, on; start",
     {"j", "l", "Home"},
     {DW_ACTION_SKIP_BACK, DW_ACTION_SKIP, DW_ACTION_REWIND}},
    {"h", "Hide the controls", {"h"}, {DW_ACTION_HIDE}},
    {"? k", "This list", {"?", "k"}, {DW_ACTION_KEYS, DW_ACTION_KEYS}},
    {NULL},
};

/* A key that is held goes on stepping, but does not save or switch again. */
static bool repeats(dw_action action) {
    static const dw_action steps[] = {
        DW_ACTION_ZOOM_IN,   DW_ACTION_ZOOM_OUT,  DW_ACTION_NEAR_OUT,    DW_ACTION_NEAR_IN,
        DW_ACTION_FAR_IN,    DW_ACTION_FAR_OUT,   DW_ACTION_RADIUS_DOWN, DW_ACTION_RADIUS_UP,
        DW_ACTION_TILT_UP,   DW_ACTION_TILT_DOWN, DW_ACTION_STEP_BACK,   DW_ACTION_STEP,
        DW_ACTION_SKIP_BACK, DW_ACTION_SKIP,
    };
    for (size_t i = 0; i < DW_COUNT(steps); i++)
        if (steps[i] == action)
            return true;
    return false;
}

static void aim(dw_viewer *viewer, float across, float down) {
    dw_spot *cursor = &viewer->pointers.cursor;
    dw_rect viewport = viewer->viewport;
    cursor->x = DW_CLAMP(cursor->x + across, viewport.x, viewport.x + viewport.width - 1);
    cursor->y = DW_CLAMP(cursor->y + down, viewport.y, viewport.y + viewport.height - 1);
}

static bool press_arrow(dw_viewer *viewer, const char *key, bool shift) {
    float across = (float)(!strcmp(key, "ArrowRight") - !strcmp(key, "ArrowLeft"));
    float down = (float)(!strcmp(key, "ArrowDown") - !strcmp(key, "ArrowUp"));
    if (across == 0 && down == 0)
        return false;
    float reach = shift ? 1 : KEY_AIM;
    if (viewer->pointers.aiming)
        aim(viewer, across * reach, down * reach);
    else if (dw_viewport_display(viewer) != DW_DISPLAY_3D)
        dw_viewport_magnify(viewer, 1, (dw_spot){-across * KEY_SHIFT, -down * KEY_SHIFT});
    else if (shift)
        dw_orbit_pan(&viewer->orbit, across * KEY_PAN, down * KEY_PAN);
    else
        dw_orbit_turn(&viewer->orbit, across * KEY_TURN, down * KEY_TURN);
    return true;
}

/* Closes the topmost thing that is open. */
static bool press_escape(dw_viewer *viewer) {
    if (viewer->keys_listed)
        viewer->keys_listed = false;
    else if (viewer->pointers.aiming)
        viewer->pointers.aiming = false;
    else if (dw_overlays_camera_on_card(viewer))
        dw_action_do(viewer, DW_ACTION_DISMISS);
    else
        return false;
    return true;
}

bool dw_input_key(dw_viewer *viewer, const char *key, bool shift, bool repeated) {
    if (strcmp(key, "Escape") == 0)
        return press_escape(viewer);
    for (const dw_binding *binding = dw_bindings; binding->shown; binding++) {
        for (size_t i = 0; i < DW_COUNT(binding->keys) && binding->keys[i]; i++) {
            if (strcmp(key, binding->keys[i]) != 0)
                continue;
            if (!repeated || repeats(binding->actions[i]))
                dw_action_do(viewer, binding->actions[i]);
            return true;
        }
    }
    return press_arrow(viewer, key, shift);
}
