#include "source/demo/render.h"

#include <math.h>

#include "common/base/util.h"
#include "common/image/image.h"

#define CAMERA_HEIGHT 1.1F
#define MAX_DISTORTION 8 /* pixels */

/* By 12 degrees. */
static const dw_axes LOOKING_DOWN = {{1, 0, 0}, {0, -0.9781F, -0.2079F}, {0, -0.2079F, 0.9781F}};
static const dw_vec3 TO_LIGHT = {-0.36F, 0.78F, -0.512F};

dw_demo_camera dw_demo_camera_make(const dw_calibration *calibration, const dw_format *format) {
    dw_stream stream = dw_pixel_stream(format->pixel);
    const dw_intrinsics *lenses = calibration->intrinsics;
    dw_demo_camera camera = {
        .position = {0, CAMERA_HEIGHT, 0},
        .view = LOOKING_DOWN,
        .lens = lenses[stream],
        .width = format->width,
        .height = format->height,
        .sees_color = stream == DW_COLOR,
    };
    if (camera.sees_color && !calibration->registered) {
        /* Registration counts parallax in the depth camera's pixels. */
        camera.position.x =
            calibration->kinect.color_distance / 100 * lenses[DW_DEPTH].fx / lenses[DW_COLOR].fx;
        camera.distorts = true;
    }
    return camera;
}

static dw_pixel_area area_of_box(const dw_demo_camera *camera, dw_vec3 centre, dw_vec3 reach) {
    float left = INFINITY, right = -INFINITY, top = INFINITY, bottom = -INFINITY;
    float margin = camera->distorts ? MAX_DISTORTION : 1;
    for (int corner = 0; corner < 8; corner++) {
        dw_vec3 side = {corner & 1 ? reach.x : -reach.x, corner & 2 ? reach.y : -reach.y,
                        corner & 4 ? reach.z : -reach.z};
        dw_vec3 at = dw_vec3_step(dw_vec3_step(centre, side, 1), camera->position, -1);
        float depth = fmaxf(dw_vec3_dot(at, camera->view.ahead), DW_DEMO_NEAREST);
        float x = dw_vec3_dot(at, camera->view.right) / depth * camera->lens.fx + camera->lens.cx;
        float y = dw_vec3_dot(at, camera->view.down) / depth * camera->lens.fy + camera->lens.cy;
        left = fminf(left, x - margin), right = fmaxf(right, x + margin);
        top = fminf(top, y - margin), bottom = fmaxf(bottom, y + margin);
    }
    return (dw_pixel_area){DW_MAX(left, 0), DW_MIN(right, camera->width), DW_MAX(top, 0),
                           DW_MIN(bottom, camera->height)};
}

/* It is further off, wider and fainter the higher its solid is. */
static dw_shadow shadow_of(const dw_demo_camera *camera, const dw_solid *solid) {
    float height = solid->centre.y, blur = 0.08F + 0.12F * height;
    dw_vec3 centre = {solid->centre.x + 0.3F * height, 0, solid->centre.z + 0.2F * height};
    dw_vec3 reach = {solid->reach.x * 1.4F + blur, 0, solid->reach.z * 1.4F + blur};
    return (dw_shadow){area_of_box(camera, centre, reach),
                       dw_vec3_step(camera->position, centre, -1), reach, 0.6F / (1 + height)};
}

static dw_vec3 turned(dw_vec3 vector, float angle) {
    float sine = sinf(angle), cosine = cosf(angle);
    return (dw_vec3){vector.x * cosine - vector.z * sine, vector.y,
                     vector.x * sine + vector.z * cosine};
}

dw_sighting dw_sight(const dw_demo_camera *camera, const dw_solid *solid) {
    const dw_axes *view = &camera->view;
    float turn = solid->turn;
    dw_vec3 bounds = solid->reach;
    if (solid->shape == DW_SHAPE_BOX && turn != 0)
        bounds.x = bounds.z = hypotf(bounds.x, bounds.z);
    dw_sighting seen = {
        .solid = *solid,
        .eye = turned(dw_vec3_step(camera->position, solid->centre, -1), turn),
        .light = turned(TO_LIGHT, turn),
        .view = {turned(view->right, turn), turned(view->down, turn), turned(view->ahead, turn)},
        .body = area_of_box(camera, solid->centre, bounds),
    };
    if (camera->sees_color && solid->shape != DW_SHAPE_WALL)
        seen.shadow = shadow_of(camera, solid);
    return seen;
}

static bool crosses(const dw_demo_row *row, const dw_pixel_area *area) {
    return row->y >= area->top && row->y < area->bottom;
}

void dw_render_row(const dw_demo_camera *camera, const dw_sighting *sightings, size_t count,
                   dw_demo_row *row) {
    const dw_demo_kernels *kernels = DW_KERNELS(dw_demo);
    for (const dw_sighting *seen = sightings; seen < sightings + count; seen++) {
        if (crosses(row, &seen->body))
            kernels->draw_body(camera, seen, row);
        if (crosses(row, &seen->shadow.area))
            kernels->draw_shadow(camera, &seen->shadow, row);
    }
}
