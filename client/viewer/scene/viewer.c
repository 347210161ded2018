#include "client/viewer/scene/viewer.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "client/viewer/scene/actions.h"
#include "client/viewer/scene/controls.h"
#include "client/viewer/scene/overlays.h"
#include "client/viewer/scene/player.h"
#include "client/viewer/scene/render.h"
#include "client/viewer/scene/snapshot.h"
#include "client/viewer/scene/viewport.h"
#include "common/base/clock.h"
#include "common/base/util.h"
#include "common/geometry/pose.h"

#define TOAST_NS (3 * DW_NS_PER_SECOND)
#define IDLE_MS 500
#define FIRST_GLIDE_SECONDS (1.0F / 60)
#define SLOW_FRAME_SECONDS 0.045F
#define FAST_FRAME_SECONDS 0.02F
#define MAX_THINNING 3.5F
/* How far the colour map goes, with each picture, towards distances that it lacks. */
#define RANGE_GROWTH 0.1F

#define AFTER_THE_END                                                                              \
    "You can still turn, measure and save its last frame. To see more, start the source again "    \
    "and open this viewer again."

void dw_viewer_init(dw_viewer *viewer) {
    viewer->camera_count = 1;
    viewer->clip = (dw_span){0, INFINITY};
    viewer->range = (dw_span){DW_SCALE_NEAR, DW_SCALE_FAR};
    viewer->magnifier = DW_WHOLE_IMAGE;
    viewer->anchor = DW_POSE_IDENTITY;
    viewer->profiles = dw_profiles_in_build();
}

void dw_viewer_destroy(dw_viewer *viewer) {
    for (unsigned camera = 0; camera < viewer->camera_count; camera++)
        dw_scene_camera_destroy(&viewer->cameras[camera]);
}

void dw_viewer_set_camera(dw_viewer *viewer, unsigned camera, const char *name,
                          const dw_pose *mount) {
    dw_scene_camera *each = &viewer->cameras[camera];
    snprintf(each->name, sizeof each->name, "%s", name);
    each->mount = *mount;
    viewer->camera_count = camera + 1;
}

static void follow_distances(dw_viewer *viewer, const dw_picture *picture) {
    if (picture->middle == 0)
        return;
    if (!viewer->framed) {
        dw_action_do(viewer, DW_ACTION_RESET);
        viewer->orbit.now = viewer->orbit.goal;
        viewer->framed = true;
    }
    dw_span *range = &viewer->range;
    range->near += DW_MIN(picture->bulk.near - range->near, 0) * RANGE_GROWTH;
    range->far += DW_MAX(picture->bulk.far - range->far, 0) * RANGE_GROWTH;
}

/* Until the user picks one, it is the first of the rig's cameras that gives pictures. */
static void pick_current(dw_viewer *viewer, unsigned camera) {
    bool sooner =
        camera < viewer->current && !dw_scene_camera_has_picture(&viewer->cameras[camera]);
    if (viewer->alone || (dw_scene_camera_has_picture(dw_viewer_camera(viewer)) && !sooner))
        return;
    viewer->current = camera;
    viewer->framed &= viewer->pointers.pressed_ns != 0;
}

static void follow_current(dw_viewer *viewer) {
    uint64_t index = dw_viewer_picture(viewer)->index;
    viewer->seeking &= index != viewer->index;
    if (!viewer->seeking)
        viewer->index = index;
    if (viewer->following)
        viewer->anchor = dw_scene_camera_pose(dw_viewer_camera(viewer));
}

bool dw_viewer_show(dw_viewer *viewer, unsigned camera, dw_picture *picture) {
    dw_scene_camera *shown = &viewer->cameras[camera];
    dw_meter_count(&shown->meter, &picture->progress, dw_clock_unix_ns() - picture->issued_time_ns,
                   dw_clock_monotonic_ns());
    dw_scene_camera_set_state(shown, DW_STATE_STREAMING, "");
    pick_current(viewer, camera);
    if (camera == viewer->current)
        dw_chooser_follow(&viewer->chooser, &picture->description);
    if (viewer->paused && !picture->description.seekable && dw_scene_camera_has_picture(shown)) {
        dw_picture_release(picture);
        return false;
    }
    bool loops = picture->index < shown->picture.index &&
                 picture->host_time_ns > shown->picture.host_time_ns;
    if (!dw_scene_camera_take(shown, picture))
        dw_viewer_say(viewer, "There is not enough memory to correct the lens");
    if (camera == viewer->current)
        follow_current(viewer);
    /* Times rise through a loop until a seek, so a rig's recordings all begin again with one. */
    if (loops && camera == viewer->current && viewer->camera_count > 1)
        dw_player_go_to(viewer, (double)viewer->index);
    dw_player_keep_in_step(viewer);
    if (viewer->framed || camera == viewer->current)
        follow_distances(viewer, &shown->picture);
    return true;
}

/* The other recordings of a rig may be shorter or longer than the one on the timeline. */
static void reach_end(dw_viewer *viewer, unsigned camera) {
    if (camera == viewer->current)
        dw_player_stop(viewer);
}

void dw_viewer_notice(dw_viewer *viewer, unsigned camera, dw_notice notice, const char *message) {
    dw_scene_camera *told = &viewer->cameras[camera];
    bool was_streaming = dw_scene_camera_has_picture(told);
    if (notice == DW_NOTICE_NO_CAMERA)
        dw_scene_camera_set_state(told, DW_STATE_NO_CAMERA, message);
    else if (notice == DW_NOTICE_RECONNECTING)
        dw_scene_camera_set_state(told, was_streaming ? DW_STATE_RECONNECTING : DW_STATE_CONNECTING,
                                  message);
    else if (notice == DW_NOTICE_AT_END)
        reach_end(viewer, camera);
    else if (notice != DW_NOTICE_STREAMING)
        dw_viewer_say(viewer, "%s%s%s", told->name, *told->name ? ": " : "", message);
    /* That is how a choice is refused. */
    if (notice == DW_NOTICE_REMARK && camera == viewer->current)
        dw_chooser_withdraw(&viewer->chooser);
}

void dw_viewer_end(dw_viewer *viewer, unsigned camera, dw_status status, const char *message) {
    dw_scene_camera *ended = &viewer->cameras[camera];
    if (status == DW_END && ended->picture.description.seekable) {
        reach_end(viewer, camera);
        return;
    }
    if (status == DW_END)
        dw_scene_camera_set_state(ended, DW_STATE_ENDED, AFTER_THE_END);
    else if (status == DW_ERROR_DENIED && strstr(message, "token"))
        dw_scene_camera_set_state(ended, DW_STATE_DENIED, message);
    else
        dw_scene_camera_set_state(ended, DW_STATE_FAILED, message);
    if (camera == viewer->current)
        dw_chooser_withdraw(&viewer->chooser);
}

void dw_viewer_say(dw_viewer *viewer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(viewer->toast, sizeof viewer->toast, format, arguments);
    va_end(arguments);
    viewer->toast_ends_ns = dw_clock_monotonic_ns() + TOAST_NS;
}

/* Detail goes quickly while motion stutters, and comes back slowly. */
static void keep_pace(dw_viewer *viewer, float seconds) {
    float change = seconds > SLOW_FRAME_SECONDS ? 0.4F : seconds < FAST_FRAME_SECONDS ? -0.02F : 0;
    viewer->thinning = DW_CLAMP(viewer->thinning + change, 0, MAX_THINNING);
}

static void advance(dw_viewer *viewer) {
    int64_t now_ns = dw_clock_monotonic_ns();
    /* A glide starts now, not when the window was last drawn. */
    float seconds = viewer->gliding ? (float)(now_ns - viewer->drawn_ns) / DW_NS_PER_SECOND
                                    : FIRST_GLIDE_SECONDS;
    if (viewer->gliding)
        keep_pace(viewer, seconds);
    viewer->gliding = dw_orbit_advance(&viewer->orbit, seconds);
    viewer->drawn_ns = now_ns;
    dw_meter_tick(&viewer->cameras[viewer->current].meter, now_ns);
    if (now_ns >= viewer->toast_ends_ns)
        viewer->toast[0] = '\0';
}

int dw_viewer_draw(dw_viewer *viewer, float width, float height, float density) {
    advance(viewer);
    dw_player_keep_in_step(viewer);
    viewer->window = (dw_rect){0, 0, width, height};
    viewer->sketch.shape_count = viewer->sketch.label_count = 0;
    dw_controls_sketch(viewer);

    dw_render_upload(viewer);
    dw_render_picture(viewer, density);
    if (viewer->png_wanted)
        dw_snapshot_png(viewer);
    viewer->png_wanted = false;

    dw_overlays_sketch(viewer);
    dw_render_shapes(viewer, density);
    const dw_scene_camera *camera = dw_viewer_camera(viewer);
    const char *name = *camera->name ? camera->name : camera->picture.description.name;
    snprintf(viewer->title, sizeof viewer->title, "%s - depthwire",
             camera->state == DW_STATE_STREAMING ? name : dw_state_name(camera->state));
    return viewer->gliding ? 0 : IDLE_MS;
}
