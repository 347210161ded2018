#include "client/viewer/scene/input.h"

#include <math.h>

#include "client/viewer/scene/bar.h"
#include "client/viewer/scene/gauges.h"
#include "client/viewer/scene/player.h"
#include "client/viewer/scene/viewport.h"
#include "common/base/clock.h"
#include "common/base/util.h"

#define TURN_ACROSS_VIEWPORT 2.4F /* radians, for a drag across the viewport's shorter side */
#define WHEEL_ZOOM 1.15F
#define DOUBLE_PRESS_NS (350 * DW_NS_PER_MS)
#define DOUBLE_PRESS_REACH 16.0F
#define TIMELINE_OVERHANG 14.0F

static bool in_3d(const dw_viewer *viewer) {
    return dw_viewport_display(viewer) == DW_DISPLAY_3D;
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

static bool reaches(dw_rect track, float overhang, dw_spot spot) {
    dw_rect reach = {track.x - overhang, dw_rect_centre(track).y - DW_BUTTON_SIDE / 2,
                     track.width + 2 * overhang, DW_BUTTON_SIDE};
    return track.width > 0 && dw_rect_holds(reach, spot);
}

/* A handle that is taken hold of does not jump. */
static void take_clip(dw_viewer *viewer, dw_spot spot) {
    dw_pointers *pointers = &viewer->pointers;
    float near = viewer->scale.x + viewer->scale.width * dw_scale_position(viewer->clip.near);
    float far = viewer->scale.x + viewer->scale.width * dw_scale_position(viewer->clip.far);
    pointers->slider = spot.x < (near + far) / 2 ? DW_SLIDER_NEAR : DW_SLIDER_FAR;
    float grip = (pointers->slider == DW_SLIDER_NEAR ? near : far) - spot.x;
    bool outside = spot.x < near || spot.x > far;
    pointers->grip = outside && fabsf(grip) <= DW_CLIP_HANDLE_WIDTH ? grip : 0;
}

static void take_slider(dw_viewer *viewer, dw_spot spot) {
    viewer->pointers.grip = 0;
    if (reaches(viewer->timeline, TIMELINE_OVERHANG, spot))
        viewer->pointers.slider = DW_SLIDER_TIME;
    else if (reaches(viewer->scale, DW_CLIP_HANDLE_WIDTH, spot))
        take_clip(viewer, spot);
}

static void slide(dw_viewer *viewer, dw_spot spot) {
    dw_slider slider = viewer->pointers.slider;
    dw_rect track = slider == DW_SLIDER_TIME ? viewer->timeline : viewer->scale;
    spot.x += viewer->pointers.grip;
    if (track.width > 0)
        dw_action_slide(viewer, slider, position_on(track, spot));
}

/* A recording stands still while its timeline is held, so that each place shows its own frame. */
static void begin_slide(dw_viewer *viewer, dw_spot spot) {
    viewer->pointers.resumes = viewer->pointers.slider == DW_SLIDER_TIME && !viewer->paused;
    viewer->paused |= viewer->pointers.resumes;
    slide(viewer, spot);
}

static void end_slide(dw_viewer *viewer) {
    if (viewer->pointers.resumes)
        dw_player_resume(viewer);
    viewer->pointers.resumes = false;
    viewer->pointers.slider = DW_SLIDER_NONE;
}

/* ---- The eye ---- */

static void centre_on(dw_viewer *viewer, dw_spot spot) {
    dw_reading reading;
    if (!in_3d(viewer) || !dw_viewport_pick(viewer, spot, &reading))
        return;
    dw_viewpoint viewpoint = viewer->orbit.goal;
    dw_eye eye = dw_viewport_eye(viewer, reading.camera);
    viewpoint.distance = dw_eye_project(&eye, reading.point, &spot);
    viewpoint.target = dw_viewport_to_orbit(viewer, reading);
    dw_orbit_go(&viewer->orbit, viewpoint);
}

static void drag(dw_viewer *viewer, const dw_contact *contact, dw_spot to) {
    const dw_pointers *pointers = &viewer->pointers;
    float across = (to.x - contact->spot.x) / (float)pointers->count;
    float down = (to.y - contact->spot.y) / (float)pointers->count;
    if (!in_3d(viewer)) {
        dw_viewport_magnify(viewer, 1, (dw_spot){across, down});
    } else if (pointers->count == 1 && !contact->pans) {
        float turn = TURN_ACROSS_VIEWPORT / DW_MIN(viewer->viewport.width, viewer->viewport.height);
        dw_orbit_turn(&viewer->orbit, across * turn, down * turn);
    } else {
        float focal = dw_viewport_eye(viewer, viewer->current).focal;
        dw_orbit_pan(&viewer->orbit, across / focal, down / focal);
    }
    if (pointers->count == 2) {
        dw_spot other = pointers->contacts[contact == pointers->contacts].spot;
        dw_action_zoom(viewer, (distance(to, other) + 1) / (distance(contact->spot, other) + 1));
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
    take_slider(viewer, spot);
    if (pointers->slider)
        begin_slide(viewer, spot);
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
    pointers->aiming = false;
    pointers->moved_ns = dw_clock_monotonic_ns();
    dw_contact *contact = find_contact(pointers, id);
    if (!contact)
        return;
    if (pointers->slider)
        slide(viewer, spot);
    else
        drag(viewer, contact, spot);
    contact->spot = spot;
}

void dw_input_release(dw_viewer *viewer, int id) {
    dw_pointers *pointers = &viewer->pointers;
    dw_contact *contact = find_contact(pointers, id);
    if (contact) {
        *contact = pointers->contacts[--pointers->count];
        end_slide(viewer);
    }
}

void dw_input_leave(dw_viewer *viewer) {
    viewer->pointers.hovering = false;
}

void dw_input_wheel(dw_viewer *viewer, float notches) {
    dw_action_zoom(viewer, powf(WHEEL_ZOOM, notches));
}
