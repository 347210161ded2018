#include "source/demo/render.h"

#include <math.h>

#include "common/base/error.h"
#include "common/base/util.h"

#define KINECT_DISTORTION 8 /* pixels */

static const dw_vec3 TO_LIGHT = {-0.36F, 0.78F, -0.512F};

static float largest_distortion(dw_demo_camera *camera) {
    const dw_intrinsics *lens = &camera->lens;
    double largest = 0;
    for (int y = 0; y < camera->height; y++) {
        dw_depth_row row;
        dw_rays_select(&camera->rays, y, &row);
        for (int x = 0; x < camera->width; x++) {
            double across = fabs(row.across[x] * lens->fx + lens->cx - x);
            double down = fabs(row.down[x] * lens->fy + lens->cy - y);
            largest = DW_MAX(largest, DW_MAX(across, down));
        }
    }
    return (float)largest;
}

dw_status dw_demo_camera_create(dw_demo_camera *camera, const dw_description *description,
                                dw_stream stream, dw_error *error) {
    const dw_calibration *calibration = &description->calibration;
    const dw_format *format = &description->streams[stream].format;
    dw_lens lens = dw_lens_of(calibration, stream);
    *camera = (dw_demo_camera){
        .lens = lens.intrinsics,
        .width = format->width,
        .height = format->height,
        .sees_color = stream == DW_COLOR,
        .margin = 1,
        .on_device = dw_camera_pose(description, stream),
    };
    if (camera->sees_color && dw_registers_as_kinect(description)) {
        /* Registration counts parallax in the depth camera's pixels. */
        camera->on_device = DW_POSE_IDENTITY;
        camera->on_device.translation[0] = calibration->kinect.color_distance / 100 *
                                           calibration->intrinsics[DW_DEPTH].fx / camera->lens.fx;
        camera->distorts = true;
        camera->margin = KINECT_DISTORTION;
    } else if (dw_distorts(&lens.distortion)) {
        DW_TRY(dw_rays_create(&camera->rays, &lens, format->width, format->height, error));
        camera->margin += largest_distortion(camera);
    }
    return DW_OK;
}

/* The scene's y is up, where the world's z is. */
static dw_vec3 in_scene(double x, double y, double z) {
    return (dw_vec3){(float)x, (float)z, (float)y};
}

void dw_demo_camera_place(dw_demo_camera *camera, const dw_pose *device) {
    dw_pose pose = dw_pose_compose(device, &camera->on_device);
    dw_vec3 axes[3];
    for (int i = 0; i < 3; i++)
        axes[i] = in_scene(pose.rotation[0][i], pose.rotation[1][i], pose.rotation[2][i]);
    camera->view = (dw_axes){axes[0], axes[1], axes[2]};
    camera->position = in_scene(pose.translation[0], pose.translation[1], pose.translation[2]);
}

static dw_pixel_area area_of_box(const dw_demo_camera *camera, dw_vec3 centre, dw_vec3 reach) {
    float left = INFINITY, right = -INFINITY, top = INFINITY, bottom = -INFINITY;
    float margin = camera->margin;
    for (int corner = 0; corner < 8; corner++) {
        dw_vec3 side = {corner & 1 ? reach.x : -reach.x, corner & 2 ? reach.y : -reach.y,
                        corner & 4 ? reach.z : -reach.z};
        dw_vec3 at = dw_vec3_step(dw_vec3_step(centre, side, 1), camera->position, -1);
        float depth = fmaxf(dw_vec3_dot(at, camera->view.ahead), DW_DEMO_NEAREST);
        float x = dw_vec3_dot(at, camera->view.right) / depth * camera->lens.fx + camera->lens.cx;
        float y = dw_vec3_dot(at, camera->view.down) / depth * camera->lens.fy + camera->lens.cy;
        left = fminf(left, x - margin);
        right = fmaxf(right, x + margin);
        top = fminf(top, y - margin);
        bottom = fmaxf(bottom, y + margin);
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
    if (camera->sees_color && solid->shape != DW_SHAPE_WALL && solid->pattern != DW_PATTERN_TAG)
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
