#include "client/viewer/scene/actions.h"

#include <math.h>

#include "client/viewer/scene/player.h"
#include "client/viewer/scene/shell.h"
#include "client/viewer/scene/snapshot.h"
#include "client/viewer/scene/viewport.h"
#include "common/base/util.h"
#include "common/pipeline/profile.h"

/* The first view is from a little aside and above, where it is plain that the picture has depth. */
#define HOME_YAW 0.26F
#define HOME_PITCH 0.13F
#define HOME_DISTANCE 1.1F

#define ZOOM_STEP 1.25F
#define CLIP_STEP 0.025F /* of the scale */
#define TILT_STEP 5
#define SKIP_SECONDS 5

bool dw_action_applies(const dw_viewer *viewer, dw_action action) {
    const dw_picture *picture = dw_viewer_picture(viewer);
    const dw_description *source = &picture->description;
    bool depth = dw_picture_has(picture, DW_DEPTH), color = dw_picture_has(picture, DW_COLOR);
    switch (action) {
    case DW_ACTION_NONE:
        return false;
    case DW_ACTION_KEYS:
    case DW_ACTION_HIDE:
    case DW_ACTION_EXPAND:
    case DW_ACTION_DISMISS:
        return true;
    case DW_ACTION_ALL_CAMERAS:
    case DW_ACTION_ONE_CAMERA:
    case DW_ACTION_PREVIOUS_CAMERA:
    case DW_ACTION_NEXT_CAMERA:
        return viewer->camera_count > 1;
    case DW_ACTION_VIEW_COLOR:
    case DW_ACTION_VIEW_BOTH:
        return depth && color;
    case DW_ACTION_TINT:
        return depth && color && picture->overlaid;
    case DW_ACTION_VIEW_INFRARED:
        return dw_picture_has(picture, DW_INFRARED);
    case DW_ACTION_VIEW_CONFIDENCE:
        return dw_picture_has(picture, DW_CONFIDENCE);
    case DW_ACTION_FOLLOW:
        return picture->pose.known && !dw_viewer_camera(viewer)->mount.known;
    case DW_ACTION_NEXT_PROFILE:
    case DW_ACTION_RESET:
    case DW_ACTION_ZOOM_IN:
    case DW_ACTION_ZOOM_OUT:
    case DW_ACTION_SAVE_PNG:
    case DW_ACTION_PAUSE:
        return dw_description_streams(source) != 0;
    case DW_ACTION_TILT_UP:
    case DW_ACTION_TILT_DOWN:
        return source->has_motor;
    case DW_ACTION_STEP_BACK:
    case DW_ACTION_STEP:
    case DW_ACTION_SKIP_BACK:
    case DW_ACTION_SKIP:
    case DW_ACTION_REWIND:
        return source->seekable;
    default:
        return depth || (color && action >= DW_ACTION_PROFILE);
    }
}

static bool decodes(const dw_viewer *viewer, int profile) {
    return viewer->profiles >> profile & 1;
}

static bool is_too_late(const dw_viewer *viewer, dw_action action) {
    bool needs_stream = action >= DW_ACTION_PROFILE || action == DW_ACTION_NEXT_PROFILE ||
                        action == DW_ACTION_RADIUS_DOWN || action == DW_ACTION_RADIUS_UP ||
                        action == DW_ACTION_TILT_DOWN || action == DW_ACTION_TILT_UP;
    return needs_stream && dw_scene_camera_is_over(dw_viewer_camera(viewer));
}

bool dw_action_is_disabled(const dw_viewer *viewer, dw_action action) {
    return is_too_late(viewer, action) ||
           (action >= DW_ACTION_PROFILE && !decodes(viewer, (int)action - DW_ACTION_PROFILE));
}

bool dw_action_is_on(const dw_viewer *viewer, dw_action action) {
    bool in_3d = dw_viewport_display(viewer) == DW_DISPLAY_3D;
    return action == DW_ACTION_VIEW_3D + dw_viewport_display(viewer) ||
           (action == DW_ACTION_SURFACE && in_3d && viewer->surface) ||
           (action == DW_ACTION_TINT && in_3d && viewer->tinted) ||
           action == (viewer->alone ? DW_ACTION_ONE_CAMERA : DW_ACTION_ALL_CAMERAS) ||
           (action == DW_ACTION_FOLLOW && viewer->following) ||
           (action == DW_ACTION_KEYS && viewer->keys_listed) ||
           (action >= DW_ACTION_PROFILE &&
            (int)action - DW_ACTION_PROFILE == viewer->chooser.profile_in_use);
}

/* ---- The view ---- */

/* The eye circles a point between the most readings and the middle of their span. */
static void look_from(dw_viewer *viewer, float yaw, float pitch, float distance) {
    const dw_picture *picture = dw_viewer_picture(viewer);
    float pivot = sqrtf(picture->middle * sqrtf(picture->bulk.near * picture->bulk.far));
    pivot = pivot > 0 ? pivot : 1;
    viewer->anchor = dw_scene_camera_pose(dw_viewer_camera(viewer));
    dw_orbit_go(&viewer->orbit, (dw_viewpoint){{0, 0, pivot}, pivot * distance, yaw, pitch});
}

static void reset(dw_viewer *viewer) {
    look_from(viewer, HOME_YAW, HOME_PITCH, HOME_DISTANCE);
    viewer->clip = (dw_span){0, INFINITY};
    viewer->magnifier = DW_WHOLE_IMAGE;
    if (dw_viewer_picture(viewer)->middle > 0)
        viewer->range = dw_viewer_picture(viewer)->bulk;
}

/* The eye goes to the camera, so that it is sure to see its cloud. */
static void step_camera(dw_viewer *viewer, unsigned steps) {
    viewer->current = (viewer->current + steps) % viewer->camera_count;
    viewer->alone = true;
    viewer->index = dw_viewer_picture(viewer)->index;
    viewer->seeking = false;
    look_from(viewer, HOME_YAW, HOME_PITCH, HOME_DISTANCE);
}

void dw_action_zoom(dw_viewer *viewer, float factor) {
    if (dw_viewport_display(viewer) == DW_DISPLAY_3D)
        dw_orbit_zoom(&viewer->orbit, factor);
    else
        dw_viewport_magnify(viewer, factor, (dw_spot){0});
}

/* From a flat view, the switch leads to where it can be seen. */
static void toggle_in_3d(dw_viewer *viewer, bool *setting) {
    *setting = viewer->display != DW_DISPLAY_3D || !*setting;
    viewer->display = DW_DISPLAY_3D;
}

float dw_scale_position(float metres) {
    float inside = DW_CLAMP(metres, DW_SCALE_NEAR, DW_SCALE_FAR);
    return logf(inside / DW_SCALE_NEAR) / logf(DW_SCALE_FAR / DW_SCALE_NEAR);
}

static float metres_at(float position) {
    return DW_SCALE_NEAR * powf(DW_SCALE_FAR / DW_SCALE_NEAR, position);
}

static void move_near_clip(dw_viewer *viewer, float position) {
    position = DW_MIN(position, dw_scale_position(viewer->clip.far) - CLIP_STEP);
    if (position < CLIP_STEP / 2) {
        viewer->clip.near = 0;
        dw_viewer_say(viewer, "No near clip");
    } else {
        viewer->clip.near = metres_at(position);
        dw_viewer_say(viewer, "Near clip %.2f m", viewer->clip.near);
    }
}

static void move_far_clip(dw_viewer *viewer, float position) {
    position = DW_MAX(position, dw_scale_position(viewer->clip.near) + CLIP_STEP);
    if (position > 1 - CLIP_STEP / 2) {
        viewer->clip.far = INFINITY;
        dw_viewer_say(viewer, "No far clip");
    } else {
        viewer->clip.far = metres_at(position);
        dw_viewer_say(viewer, "Far clip %.2f m", viewer->clip.far);
    }
}

/* A clip that comes in from its end of the scale goes straight to where the readings are. */
static void step_clip(dw_viewer *viewer, dw_slider slider, float steps) {
    bool near = slider == DW_SLIDER_NEAR;
    dw_span from = (steps > 0) == near ? dw_viewport_tint_span(viewer) : viewer->clip;
    dw_action_slide(viewer, slider,
                    dw_scale_position(near ? from.near : from.far) + steps * CLIP_STEP);
}

/* ---- The source ---- */

static void choose_profile(dw_viewer *viewer, int profile) {
    const dw_profile *chosen = &dw_profiles[profile];
    if (!decodes(viewer, profile)) {
        dw_viewer_say(viewer, "%s needs %s, which this viewer cannot decode", chosen->name,
                      chosen->codecs[DW_COLOR]);
        return;
    }
    dw_chooser_ask_profile(&viewer->chooser, profile);
    dw_player_choose(viewer);
    dw_viewer_say(viewer, "%s: %s", chosen->name, chosen->summary);
}

static void choose_next_profile(dw_viewer *viewer) {
    int profile = viewer->chooser.profile;
    do
        profile = dw_profiles[profile + 1].name ? profile + 1 : 0;
    while (!decodes(viewer, profile) && profile != viewer->chooser.profile);
    choose_profile(viewer, profile);
}

static void step_radius(dw_viewer *viewer, int steps) {
    dw_chooser_ask_radius(&viewer->chooser, viewer->chooser.radius + steps);
    dw_player_choose(viewer);
    dw_viewer_say(viewer, "Radius %d", viewer->chooser.radius);
}

static void tilt(dw_viewer *viewer, int degrees) {
    viewer->tilt = DW_CLAMP(degrees, -DW_MAX_TILT_DEGREES, DW_MAX_TILT_DEGREES);
    dw_shell_tilt(viewer->current, viewer->tilt);
    dw_viewer_say(viewer, "Tilt %d°", viewer->tilt);
}

void dw_action_slide(dw_viewer *viewer, dw_slider slider, float position) {
    double frames = (double)dw_viewer_picture(viewer)->description.frame_count;
    if (slider == DW_SLIDER_TIME)
        dw_player_go_to(viewer, position * (frames - 1));
    else if (slider == DW_SLIDER_NEAR)
        move_near_clip(viewer, position);
    else
        move_far_clip(viewer, position);
}

/* ---- The controls ---- */

static void toggle_aim(dw_viewer *viewer) {
    viewer->pointers.aiming = !viewer->pointers.aiming;
    viewer->pointers.hovering = false;
    viewer->pointers.cursor = dw_rect_centre(viewer->viewport);
}

static void dismiss(dw_viewer *viewer) {
    for (unsigned camera = 0; camera < viewer->camera_count; camera++)
        viewer->cameras[camera].dismissed = true;
}

void dw_action_do(dw_viewer *viewer, dw_action action) {
    if (!dw_action_applies(viewer, action))
        return;
    if (is_too_late(viewer, action)) {
        dw_viewer_say(viewer, "The stream is over, so that can no longer change");
        return;
    }
    double skip = SKIP_SECONDS * dw_viewer_picture(viewer)->description.frame_rate;
    switch (action) {
    case DW_ACTION_VIEW_3D:
    case DW_ACTION_VIEW_DEPTH:
    case DW_ACTION_VIEW_COLOR:
    case DW_ACTION_VIEW_BOTH:
    case DW_ACTION_VIEW_INFRARED:
    case DW_ACTION_VIEW_CONFIDENCE:
        viewer->display = (dw_display)(action - DW_ACTION_VIEW_3D);
        break;
    case DW_ACTION_ALL_CAMERAS:
    case DW_ACTION_ONE_CAMERA:
        viewer->alone = action == DW_ACTION_ONE_CAMERA;
        viewer->display = viewer->alone ? viewer->display : DW_DISPLAY_3D;
        break;
    case DW_ACTION_PREVIOUS_CAMERA:
        step_camera(viewer, viewer->camera_count - 1);
        break;
    case DW_ACTION_NEXT_CAMERA:
        step_camera(viewer, 1);
        break;
    case DW_ACTION_AIM:
        toggle_aim(viewer);
        break;
    case DW_ACTION_FOLLOW:
        viewer->following = !viewer->following;
        break;
    case DW_ACTION_SURFACE:
    case DW_ACTION_TINT:
        toggle_in_3d(viewer, action == DW_ACTION_TINT ? &viewer->tinted : &viewer->surface);
        break;
    case DW_ACTION_RESET:
        reset(viewer);
        break;
    case DW_ACTION_FRONT:
        look_from(viewer, 0, 0, 1);
        break;
    case DW_ACTION_ZOOM_IN:
    case DW_ACTION_ZOOM_OUT:
        dw_action_zoom(viewer, action == DW_ACTION_ZOOM_IN ? ZOOM_STEP : 1 / ZOOM_STEP);
        break;
    case DW_ACTION_NEAR_OUT:
    case DW_ACTION_NEAR_IN:
        step_clip(viewer, DW_SLIDER_NEAR, action == DW_ACTION_NEAR_OUT ? 1 : -1);
        break;
    case DW_ACTION_FAR_IN:
    case DW_ACTION_FAR_OUT:
        step_clip(viewer, DW_SLIDER_FAR, action == DW_ACTION_FAR_OUT ? 1 : -1);
        break;
    case DW_ACTION_NEXT_PROFILE:
        choose_next_profile(viewer);
        break;
    case DW_ACTION_RADIUS_DOWN:
    case DW_ACTION_RADIUS_UP:
        step_radius(viewer, action == DW_ACTION_RADIUS_UP ? 1 : -1);
        break;
    case DW_ACTION_SAVE_PNG:
        viewer->png_wanted = true;
        break;
    case DW_ACTION_SAVE_PLY:
        dw_snapshot_ply(viewer);
        break;
    case DW_ACTION_TILT_UP:
    case DW_ACTION_TILT_DOWN:
        tilt(viewer, viewer->tilt + (action == DW_ACTION_TILT_UP ? TILT_STEP : -TILT_STEP));
        break;
    case DW_ACTION_PAUSE:
        dw_player_toggle_pause(viewer);
        break;
    case DW_ACTION_STEP_BACK:
    case DW_ACTION_STEP:
        dw_player_step(viewer, action == DW_ACTION_STEP ? 1 : -1);
        break;
    case DW_ACTION_SKIP_BACK:
    case DW_ACTION_SKIP:
        dw_player_go_to(viewer, (double)viewer->index + (action == DW_ACTION_SKIP ? skip : -skip));
        break;
    case DW_ACTION_REWIND:
        dw_player_go_to(viewer, 0);
        break;
    case DW_ACTION_KEYS:
        viewer->keys_listed = !viewer->keys_listed;
        viewer->expanded = false;
        break;
    case DW_ACTION_HIDE:
        viewer->controls_hidden = !viewer->controls_hidden;
        viewer->keys_listed = false;
        break;
    case DW_ACTION_EXPAND:
        viewer->expanded = !viewer->expanded;
        break;
    case DW_ACTION_DISMISS:
        dismiss(viewer);
        break;
    default:
        choose_profile(viewer, (int)action - DW_ACTION_PROFILE);
    }
}
