/* The page's half: the shared viewer, with no struct that JavaScript must know the layout of. */
#include <string.h>

#include "client/viewer/scene/shell.h"
#include "client/web/wasm/bridge.h"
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

bool page_show_picture(void) {
    return dw_viewer_show(&viewer, &coming);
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
    return wait_ms;
}

void dw_shell_choose(const dw_stored_choice *choice) {
    js_choose(choice, sizeof *choice);
}
