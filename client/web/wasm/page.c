/* The page's half: the shared viewer, with no struct that JavaScript must know the layout of. */
#include <string.h>

#include "client/viewer/scene/shell.h"
#include "client/web/wasm/bridge.h"
#include "common/geometry/pose.h"
#include "common/pipeline/profile.h"

static dw_viewer viewer;
static dw_picture coming;

dw_viewer *page_create(bool decodes_vp8) {
    dw_viewer_init(&viewer);
    for (int i = 0; dw_profiles[i].name; i++) {
        if (!decodes_vp8 && strcmp(dw_profiles[i].codecs[DW_COLOR], "vp8") == 0)
            viewer.profiles &= ~(1U << i);
    }
    return &viewer;
}

void page_set_camera(unsigned camera, const char *name, const double matrix[16]) {
    dw_pose pose = {0};
    if (matrix && dw_pose_from_matrix(matrix, &pose, NULL) != DW_OK)
        pose.known = false;
    if (camera < DW_MAX_CAMERAS)
        dw_viewer_set_camera(&viewer, camera, name, &pose);
}

void page_begin_picture(const dw_picture *picture) {
    dw_picture_release(&coming);
    coming = *picture;
    /* They point into the worker's memory. */
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++)
        coming.images[stream] = (dw_image){.format = picture->images[stream].format};
}

void *page_image_room(dw_stream stream) {
    static dw_pool *pools[DW_STREAM_COUNT];
    dw_format format = coming.images[stream].format;
    if (!pools[stream] && !(pools[stream] = dw_pool_create()))
        return NULL;
    return dw_image_take(&coming.images[stream], pools[stream], &format);
}

bool page_show_picture(unsigned camera) {
    return dw_viewer_show(&viewer, camera, &coming);
}

int page_draw(float width, float height, float density) {
    int wait_ms = dw_viewer_draw(&viewer, width, height, density);
    for (unsigned i = 0; i < viewer.sketch.label_count; i++) {
        const dw_label *label = &viewer.sketch.labels[i];
        js_label(label->box.x, label->box.y, label->box.width, label->box.height, label->inset,
                 label->style.size, label->style.bold, label->style.color, label->action,
                 label->lit, label->name ? label->name : label->text, label->text);
    }
    js_title(viewer.title);
    if (dw_scene_camera_has_picture(dw_viewer_camera(&viewer)))
        js_profile(dw_profiles[viewer.chooser.profile].name);
    return wait_ms;
}

void dw_shell_choose(unsigned camera, const dw_stored_choice *choice) {
    js_choose(camera, choice, sizeof *choice);
}
