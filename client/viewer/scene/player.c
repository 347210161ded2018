#include "client/viewer/scene/player.h"

#include <math.h>

#include "client/viewer/scene/shell.h"
#include "common/base/clock.h"
#include "common/base/util.h"

/* How far apart the recordings of a rig may play, and how long one is given to answer a seek. */
#define STEP_TOLERANCE_SECONDS 0.2
#define SEEK_PATIENCE_NS (250 * DW_NS_PER_MS)

static uint64_t nearest_frame(const dw_description *source, double index) {
    if (source->frame_count)
        index = DW_MIN(index, (double)source->frame_count - 1);
    return (uint64_t)DW_MAX(index + 0.5, 0);
}

void dw_player_go_to(dw_viewer *viewer, double index) {
    const dw_description *current = &dw_viewer_picture(viewer)->description;
    if (!current->seekable)
        return;
    viewer->index = nearest_frame(current, index);
    viewer->seeking = viewer->paused;
    for (unsigned camera = 0; camera < viewer->camera_count; camera++) {
        const dw_description *source = &viewer->cameras[camera].picture.description;
        double pace = current->frame_rate > 0 ? source->frame_rate / current->frame_rate : 1;
        if (!source->seekable)
            continue;
        dw_shell_seek(camera, nearest_frame(source, (double)viewer->index * pace));
        dw_shell_pause(camera, viewer->paused);
        viewer->cameras[camera].search = (struct dw_search){.sought_ns = dw_clock_monotonic_ns()};
    }
}

/* A server does not tell the duration. */
static double seconds_of(const dw_description *source) {
    return fmax((double)source->duration_ns / DW_NS_PER_SECOND,
                (double)source->frame_count / fmax(source->frame_rate, 1));
}

/* 0 unless the two are recordings of one occasion. */
static double seconds_behind(const dw_picture *own, const dw_picture *current) {
    double behind = ((double)current->host_time_ns - (double)own->host_time_ns) / DW_NS_PER_SECOND;
    double longer = fmax(seconds_of(&own->description), seconds_of(&current->description));
    bool dated = own->host_time_ns && current->host_time_ns;
    bool seekable = own->description.seekable && current->description.seekable;
    return dated && seekable && fabs(behind) <= longer ? behind : 0;
}

/* Gaps make a seek go too far, so each turn halves the stride. */
static double next_stride(const struct dw_search *search, double frames) {
    double most = fabs(search->stride) / (frames * search->stride < 0 ? 2 : 1);
    if (search->stride == 0 || search->waits)
        return frames;
    return DW_CLAMP(frames, -DW_MAX(most, 1), DW_MAX(most, 1));
}

static void keep_in_step(dw_viewer *viewer, unsigned camera) {
    const dw_picture *own = &viewer->cameras[camera].picture;
    struct dw_search *search = &viewer->cameras[camera].search;
    double seconds = seconds_behind(own, dw_viewer_picture(viewer));
    double frames = seconds * own->description.frame_rate;
    if (fabs(frames) < 1 || (!viewer->paused && fabs(seconds) < STEP_TOLERANCE_SECONDS)) {
        if (search->stride != 0 || search->waits)
            dw_shell_pause(camera, viewer->paused);
        *search = (struct dw_search){.sought_ns = search->sought_ns, .was_in_step = true};
        return;
    }
    int64_t now_ns = dw_clock_monotonic_ns();
    if (now_ns - search->sought_ns < SEEK_PATIENCE_NS || (search->waits && frames < 0))
        return;
    double stride = next_stride(search, frames);
    uint64_t index = nearest_frame(&own->description, (double)own->index + stride);
    bool after_gap = search->was_in_step || (search->stride > 0 && search->stride <= 1);
    bool waits = frames < 0 && (after_gap || index == own->index);
    *search = (struct dw_search){stride, now_ns, .waits = waits};
    if (!waits && index != own->index)
        dw_shell_seek(camera, index);
    dw_shell_pause(camera, true);
}

void dw_player_keep_in_step(dw_viewer *viewer) {
    for (unsigned camera = 0; !viewer->seeking && camera < viewer->camera_count; camera++)
        keep_in_step(viewer, camera);
}

static void set_paused(dw_viewer *viewer, bool paused) {
    viewer->paused = paused;
    viewer->seeking &= paused;
    for (unsigned camera = 0; camera < viewer->camera_count; camera++) {
        viewer->cameras[camera].search = (struct dw_search){0};
        if (viewer->cameras[camera].picture.description.seekable)
            dw_shell_pause(camera, paused);
    }
}

void dw_player_resume(dw_viewer *viewer) {
    set_paused(viewer, false);
}

void dw_player_stop(dw_viewer *viewer) {
    set_paused(viewer, true);
}

void dw_player_toggle_pause(dw_viewer *viewer) {
    bool at_end = viewer->index + 1 == dw_viewer_picture(viewer)->description.frame_count;
    /* Frames may be on their way, and the one to stay at is the one on screen. */
    if (!viewer->paused) {
        dw_player_step(viewer, 0);
        return;
    }
    if (at_end)
        dw_player_go_to(viewer, 0);
    dw_player_resume(viewer);
}

void dw_player_step(dw_viewer *viewer, int frames) {
    viewer->paused = true;
    dw_player_go_to(viewer, (double)viewer->index + frames);
}

void dw_player_choose(dw_viewer *viewer) {
    for (unsigned camera = 0; camera < viewer->camera_count; camera++)
        dw_shell_choose(camera, &viewer->chooser.choice);
    if (viewer->paused)
        dw_player_step(viewer, 0);
}
