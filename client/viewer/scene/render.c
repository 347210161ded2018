#include "client/viewer/scene/render.h"

#include <math.h>
#include <string.h>

#include "client/viewer/scene/shaders.h"
#include "client/viewer/scene/shell.h"
#include "client/viewer/scene/viewport.h"

/* A larger image is thinned to this, which is as much as a screen can show. */
#define MAX_POINTS (1280 * 1024)
#define MAX_CELLS (640 * 576)

/* The Scene block of prelude.glsl, in its std140 layout. */
typedef struct uniforms {
    float window[4];
    struct {
        _Alignas(16) dw_vec3 vector;
    } eye[4];
    float eye_lens[4], lens[4];
    dw_rect pane, image;
    float color_size[2];
    dw_span clip, tint_span;
    int32_t columns, stride, colored, gray, distorted, clipped;
    _Alignas(16) dw_shape shapes[DW_MAX_SHAPES];
} uniforms;

typedef enum pass { PASS_POINTS, PASS_SURFACE, PASS_FLAT, PASS_SHAPES } pass;

/* A program is compiled when it is first needed, so that the first picture comes sooner. */
static void draw(pass which, unsigned vertices, const uniforms *values) {
    static struct {
        const char *vertex, *fragment;
        dw_gpu_mode mode;
        unsigned program;
    } passes[] = {
        [PASS_POINTS] = {points_vert, cloud_frag, DW_GPU_POINTS},
        [PASS_SURFACE] = {surface_vert, cloud_frag, DW_GPU_SURFACE},
        [PASS_FLAT] = {flat_vert, flat_frag, DW_GPU_OVERLAY},
        [PASS_SHAPES] = {shapes_vert, shapes_frag, DW_GPU_OVERLAY},
    };
    unsigned *program = &passes[which].program;
    if (!*program)
        *program = dw_gpu_program(prelude_glsl, passes[which].vertex, passes[which].fragment);
    dw_gpu_draw(*program, passes[which].mode, vertices, values, sizeof *values);
}

static uniforms common_uniforms(const dw_viewer *viewer, float density) {
    return (uniforms){
        .window = {viewer->window.width, viewer->window.height, density},
        .clip = viewer->clip,
        .tint_span = dw_viewport_tint_span(viewer),
    };
}

static void upload(dw_scene_camera *camera, dw_stream stream, dw_texture texture) {
    const dw_image *image = &camera->picture.images[stream];
    if (camera->stale & DW_STREAM_BIT(stream) && image->pixels)
        dw_gpu_upload(texture, image->format.width, image->format.height, image->pixels);
    camera->stale &= ~DW_STREAM_BIT(stream);
}

static void upload_camera(dw_viewer *viewer, unsigned index) {
    dw_scene_camera *camera = &viewer->cameras[index];
    dw_gpu_select(index);
    upload(camera, DW_DEPTH, DW_TEXTURE_DEPTH);
    upload(camera, DW_COLOR, DW_TEXTURE_COLOR);
    for (dw_stream stream = DW_COLOR + 1; stream < DW_STREAM_COUNT; stream++) {
        if (index == viewer->current && dw_viewport_pane(viewer, stream).image.width > 0)
            upload(camera, stream, DW_TEXTURE_GRAY);
        else
            camera->stale |= DW_STREAM_BIT(stream);
    }
    if (camera->rays_stale && camera->rays.table)
        dw_gpu_upload(DW_TEXTURE_RAYS, camera->rays.stride,
                      2 * camera->picture.images[DW_DEPTH].format.height, camera->rays.table);
    camera->rays_stale = false;
}

void dw_render_upload(dw_viewer *viewer) {
    for (unsigned camera = 0; camera < viewer->camera_count; camera++)
        if (camera == viewer->current || dw_viewer_has_cloud(viewer, camera))
            upload_camera(viewer, camera);
}

static void aim(const dw_viewer *viewer, unsigned camera, uniforms *values) {
    dw_eye eye = dw_viewport_eye(viewer, camera);
    const dw_intrinsics *lens = &viewer->cameras[camera].picture.lens.intrinsics;
    const dw_vec3 vectors[] = {eye.position, eye.right, eye.down, eye.forward};
    for (int i = 0; i < 4; i++)
        values->eye[i].vector = vectors[i];
    memcpy(values->eye_lens, (float[]){eye.centre.x, eye.centre.y, eye.focal, DW_EYE_NEAREST},
           sizeof values->eye_lens);
    memcpy(values->lens, (float[]){lens->fx, lens->fy, lens->cx, lens->cy}, sizeof values->lens);
}

/* False unless colour lies over depth. */
static bool measure_color(const dw_picture *picture, uniforms *values) {
    const dw_format *color = &picture->images[DW_COLOR].format;
    if (!color->pixel || !picture->overlaid)
        return false;
    values->color_size[0] = (float)(color->width / picture->color_scale[0]);
    values->color_size[1] = (float)(color->height / picture->color_scale[1]);
    return true;
}

static void draw_cloud(const dw_viewer *viewer, unsigned index, uniforms *values) {
    const dw_scene_camera *camera = &viewer->cameras[index];
    const dw_format *depth = &camera->picture.images[DW_DEPTH].format;
    dw_gpu_select(index);
    aim(viewer, index, values);
    values->colored = measure_color(&camera->picture, values) && !viewer->tinted;
    values->distorted = camera->rays.table != NULL;

    unsigned stride = 1, most = viewer->surface ? MAX_CELLS : MAX_POINTS;
    while ((depth->width / stride) * (depth->height / stride) > most)
        stride++;
    stride += viewer->gliding && !viewer->png_wanted ? (unsigned)viewer->thinning : 0;
    unsigned columns = (depth->width - 1) / stride, rows = (depth->height - 1) / stride;
    values->stride = (int32_t)stride;
    values->columns = (int32_t)columns + !viewer->surface;
    if (viewer->surface)
        draw(PASS_SURFACE, 6 * columns * rows, values);
    else
        draw(PASS_POINTS, (columns + 1) * (rows + 1), values);
}

static void draw_panes(const dw_viewer *viewer, uniforms *values) {
    bool clips = viewer->clip.near > 0 || viewer->clip.far < INFINITY;
    values->clipped = clips && measure_color(dw_viewer_picture(viewer), values);
    dw_gpu_select(viewer->current);
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++) {
        dw_pane pane = dw_viewport_pane(viewer, stream);
        values->pane = pane.visible;
        values->image = pane.image;
        values->colored = stream == DW_COLOR;
        values->gray = stream > DW_COLOR;
        if (pane.image.width > 0)
            draw(PASS_FLAT, 6, values);
    }
}

void dw_render_picture(const dw_viewer *viewer, float density) {
    /* Light enough for black clothes to show against it. */
    dw_gpu_clear(0.157F, 0.173F, 0.208F);
    uniforms values = common_uniforms(viewer, density);
    if (dw_viewport_display(viewer) != DW_DISPLAY_3D) {
        draw_panes(viewer, &values);
        return;
    }
    for (unsigned camera = 0; camera < viewer->camera_count; camera++)
        if (dw_viewer_has_cloud(viewer, camera))
            draw_cloud(viewer, camera, &values);
}

void dw_render_shapes(const dw_viewer *viewer, float density) {
    const dw_sketch *sketch = &viewer->sketch;
    uniforms values = common_uniforms(viewer, density);
    memcpy(values.shapes, sketch->shapes, sketch->shape_count * sizeof *sketch->shapes);
    draw(PASS_SHAPES, 6 * sketch->shape_count, &values);
}
