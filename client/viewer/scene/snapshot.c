#include "client/viewer/scene/snapshot.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/viewer/scene/render.h"
#include "client/viewer/scene/shell.h"
#include "common/base/util.h"
#include "common/geometry/ply.h"
#include "common/geometry/pose.h"

/* Below what a browser's 32-bit sizes can hold. */
#define MAX_PLY_MEMORY (2ULL << 30)

typedef struct file_stem {
    char text[48];
} file_stem;

static file_stem stem_of(const dw_picture *picture) {
    file_stem stem;
    unsigned long long number = picture->description.seekable ? picture->index : picture->sequence;
    snprintf(stem.text, sizeof stem.text, "depthwire-%06llu", number);
    return stem;
}

void dw_snapshot_png(const dw_viewer *viewer) {
    dw_shell_save_png(stem_of(dw_viewer_picture(viewer)).text);
}

static size_t color_index(const dw_picture *picture, unsigned x, unsigned y) {
    const dw_format *color = &picture->images[DW_COLOR].format;
    size_t column = (size_t)((x + 0.5) * picture->color_scale[0]);
    size_t row = (size_t)((y + 0.5) * picture->color_scale[1]);
    return DW_MIN(row, color->height - 1) * color->width + DW_MIN(column, color->width - 1);
}

/* The points of the cameras on show. Those of several are in the world. */
typedef struct cloud {
    bool in_world, colored;
    size_t count, most, most_color_bytes;
    dw_vec3 *points;
    uint8_t *rgb;
} cloud;

static cloud plan(const dw_viewer *viewer) {
    cloud planned = {.in_world = viewer->camera_count > 1 && !viewer->alone};
    for (unsigned camera = 0; camera < viewer->camera_count; camera++) {
        const dw_picture *picture = &viewer->cameras[camera].picture;
        const dw_format *depth = &picture->images[DW_DEPTH].format;
        const dw_format *color = &picture->images[DW_COLOR].format;
        if (!dw_viewer_has_cloud(viewer, camera))
            continue;
        planned.colored |= color->pixel && picture->overlaid;
        planned.most += (size_t)depth->width * depth->height;
        planned.most_color_bytes =
            DW_MAX(planned.most_color_bytes, (size_t)4 * color->width * color->height);
    }
    return planned;
}

/* `rgba` is room for the camera's colour image. */
static void gather(const dw_viewer *viewer, unsigned index, uint8_t *rgba, cloud *all) {
    static const uint8_t gray[3] = {160, 160, 160};
    const dw_scene_camera *camera = &viewer->cameras[index];
    const dw_format *depth = &camera->picture.images[DW_DEPTH].format;
    const dw_format *color = &camera->picture.images[DW_COLOR].format;
    dw_pose pose = all->in_world ? dw_scene_camera_pose(camera) : DW_POSE_IDENTITY;
    bool colored = color->pixel && camera->picture.overlaid;
    /* Only the GPU has the pixels that a browser decoded. */
    dw_gpu_select(index);
    if (colored)
        dw_gpu_download_color(color->width, color->height, rgba);
    for (unsigned y = 0; y < depth->height; y++) {
        for (unsigned x = 0; x < depth->width; x++) {
            dw_vec3 point;
            if (!dw_scene_camera_point(camera, viewer->clip, x, y, &point))
                continue;
            memcpy(all->rgb + 3 * all->count,
                   colored ? rgba + 4 * color_index(&camera->picture, x, y) : gray, 3);
            all->points[all->count++] = dw_vec3_move(&pose, point, 1);
        }
    }
}

static void save(dw_viewer *viewer, const cloud *all, uint8_t *file) {
    if (!all->count) {
        dw_viewer_say(viewer, "Nothing was saved: there are no points between the clips");
        return;
    }
    dw_ply_file ply = dw_ply_write((const float *)all->points, all->colored ? all->rgb : NULL,
                                   all->count, all->in_world, file);
    dw_shell_save_ply(stem_of(dw_viewer_picture(viewer)).text, ply.bytes, ply.size);
}

void dw_snapshot_ply(dw_viewer *viewer) {
    cloud all = plan(viewer);
    uint64_t size = (uint64_t)all.most * (sizeof *all.points + 3) + all.most_color_bytes +
                    dw_ply_bound(all.most);
    all.points = size <= MAX_PLY_MEMORY ? malloc(size) : NULL;
    if (!all.points) {
        dw_viewer_say(viewer, "There is not enough memory to save a PLY");
        return;
    }
    all.rgb = (uint8_t *)(all.points + all.most);
    uint8_t *rgba = all.rgb + 3 * all.most;
    dw_render_upload(viewer);
    for (unsigned camera = 0; camera < viewer->camera_count; camera++)
        if (dw_viewer_has_cloud(viewer, camera))
            gather(viewer, camera, rgba, &all);
    save(viewer, &all, rgba + all.most_color_bytes);
    free(all.points);
}
