/* A cloud of points for each frame. With colour, the points are those that the colour camera sees,
 * so that each has its own colour. A frame with a pose has them in the world. The frames of a rig's
 * set make one cloud. */
#include "common/geometry/ply.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "sink/export/files.h"

/* Of the points of a camera with no colour, beside one that has it. */
#define GREY 128

/* The set of a rig that is being gathered. */
typedef struct fused_cloud {
    size_t count, capacity;
    bool colored;
    float *points;
    uint8_t *colors, *file;
} fused_cloud;

static dw_status plan(dw_export *export, dw_error *error) {
    if (!dw_export_has(export, DW_DEPTH))
        return dw_fail(error, DW_ERROR_UNSUPPORTED, "points need depth, and the source has none");
    if (!dw_intrinsics_are_plausible(&export->source.calibration.intrinsics[DW_DEPTH]))
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "points need a lens, and the source states none; pass --intrinsics");
    export->units_per_metre = DW_EXPORT_MILLIMETRES;
    if (dw_export_has(export, DW_COLOR) && dw_geometry_can_register(&export->source))
        export->view = DW_VIEW_COLOR;
    else if (dw_export_has(export, DW_COLOR))
        dw_export_remark(
            export,
            "the source does not say how its two cameras lie, so the points have no colour");
    if (dw_export_has(export, DW_COLOR))
        export->written.streams[DW_COLOR].format.pixel = DW_PIXEL_RGB;
    return DW_OK;
}

static size_t point_count(const dw_export *export) {
    const dw_format *depth = &export->source.streams[DW_DEPTH].format;
    return (size_t)depth->width * depth->height;
}

/* The points, their colours, and the file. */
static size_t scratch_size(const dw_export *export) {
    size_t count = point_count(export);
    return 3 * count * sizeof(float) + 3 * count + dw_ply_bound(count);
}

static bool is_colored(const dw_export_job *job) {
    return job->camera->view == DW_VIEW_COLOR && job->frame.images[DW_COLOR].pixels;
}

/* The colour image at the depth image's size. */
static const uint8_t *point_colors(const dw_export *export, dw_export_job *job, uint8_t *resized) {
    const uint8_t *rgb = dw_export_pixels(export, job, DW_COLOR);
    const dw_format *to = &export->source.streams[DW_DEPTH].format;
    const dw_format *from = &export->source.streams[DW_COLOR].format;
    if (from->width == to->width && from->height == to->height)
        return rgb;
    double scale[2];
    dw_color_view_scale(&export->source, scale);
    for (size_t y = 0; y < to->height; y++) {
        size_t row = DW_MIN((size_t)((y + 0.5) * scale[1]), from->height - 1);
        for (size_t x = 0; x < to->width; x++)
            memcpy(resized + 3 * (y * to->width + x),
                   rgb + 3 * (row * from->width + (size_t)((x + 0.5) * scale[0])), 3);
    }
    return resized;
}

static void add_file(dw_export_job *job, dw_ply_file file) {
    snprintf(job->names[DW_DEPTH], DW_EXPORT_NAME_SIZE, "frame-%06" PRIu64 ".ply", job->set);
    dw_export_add_file(job, DW_DEPTH, file.bytes, file.size);
}

static dw_status convert(const dw_export *export, dw_export_job *job, dw_error *error) {
    const dw_pose *pose = &job->frame.pose;
    const uint16_t *depth = job->frame.images[DW_DEPTH].pixels;
    size_t count = point_count(export);
    float *points = (float *)job->scratch;
    uint8_t *colors = job->scratch + 3 * count * sizeof *points, *file = colors + 3 * count;
    if (depth && pose->known)
        DW_TRY(dw_geometry_world_points(job->geometry, depth, export->view, pose, points, error));
    else if (depth && dw_geometry_points(job->geometry, depth, export->view, points) != DW_OK)
        return dw_fail_memory(error);
    if (!export->of_rig) {
        const uint8_t *rgb = is_colored(job) ? point_colors(export, job, colors) : NULL;
        add_file(job, dw_ply_write(points, rgb, depth ? count : 0, pose->known, file));
    } else if (is_colored(job)) {
        memmove(colors, point_colors(export, job, colors), 3 * count);
    } else {
        memset(colors, GREY, 3 * count);
    }
    return DW_OK;
}

/* ---- Rigs ---- */

static bool make_room(fused_cloud *cloud, size_t count) {
    if (count <= cloud->capacity)
        return true;
    float *points = realloc(cloud->points, 3 * count * sizeof *points);
    cloud->points = points ? points : cloud->points;
    uint8_t *colors = realloc(cloud->colors, 3 * count);
    cloud->colors = colors ? colors : cloud->colors;
    free(cloud->file);
    cloud->file = malloc(dw_ply_bound(count));
    cloud->capacity = count;
    return points && colors && cloud->file;
}

static dw_status gather(dw_export *export, dw_export_job *job, dw_error *error) {
    fused_cloud *cloud = export->state;
    const dw_export *camera = job->camera;
    size_t count = point_count(camera);
    if (job->index == 0 && !job->frame.pose.known)
        dw_sink_remark(export->options,
                       "%s has no pose, so it is assumed to stand at the origin; 'depthwire align' "
                       "finds it",
                       camera->name);
    if (!make_room(cloud, cloud->count + count))
        return dw_fail_memory(error);
    if (job->frame.images[DW_DEPTH].pixels) {
        memcpy(cloud->points + 3 * cloud->count, job->scratch, 3 * count * sizeof(float));
        memcpy(cloud->colors + 3 * cloud->count, job->scratch + 3 * count * sizeof(float),
               3 * count);
        cloud->count += count;
        cloud->colored |= is_colored(job);
    }
    if (!job->ends_set)
        return DW_OK;
    add_file(job, dw_ply_write(cloud->points, cloud->colored ? cloud->colors : NULL, cloud->count,
                               true, cloud->file));
    cloud->count = 0;
    cloud->colored = false;
    return DW_OK;
}

static void finish(dw_export *export) {
    fused_cloud *cloud = export->state;
    free(cloud->points);
    free(cloud->colors);
    free(cloud->file);
}

static const dw_export_pattern patterns[] = {{".", "frame-[0-9]+\\.ply"}, {0}};

static const dw_export_format ply_format = {
    .patterns = patterns,
    .streams = true,
    .one_frame_a_file = true,
    .keeps_precision = true,
    .state_size = sizeof(fused_cloud),
    .plan = plan,
    .scratch_size = scratch_size,
    .convert = convert,
    .gather = gather,
    .finish = finish,
};

const dw_sink_type dw_ply_sink = {"ply", ".ply", dw_export_open, &ply_format, .takes_sets = true};
