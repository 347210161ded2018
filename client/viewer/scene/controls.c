#include "client/viewer/scene/controls.h"

#include <stdio.h>

#include "client/viewer/scene/bar.h"
#include "client/viewer/scene/gauges.h"
#include "common/base/clock.h"
#include "common/base/util.h"
#include "common/pipeline/profile.h"

#define LEAST_VIEWPORT 40.0F
#define CORNER_MARGIN 8.0F
#define SHOW_BUTTON_NS (2 * DW_NS_PER_SECOND)

/* Where all the controls would take more of the height, only the main ones are shown. */
#define GREATEST_SHARE 0.45F

static void fill_top(dw_bar *top, const dw_viewer *viewer, const char *radius) {
    dw_bar_add_gauge(top, dw_gauge_source, 170, 1);
    dw_bar_item *bandwidth = dw_bar_add_gauge(top, dw_gauge_bandwidth, 334, 0.001F);
    dw_button profiles[DW_MAX_BUTTONS + 1] = {0};
    for (int i = 0; dw_profiles[i].name && i < DW_MAX_BUTTONS; i++)
        profiles[i] = (dw_button){DW_ACTION_PROFILE + i, dw_profiles[i].name};
    dw_bar_add_group(top, viewer, profiles);
    DW_BAR_ADD_GROUP(top, viewer, {DW_ACTION_RADIUS_DOWN, "−", "Smaller radius"},
                     {DW_ACTION_NONE, radius}, {DW_ACTION_RADIUS_UP, "+", "Larger radius"});
    /* The profiles and the radius stay together. */
    bandwidth->ends_row = dw_bar_rows(top, viewer->window.width) > 1;
}

static void add_playback(dw_bar *bar, const dw_viewer *viewer, bool own_row) {
    const dw_description *source = &dw_viewer_picture(viewer)->description;
    DW_BAR_ADD_GROUP(bar, viewer, {DW_ACTION_STEP_BACK, "−1", "Step back"},
                     {DW_ACTION_PAUSE, viewer->paused ? "Play" : "Pause"},
                     {DW_ACTION_STEP, "+1", "Step"});
    if (source->seekable && source->frame_count)
        dw_bar_add_gauge(bar, dw_gauge_timeline, 190, 1)->ends_row = own_row;
}

static void add_views(dw_bar *bar, const dw_viewer *viewer) {
    DW_BAR_ADD_GROUP(bar, viewer, {DW_ACTION_VIEW_3D, "3D"}, {DW_ACTION_VIEW_DEPTH, "Depth"},
                     {DW_ACTION_VIEW_COLOR, "Colour"}, {DW_ACTION_VIEW_BOTH, "Both"},
                     {DW_ACTION_VIEW_INFRARED, "IR", "Infrared"},
                     {DW_ACTION_VIEW_CONFIDENCE, "Confidence"});
}

static void fill_bottom(dw_bar *bottom, const dw_viewer *viewer) {
    add_playback(bottom, viewer, true);
    if (dw_picture_has(dw_viewer_picture(viewer), DW_DEPTH))
        dw_bar_add_gauge(bottom, dw_gauge_scale, 240, 1);
    DW_BAR_ADD_GROUP(bottom, viewer, {DW_ACTION_ALL_CAMERAS, "All", "All cameras"},
                     {DW_ACTION_PREVIOUS_CAMERA, "‹", "Previous camera"},
                     {DW_ACTION_ONE_CAMERA, dw_viewer_camera(viewer)->name},
                     {DW_ACTION_NEXT_CAMERA, "›", "Next camera"});
    add_views(bottom, viewer);
    DW_BAR_ADD_GROUP(bottom, viewer, {DW_ACTION_SURFACE, "Surface"}, {DW_ACTION_TINT, "Tint"},
                     {DW_ACTION_FOLLOW, "Follow", "Move with the camera"});
    DW_BAR_ADD_GROUP(bottom, viewer, {DW_ACTION_TILT_DOWN, "↓", "Tilt down"},
                     {DW_ACTION_NONE, "tilt"}, {DW_ACTION_TILT_UP, "↑", "Tilt up"});
    DW_BAR_ADD_GROUP(bottom, viewer, {DW_ACTION_RESET, "Reset"}, {DW_ACTION_SAVE_PNG, "PNG"},
                     {DW_ACTION_SAVE_PLY, "PLY"}, {DW_ACTION_KEYS, "Keys"},
                     {DW_ACTION_HIDE, "Hide"});
}

static void fit_small_screen(dw_bar *top, dw_bar *bottom, const dw_viewer *viewer) {
    if (!viewer->expanded) {
        top->count = bottom->count = 0;
        add_playback(bottom, viewer, false);
        add_views(bottom, viewer);
    }
    DW_BAR_ADD_GROUP(bottom, viewer, {DW_ACTION_EXPAND, viewer->expanded ? "Less" : "More"});
}

/* A bare viewer has it only while the user is at hand. */
static void sketch_show_button(dw_viewer *viewer) {
    if (viewer->bare && dw_clock_monotonic_ns() - viewer->pointers.moved_ns > SHOW_BUTTON_NS)
        return;
    dw_button show = {DW_ACTION_HIDE, "Controls"};
    float width = dw_button_width(&show);
    dw_rect box = {viewer->window.width - CORNER_MARGIN - width,
                   viewer->window.height - CORNER_MARGIN - DW_BUTTON_SIDE, width, DW_BUTTON_SIDE};
    dw_sketch_shape(&viewer->sketch, box, 9, DW_PANEL_COLOR);
    dw_button_sketch(&show, viewer, box);
}

void dw_controls_sketch(dw_viewer *viewer) {
    dw_rect window = viewer->viewport = viewer->window;
    viewer->scale = viewer->timeline = (dw_rect){0};
    if (!dw_scene_camera_has_picture(dw_viewer_camera(viewer)) && !viewer->alone)
        return;
    if (viewer->controls_hidden) {
        sketch_show_button(viewer);
        return;
    }
    char radius[24];
    snprintf(radius, sizeof radius, "radius %d", viewer->chooser.radius);
    dw_bar top = {0}, bottom = {0};
    fill_top(&top, viewer, radius);
    fill_bottom(&bottom, viewer);
    if (dw_bar_height(&top, window.width) + dw_bar_height(&bottom, window.width) >
        GREATEST_SHARE * window.height)
        fit_small_screen(&top, &bottom, viewer);

    float above = dw_bar_height(&top, window.width), below = dw_bar_height(&bottom, window.width);
    dw_bar_sketch(&top, viewer, (dw_rect){0, 0, window.width, above});
    dw_bar_sketch(&bottom, viewer, (dw_rect){0, window.height - below, window.width, below});
    viewer->viewport.y = above;
    viewer->viewport.height = DW_MAX(window.height - above - below, LEAST_VIEWPORT);
}
