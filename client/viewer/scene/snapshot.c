#include "client/viewer/scene/snapshot.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/viewer/scene/render.h"
#include "client/viewer/scene/shell.h"
#include "client/viewer/scene/stage.h"
#include "common/base/util.h"
#include "common/geometry/ply.h"

typedef struct file_stem {
    char text[48];
} file_stem;

static file_stem stem_of(const dw_picture *picture) {
    file_stem stem;
    snprintf(stem.text, sizeof stem.text, "depthwire-%06llu",
             (unsigned long long)picture->sequence);
    return stem;
}

void dw_snapshot_png(const dw_viewer *viewer) {
    dw_shell_save_png(stem_of(&viewer->picture).text);
}

static size_t color_index(const dw_picture *picture, unsigned x, unsigned y) {
    const dw_format *color = &picture->images[DW_COLOR].format;
    size_t column = (size_t)((x + 0.5) * picture->color_scale[0]);
    size_t row = (size_t)((y + 0.5) * picture->color_scale[1]);
    return DW_MIN(row, color->height - 1) * color->width + DW_MIN(column, color->width - 1);
}

/* `rgba` and `rgb` are NULL without colour. Returns the number of points. */
static size_t gather(const dw_viewer *viewer, const uint8_t *rgba, dw_vec3 *points, uint8_t *rgb) {
    const dw_picture *picture = &viewer->picture;
    const dw_format *depth = &picture->images[DW_DEPTH].format;
    size_t count = 0;
    for (unsigned y = 0; y < depth->height; y++) {
        for (unsigned x = 0; x < depth->width; x++) {
            if (!dw_stage_point(viewer, x, y, &points[count]))
                continue;
            if (rgba)
                memcpy(rgb + 3 * count, rgba + 4 * color_index(picture, x, y), 3);
            count++;
        }
    }
    return count;
}

void dw_snapshot_ply(dw_viewer *viewer) {
    const dw_format *depth = &viewer->picture.images[DW_DEPTH].format;
    const dw_format *color = &viewer->picture.images[DW_COLOR].format;
    size_t most = (size_t)depth->width * depth->height;
    size_t rgba_size = (size_t)4 * color->width * color->height;
    dw_vec3 *points = malloc(most * (sizeof *points + 3) + rgba_size + dw_ply_bound(most));
    if (!points) {
        dw_viewer_say(viewer, "There is not enough memory to save a PLY");
        return;
    }
    uint8_t *rgb = (uint8_t *)(points + most), *rgba = rgb + 3 * most, *file = rgba + rgba_size;
    if (color->pixel && viewer->picture.overlaid) {
        /* Only the GPU has the pixels that a browser decoded. */
        dw_render_upload(viewer);
        dw_gpu_download_color(color->width, color->height, rgba);
    } else {
        rgb = rgba = NULL;
    }
    size_t count = gather(viewer, rgba, points, rgb);
    size_t size = dw_ply_write((const float *)points, rgb, count, false, file);
    dw_shell_save_ply(stem_of(&viewer->picture).text, file, size);
    free(points);
}
