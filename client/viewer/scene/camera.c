#include "client/viewer/scene/camera.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/base/util.h"
#include "common/geometry/pose.h"

void dw_scene_camera_destroy(dw_scene_camera *camera) {
    dw_picture_release(&camera->picture);
    dw_rays_destroy(&camera->rays);
}

static bool has_same_lens(const dw_picture *a, const dw_picture *b) {
    const dw_intrinsics *p = &a->lens.intrinsics, *q = &b->lens.intrinsics;
    bool same = p->fx == q->fx && p->fy == q->fy && p->cx == q->cx && p->cy == q->cy;
    for (size_t i = 0; i < DW_COUNT(a->lens.distortion.coefficients); i++)
        same &= a->lens.distortion.coefficients[i] == b->lens.distortion.coefficients[i];
    return same && a->lens.distortion.model == b->lens.distortion.model &&
           dw_format_equal(&a->images[DW_DEPTH].format, &b->images[DW_DEPTH].format);
}

static bool follow_lens(dw_scene_camera *camera, const dw_picture *picture) {
    const dw_format *depth = &picture->images[DW_DEPTH].format;
    if (has_same_lens(picture, &camera->picture))
        return true;
    dw_rays_destroy(&camera->rays);
    camera->rays_stale = true;
    return !depth->pixel || !dw_distorts(&picture->lens.distortion) ||
           dw_rays_create(&camera->rays, &picture->lens, depth->width, depth->height, NULL) ==
               DW_OK;
}

bool dw_scene_camera_take(dw_scene_camera *camera, dw_picture *picture) {
    bool corrected = follow_lens(camera, picture);
    dw_picture_release(&camera->picture);
    camera->picture = *picture;
    camera->stale = DW_ALL_STREAMS;
    memset(picture->images, 0, sizeof picture->images);
    return corrected;
}

void dw_scene_camera_set_state(dw_scene_camera *camera, dw_state state, const char *detail) {
    camera->dismissed &= state == camera->state;
    camera->state = state;
    snprintf(camera->detail, sizeof camera->detail, "%s", detail);
}

const char *dw_state_name(dw_state state) {
    static const char *const names[] = {
        [DW_STATE_CONNECTING] = "Connecting", [DW_STATE_STREAMING] = "Streaming",
        [DW_STATE_NO_CAMERA] = "No camera",   [DW_STATE_RECONNECTING] = "Reconnecting",
        [DW_STATE_DENIED] = "Wrong token",    [DW_STATE_ENDED] = "The stream has ended",
        [DW_STATE_FAILED] = "Stopped",
    };
    return names[state];
}

dw_pose dw_scene_camera_pose(const dw_scene_camera *camera) {
    const dw_picture *picture = &camera->picture;
    const dw_pose *device = camera->mount.known ? &camera->mount : &picture->pose;
    dw_pose pose = dw_pose_compose(device, &picture->on_device);
    return pose.known ? pose : DW_POSE_IDENTITY;
}

bool dw_scene_camera_point(const dw_scene_camera *camera, dw_span clip, unsigned x, unsigned y,
                           dw_vec3 *point) {
    const dw_image *depth = &camera->picture.images[DW_DEPTH];
    const uint16_t *millimetres = depth->pixels;
    if (x >= depth->format.width || y >= depth->format.height)
        return false;
    float z = (float)millimetres[(size_t)y * depth->format.width + x] * 0.001F;
    if (z == 0 || z < clip.near || z > clip.far)
        return false;
    const dw_intrinsics *lens = &camera->picture.lens.intrinsics;
    float across = (float)((x - lens->cx) / lens->fx), down = (float)((y - lens->cy) / lens->fy);
    if (camera->rays.table) {
        const float *ray = camera->rays.table + 2 * camera->rays.stride * y + x;
        across = ray[0];
        down = ray[camera->rays.stride];
    }
    *point = (dw_vec3){across * z, down * z, z};
    return !isnan(across);
}
