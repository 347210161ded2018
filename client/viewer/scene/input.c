#include "client/viewer/scene/input.h"

#include <math.h>
#include <string.h>

#include "client/viewer/scene/stage.h"
#include "common/base/clock.h"
#include "common/base/util.h"

#define TURN_ACROSS_STAGE 2.4F /* radians, for a drag across the stage's shorter side */
#define WHEEL_ZOOM 1.15F
#define KEY_TURN ((float)M_PI / 36)
#define KEY_PAN 0.05F
#define DOUBLE_PRESS_NS (350 * DW_NS_PER_MS)
#define DOUBLE_PRESS_REACH 16.0F
#define SLIDER_REACH 14.0F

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
    {"c", "Move with the camera", {"c"}, {DW_ACTION_RIDE}},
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

static bool in_3d(const dw_viewer *viewer) {
    return dw_stage_display(viewer) == DW_DISPLAY_3D;
}

static float distance(dw_spot a, dw_spot b) {
    return hypotf(a.x - b.x, a.y - b.y);
}

/* ---- Buttons and sliders ---- */

static dw_action button_at(const dw_sketch *sketch, dw_spot spot) {
    for (unsigned i = 0; i < sketch->label_count; i++) {
        if (sketch->labels[i].action && dw_rect_holds(sketch->labels[i].box, spot))
            return sketch->labels[i].action;
    }
    return DW_ACTION_NONE;
}

static float position_on(dw_rect track, dw_spot spot) {
    return DW_CLAMP((spot.x - track.x) / track.width, 0, 1);
}

static bool reaches(dw_rect track, dw_spot spot) {
    return track.width > 0 && dw_rect_holds(dw_rect_grow(track, SLIDER_REACH), spot);
}

static dw_slider slider_at(const dw_viewer *viewer, dw_spot spot) {
    if (reaches(viewer->timeline, spot))
        return DW_SLIDER_TIME;
    if (!reaches(viewer->scale, spot))
        return DW_SLIDER_NONE;
    float between =
        (dw_scale_position(viewer->clip.near) + dw_scale_position(viewer->clip.far)) / 2;
    return position_on(viewer->scale, spot) < between ? DW_SLIDER_NEAR : DW_SLIDER_FAR;
}

static void slide(dw_viewer *viewer, dw_spot spot) {
    dw_slider slider = viewer->pointers.slider;
    dw_rect track = slider == DW_SLIDER_TIME ? viewer->timeline : viewer->scale;
    if (track.width > 0)
        dw_action_slide(viewer, slider, position_on(track, spot));
}

/* ---- The eye ---- */

static void centre_on(dw_viewer *viewer, dw_spot spot) {
    dw_viewpoint pose = viewer->orbit.goal;
    if (!in_3d(viewer) || !dw_stage_pick(viewer, spot, &pose.target))
        return;
    dw_eye eye = dw_stage_eye(viewer);
    pose.distance = dw_eye_project(&eye, pose.target, &spot);
    pose.target = dw_stage_to_orbit(viewer, pose.target);
    dw_orbit_go(&viewer->orbit, pose);
}

static void drag(dw_viewer *viewer, const dw_contact *contact, dw_spot to) {
    const dw_pointers *pointers = &viewer->pointers;
    float across = to.x - contact->spot.x, down = to.y - contact->spot.y;
    if (pointers->count == 1 && !contact->pans) {
        float turn = TURN_ACROSS_STAGE / DW_MIN(viewer->stage.width, viewer->stage.height);
        dw_orbit_turn(&viewer->orbit, across * turn, down * turn);
        return;
    }
    float share = 1 / (dw_stage_eye(viewer).focal * (float)pointers->count);
    dw_orbit_pan(&viewer->orbit, across * share, down * share);
    if (pointers->count == 2) {
        dw_spot other = pointers->contacts[contact == pointers->contacts].spot;
        dw_orbit_zoom(&viewer->orbit,
                      (distance(to, other) + 1) / (distance(contact->spot, other) + 1));
    }
}

/* ---- Events ---- */

static dw_contact *find_contact(dw_pointers *pointers, int id) {
    for (unsigned i = 0; i < pointers->count; i++) {
        if (pointers->contacts[i].id == id)
            return &pointers->contacts[i];
    }
    return NULL;
}

static void press_first(dw_viewer *viewer, dw_spot spot) {
    dw_pointers *pointers = &viewer->pointers;
    int64_t now_ns = dw_clock_monotonic_ns();
    bool doubled = now_ns - pointers->pressed_ns < DOUBLE_PRESS_NS &&
                   distance(spot, pointers->pressed) < DOUBLE_PRESS_REACH;
    pointers->pressed = spot;
    pointers->pressed_ns = now_ns;
    pointers->slider = slider_at(viewer, spot);
    if (pointers->slider)
        slide(viewer, spot);
    else if (doubled)
        centre_on(viewer, spot);
}

void dw_input_press(dw_viewer *viewer, int id, float x, float y, bool pans) {
    dw_pointers *pointers = &viewer->pointers;
    dw_spot spot = {x, y};
    dw_input_release(viewer, id);
    dw_input_move(viewer, id, x, y);
    dw_action button = button_at(&viewer->sketch, spot);
    if (button) {
        dw_action_do(viewer, button);
    } else if (viewer->keys_listed) {
        viewer->keys_listed = false;
    } else if (pointers->count < DW_COUNT(pointers->contacts) && !pointers->slider) {
        pointers->contacts[pointers->count++] = (dw_contact){id, spot, pans};
        if (pointers->count == 1)
            press_first(viewer, spot);
    }
}

void dw_input_move(dw_viewer *viewer, int id, float x, float y) {
    dw_pointers *pointers = &viewer->pointers;
    dw_spot spot = {x, y};
    pointers->cursor = spot;
    pointers->hovering = true;
    pointers->moved_ns = dw_clock_monotonic_ns();
    dw_contact *contact = find_contact(pointers, id);
    if (!contact)
        return;
    if (pointers->slider)
        slide(viewer, spot);
    else if (in_3d(viewer))
        drag(viewer, contact, spot);
    contact->spot = spot;
}

void dw_input_release(dw_viewer *viewer, int id) {
    dw_pointers *pointers = &viewer->pointers;
    dw_contact *contact = find_contact(pointers, id);
    if (contact) {
        *contact = pointers->contacts[--pointers->count];
        pointers->slider = DW_SLIDER_NONE;
    }
}

void dw_input_leave(dw_viewer *viewer) {
    viewer->pointers.hovering = false;
}

void dw_input_wheel(dw_viewer *viewer, float notches) {
    if (in_3d(viewer))
        dw_orbit_zoom(&viewer->orbit, powf(WHEEL_ZOOM, notches));
}

static bool press_arrow(dw_viewer *viewer, const char *key, bool shift) {
    float across = (float)(!strcmp(key, "ArrowRight") - !strcmp(key, "ArrowLeft"));
    float down = (float)(!strcmp(key, "ArrowDown") - !strcmp(key, "ArrowUp"));
    if (!in_3d(viewer) || (across == 0 && down == 0))
        return false;
    if (shift)
        dw_orbit_pan(&viewer->orbit, across * KEY_PAN, down * KEY_PAN);
    else
        dw_orbit_turn(&viewer->orbit, across * KEY_TURN, down * KEY_TURN);
    return true;
}

bool dw_input_key(dw_viewer *viewer, const char *key, bool shift) {
    if (viewer->keys_listed && strcmp(key, "Escape") == 0) {
        viewer->keys_listed = false;
        return true;
    }
    for (const dw_binding *binding = dw_bindings; binding->shown; binding++) {
        for (size_t i = 0; i < DW_COUNT(binding->keys) && binding->keys[i]; i++) {
            if (strcmp(key, binding->keys[i]) == 0) {
                dw_action_do(viewer, binding->actions[i]);
                return true;
            }
        }
    }
    return press_arrow(viewer, key, shift);
}
