#include "client/viewer/scene/viewer.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "client/viewer/scene/actions.h"
#include "client/viewer/scene/controls.h"
#include "client/viewer/scene/overlays.h"
#include "client/viewer/scene/profiles.h"
#include "client/viewer/scene/render.h"
#include "client/viewer/scene/snapshot.h"
#include "common/base/clock.h"
#include "common/base/util.h"

#define TOAST_NS (3 * DW_NS_PER_SECOND)
#define IDLE_MS 500
#define FIRST_GLIDE_SECONDS (1.0F / 60)
#define SLOW_FRAME_SECONDS 0.045F
#define FAST_FRAME_SECONDS 0.02F
#define MAX_THINNING 3.5F
/* How far the colour map goes, with each picture, towards distances that it lacks. */
#define RANGE_GROWTH 0.1F

void dw_viewer_init(dw_viewer *viewer) {
    memset(viewer, 0, sizeof *viewer);
    viewer->clip = (dw_span){0, INFINITY};
    viewer->range = (dw_span){DW_SCALE_NEAR, DW_SCALE_FAR};
    viewer->profile_in_use = -1;
    viewer->profiles = dw_profiles_in_build();
}

void dw_viewer_destroy(dw_viewer *viewer) {
    dw_picture_release(&viewer->picture);
    dw_rays_destroy(&viewer->rays);
}

static void follow_distances(dw_viewer *viewer) {
    if (viewer->picture.middle == 0)
        return;
    if (!viewer->framed) {
        dw_action_do(viewer, DW_ACTION_RESET);
        viewer->orbit.now = viewer->orbit.goal;
        viewer->framed = true;
    }
    dw_span *range = &viewer->range, bulk = viewer->picture.bulk;
    range->near += DW_MIN(bulk.near - range->near, 0) * RANGE_GROWTH;
    range->far += DW_MAX(bulk.far - range->far, 0) * RANGE_GROWTH;
}

/* Until the source has heeded a wish, the radius and the profile are those wished for. */
static void follow_pipelines(dw_viewer *viewer, const dw_description *description) {
    int radius = dw_radius_in_use(description);
    if (radius != dw_radius_in_use(&viewer->picture.description))
        viewer->radius = radius;
    int profile = dw_profile_in_use(description);
    if (profile >= 0 && profile != viewer->profile_in_use)
        viewer->profile = profile;
    viewer->profile_in_use = profile;
}

static bool has_same_lens(const dw_picture *a, const dw_picture *b) {
    const dw_intrinsics *p = &a->lens.intrinsics, *q = &b->lens.intrinsics;
    bool same = p->fx == q->fx && p->fy == q->fy && p->cx == q->cx && p->cy == q->cy;
    for (size_t i = 0; i < DW_COUNT(a->lens.distortion.coefficients); i++)
        same &= a->lens.distortion.coefficients[i] == b->lens.distortion.coefficients[i];
    return same && a->lens.distortion.model == b->lens.distortion.model &&
           dw_format_equal(&a->images[DW_DEPTH].format, &b->images[DW_DEPTH].format);
}

static void follow_camera(dw_viewer *viewer, const dw_picture *picture) {
    const dw_format *depth = &picture->images[DW_DEPTH].format;
    if (viewer->riding || !viewer->anchor.known)
        viewer->anchor = picture->pose;
    if (has_same_lens(picture, &viewer->picture))
        return;
    dw_rays_destroy(&viewer->rays);
    viewer->rays_stale = true;
    if (depth->pixel && dw_distorts(&picture->lens.distortion) &&
        dw_rays_create(&viewer->rays, &picture->lens, depth->width, depth->height, NULL) != DW_OK)
        dw_viewer_say(viewer, "There is not enough memory to correct the lens");
}

bool dw_viewer_show(dw_viewer *viewer, dw_picture *picture) {
    dw_meter_count(&viewer->meter, &picture->progress, dw_clock_unix_ns() - picture->issued_time_ns,
                   dw_clock_monotonic_ns());
    viewer->state = DW_STATE_STREAMING;
    if (viewer->paused && !picture->description.seekable) {
        dw_picture_release(picture);
        return false;
    }
    follow_pipelines(viewer, &picture->description);
    follow_camera(viewer, picture);
    dw_picture_release(&viewer->picture);
    viewer->picture = *picture;
    viewer->stale = DW_ALL_STREAMS;
    memset(picture->images, 0, sizeof picture->images);
    follow_distances(viewer);
    return true;
}

const char *dw_state_name(dw_state state) {
    static const char *const names[] = {
        [DW_STATE_CONNECTING] = "Connecting", [DW_STATE_STREAMING] = "Streaming",
        [DW_STATE_NO_CAMERA] = "No camera",   [DW_STATE_RECONNECTING] = "Reconnecting",
        [DW_STATE_DENIED] = "Wrong token",    [DW_STATE_ENDED] = "The stream has ended",
        [DW_STATE_FAILED] = "Stopped",
    };
    return names[state];
}

static void set_state(dw_viewer *viewer, dw_state state, const char *detail) {
    viewer->state = state;
    snprintf(viewer->detail, sizeof viewer->detail, "%s", detail);
}

void dw_viewer_notice(dw_viewer *viewer, dw_notice notice, const char *message) {
    if (notice == DW_NOTICE_NO_CAMERA)
        set_state(viewer, DW_STATE_NO_CAMERA, message);
    else if (notice == DW_NOTICE_RECONNECTING)
        set_state(viewer, viewer->meter.last.frames ? DW_STATE_RECONNECTING : DW_STATE_CONNECTING,
                  message);
    else if (notice != DW_NOTICE_STREAMING)
        dw_viewer_say(viewer, "%s", message);
}

void dw_viewer_end(dw_viewer *viewer, dw_status status, const char *message) {
    if (status == DW_END && viewer->picture.description.seekable)
        viewer->paused = true;
    else if (status == DW_END)
        set_state(viewer, DW_STATE_ENDED, "");
    else if (status == DW_ERROR_DENIED && strstr(message, "token"))
        set_state(viewer, DW_STATE_DENIED, message);
    else
        set_state(viewer, DW_STATE_FAILED, message);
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
    dw_meter_tick(&viewer->meter, now_ns);
    if (now_ns >= viewer->toast_ends_ns)
        viewer->toast[0] = '\0';
}

int dw_viewer_draw(dw_viewer *viewer, float width, float height, float density) {
    advance(viewer);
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
    bool streaming = viewer->state == DW_STATE_STREAMING;
    snprintf(viewer->title, sizeof viewer->title, "%s - depthwire",
             streaming ? viewer->picture.description.name : dw_state_name(viewer->state));
    return viewer->gliding ? 0 : IDLE_MS;
}
