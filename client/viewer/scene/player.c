#include "client/viewer/scene/player.h"

#include "client/viewer/scene/shell.h"
#include "common/base/util.h"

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
    }
}

static void set_paused(dw_viewer *viewer, bool paused) {
    viewer->paused = paused;
    viewer->seeking &= paused;
    for (unsigned camera = 0; camera < viewer->camera_count; camera++)
        if (viewer->cameras[camera].picture.description.seekable)
            dw_shell_pause(camera, paused);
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
