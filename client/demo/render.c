#include "client/demo/render.h"

#include <math.h>

#include "common/image.h"
#include "common/util.h"

#define CAMERA_HEIGHT 1.1F
#define NEAREST 0.3F /* metres; nothing comes closer to the camera */
#define MISS 0.0F
#define MAX_DISTORTION 8 /* pixels */

/* The camera looks down by 12 degrees. */
static const dw_vec3 RIGHT = {1, 0, 0}, DOWN = {0, -0.9781F, -0.2079F},
                     AHEAD = {0, -0.2079F, 0.9781F};
static const dw_vec3 TO_LIGHT = {-0.36F, 0.78F, -0.512F};

dw_demo_camera dw_demo_camera_make(const dw_calibration *calibration, const dw_format *format) {
    dw_stream stream = dw_pixel_stream(format->pixel);
    const dw_intrinsics *lenses = calibration->intrinsics;
    dw_demo_camera camera = {{0, CAMERA_HEIGHT, 0}, lenses[stream], format->width, format->height};
    if (stream == DW_COLOR && !calibration->registered) {
        /* Registration counts parallax in the depth camera's pixels. */
        camera.position.x =
            calibration->kinect.color_distance / 100 * lenses[DW_DEPTH].fx / lenses[DW_COLOR].fx;
        camera.distorts = true;
    }
    return camera;
}

/* The rays through one row. Each has the length 1 along the camera's axis, so that distances along
 * it are depths. */
typedef struct fan {
    dw_vec3 right, down, ahead;
    float left, step, y, distortion;
} fan;

static fan fan_of(const dw_demo_camera *camera, int y, dw_vec3 right, dw_vec3 down, dw_vec3 ahead) {
    const dw_intrinsics *lens = &camera->lens;
    return (fan){
        right,           down, ahead, -lens->cx / lens->fx, 1 / lens->fx, (y - lens->cy) / lens->fy,
        camera->distorts};
}

/* The radial term is fitted to the warp of dw_kinect_nominal, and is within about a pixel of it. */
static inline dw_vec3 ray_through(const fan *rays, int column) {
    float x = rays->left + rays->step * column, from_x = x + 0.05F, from_y = rays->y - 0.1F;
    float pull = rays->distortion * (0.0514F * (from_x * from_x + from_y * from_y) - 0.007F);
    return dw_vec3_step(dw_vec3_step(rays->ahead, rays->right, x - pull * from_x), rays->down,
                        rays->y - pull * from_y);
}

/* ---- Where to look for a solid ---- */

static dw_pixel_area area_of_box(const dw_demo_camera *camera, dw_vec3 centre, dw_vec3 reach) {
    float left = INFINITY, right = -INFINITY, top = INFINITY, bottom = -INFINITY;
    float margin = camera->distorts ? MAX_DISTORTION : 1;
    for (int corner = 0; corner < 8; corner++) {
        dw_vec3 side = {corner & 1 ? reach.x : -reach.x, corner & 2 ? reach.y : -reach.y,
                        corner & 4 ? reach.z : -reach.z};
        dw_vec3 at = dw_vec3_step(dw_vec3_step(centre, side, 1), camera->position, -1);
        float depth = fmaxf(dw_vec3_dot(at, AHEAD), NEAREST);
        float x = dw_vec3_dot(at, RIGHT) / depth * camera->lens.fx + camera->lens.cx;
        float y = dw_vec3_dot(at, DOWN) / depth * camera->lens.fy + camera->lens.cy;
        left = fminf(left, x - margin), right = fmaxf(right, x + margin);
        top = fminf(top, y - margin), bottom = fmaxf(bottom, y + margin);
    }
    return (dw_pixel_area){DW_MAX(left, 0), DW_MIN(right, camera->width), DW_MAX(top, 0),
                           DW_MIN(bottom, camera->height)};
}

/* A shadow is a round or oval patch: further off, wider and fainter the higher its solid is. */
static void place_shadow(const dw_solid *solid, dw_vec3 *centre, dw_vec3 *reach) {
    float height = solid->centre.y, blur = 0.08F + 0.12F * height;
    *centre = (dw_vec3){solid->centre.x + 0.3F * height, 0, solid->centre.z + 0.2F * height};
    *reach = (dw_vec3){solid->reach.x * 1.4F + blur, 0, solid->reach.z * 1.4F + blur};
}

static dw_vec3 turned(dw_vec3 vector, float angle) {
    float sine = sinf(angle), cosine = cosf(angle);
    return (dw_vec3){vector.x * cosine - vector.z * sine, vector.y,
                     vector.x * sine + vector.z * cosine};
}

dw_sighting dw_sight(const dw_demo_camera *camera, const dw_solid *solid) {
    dw_vec3 bounds = solid->reach;
    if (solid->shape == DW_SHAPE_BOX && solid->turn != 0)
        bounds.x = bounds.z = hypotf(bounds.x, bounds.z);
    dw_sighting seen = {
        .solid = *solid,
        .eye = turned(dw_vec3_step(camera->position, solid->centre, -1), solid->turn),
        .light = turned(TO_LIGHT, solid->turn),
        .right = turned(RIGHT, solid->turn),
        .down = turned(DOWN, solid->turn),
        .ahead = turned(AHEAD, solid->turn),
        .body = area_of_box(camera, solid->centre, bounds),
    };
    if (solid->shape != DW_SHAPE_WALL) {
        dw_vec3 centre, reach;
        place_shadow(solid, &centre, &reach);
        seen.shadow = area_of_box(camera, centre, reach);
    }
    return seen;
}

/* ---- Shapes: each gives the distance along a ray, or MISS ---- */

static float hit_wall(dw_vec3 eye, dw_vec3 ray, dw_vec3 reach, dw_vec3 *normal) {
    bool level = reach.y == 0;
    *normal = level ? (dw_vec3){0, 1, 0} : (dw_vec3){0, 0, -1};
    return level ? -eye.y / ray.y : -eye.z / ray.z;
}

/* Narrows the span of distances to those between two parallel faces. True if it now starts later.
 */
static bool clip(float eye, float ray, float reach, float *enter, float *leave) {
    float middle = -eye / ray, half = reach / fabsf(ray);
    bool later = middle - half > *enter;
    *enter = later ? middle - half : *enter;
    *leave = DW_MIN(middle + half, *leave);
    return later;
}

static float hit_box(dw_vec3 eye, dw_vec3 ray, dw_vec3 reach, dw_vec3 *normal) {
    float enter = 0, leave = INFINITY;
    *normal = (dw_vec3){copysignf(1, eye.x), 0, 0};
    clip(eye.x, ray.x, reach.x, &enter, &leave);
    if (clip(eye.y, ray.y, reach.y, &enter, &leave))
        *normal = (dw_vec3){0, copysignf(1, eye.y), 0};
    if (clip(eye.z, ray.z, reach.z, &enter, &leave))
        *normal = (dw_vec3){0, 0, copysignf(1, eye.z)};
    return enter < leave ? enter : MISS;
}

static float hit_round(dw_vec3 eye, dw_vec3 ray, float radius, dw_vec3 *normal, float *leave) {
    float square = dw_vec3_dot(ray, ray), along = dw_vec3_dot(eye, ray);
    float inside = along * along - square * (dw_vec3_dot(eye, eye) - radius * radius);
    if (inside <= 0)
        return MISS;
    float half = sqrtf(inside), enter = (-along - half) / square;
    *leave = (-along + half) / square;
    *normal = dw_vec3_step((dw_vec3){0}, dw_vec3_step(eye, ray, enter), 1 / radius);
    return enter;
}

static float hit_column(dw_vec3 eye, dw_vec3 ray, dw_vec3 reach, dw_vec3 *normal) {
    float leave = 0;
    float enter =
        hit_round((dw_vec3){eye.x, 0, eye.z}, (dw_vec3){ray.x, 0, ray.z}, reach.x, normal, &leave);
    if (clip(eye.y, ray.y, reach.y, &enter, &leave))
        *normal = (dw_vec3){0, copysignf(1, eye.y), 0};
    return enter < leave ? enter : MISS;
}

static float hit(const dw_sighting *seen, dw_vec3 ray, dw_vec3 *normal) {
    float leave;
    switch (seen->solid.shape) {
    case DW_SHAPE_WALL:
        return hit_wall(seen->eye, ray, seen->solid.reach, normal);
    case DW_SHAPE_BOX:
        return hit_box(seen->eye, ray, seen->solid.reach, normal);
    case DW_SHAPE_COLUMN:
        return hit_column(seen->eye, ray, seen->solid.reach, normal);
    default:
        return hit_round(seen->eye, ray, seen->solid.reach.x, normal, &leave);
    }
}

/* ---- Rows ---- */

/* The one channel that the mosaic has at a pixel. */
static float bayer_channel(dw_vec3 color, int x, int y) {
    return (x ^ y) & 1 ? (y & 1 ? color.z : color.x) : color.y;
}

static void draw_body(const dw_demo_camera *camera, const dw_sighting *seen, int y,
                      int16_t *nearness, uint8_t *mosaic) {
    const dw_solid *solid = &seen->solid;
    fan rays = fan_of(camera, y, seen->right, seen->down, seen->ahead);
    for (int x = seen->body.left; x < seen->body.right; x++) {
        dw_vec3 ray = ray_through(&rays, x), normal = {0};
        float depth = hit(seen, ray, &normal);
        if (depth < NEAREST || depth * nearness[x] >= DW_NEARNESS_AT_ONE_METRE)
            continue;
        nearness[x] = (int16_t)(DW_NEARNESS_AT_ONE_METRE / depth);
        if (!mosaic)
            continue;
        dw_vec3 color =
            solid->pattern ? solid->pattern(dw_vec3_step(seen->eye, ray, depth)) : solid->color;
        float light = 0.66F + 0.34F * dw_vec3_dot(normal, seen->light);
        mosaic[x] = (uint8_t)(bayer_channel(color, x, y) * light);
    }
}

static void draw_shadow(const dw_demo_camera *camera, const dw_sighting *seen, int y,
                        const int16_t *nearness, uint8_t *mosaic) {
    dw_vec3 centre, reach;
    place_shadow(&seen->solid, &centre, &reach);
    fan rays = fan_of(camera, y, RIGHT, DOWN, AHEAD);
    dw_vec3 eye = dw_vec3_step(camera->position, centre, -1);
    float darkest = 0.6F / (1 + seen->solid.centre.y);
    for (int x = seen->shadow.left; x < seen->shadow.right; x++) {
        dw_vec3 ray = ray_through(&rays, x), at = dw_vec3_step(eye, ray, -eye.y / ray.y);
        float aside = at.x / reach.x, ahead = at.z / reach.z;
        float cover = 1 - aside * aside - ahead * ahead;
        bool on_floor = fabsf(nearness[x] + DW_NEARNESS_AT_ONE_METRE * ray.y / eye.y) < 2;
        if (cover > 0 && on_floor)
            mosaic[x] = (uint8_t)(mosaic[x] * (1 - darkest * cover * cover * (3 - 2 * cover)));
    }
}

void dw_render_row(const dw_demo_camera *camera, const dw_sighting *sightings, size_t count, int y,
                   int16_t *nearness, uint8_t *mosaic) {
    for (const dw_sighting *seen = sightings; seen < sightings + count; seen++) {
        if (y >= seen->body.top && y < seen->body.bottom)
            draw_body(camera, seen, y, nearness, mosaic);
        if (mosaic && y >= seen->shadow.top && y < seen->shadow.bottom)
            draw_shadow(camera, seen, y, nearness, mosaic);
    }
}
