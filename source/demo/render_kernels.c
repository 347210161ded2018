#include <math.h>

#include "source/demo/patterns.h"
#include "source/demo/render.h"

DW_INLINE vvec3 ray_along(const dw_axes *view, vf32 across, vf32 down) {
    vvec3 level = vvec3_step(vvec3_splat(view->ahead), vvec3_splat(view->right), across);
    return vvec3_step(level, vvec3_splat(view->down), down);
}

/* The rays through a run of pixels, along the axes that `view` is given in. Each has the length 1
 * along the camera's axis, so that distances along it are depths. The radial term is fitted to the
 * warp of dw_kinect_nominal, and is within about a pixel of it. */
DW_INLINE vvec3 rays_through(const dw_demo_camera *camera, const dw_axes *view, vi32 columns,
                             int row) {
    if (camera->rays.table) {
        const float *across = camera->rays.table + 2 * camera->rays.stride * row + columns[0];
        return ray_along(view, vf32_load(across), vf32_load(across + camera->rays.stride));
    }
    const dw_intrinsics *lens = &camera->lens;
    float left = -lens->cx / lens->fx, step = 1 / lens->fx, y = (row - lens->cy) / lens->fy;
    float distortion = camera->distorts, from_y = y - 0.1F;
    vf32 x = left + step * to_float(columns), from_x = x + 0.05F;
    vf32 pull = distortion * (0.0514F * (from_x * from_x + from_y * from_y) - 0.007F);
    return ray_along(view, x - pull * from_x, y - pull * from_y);
}

/* ---- Shapes ---- */

/* Where each ray is inside a shape. It misses unless it enters before it leaves. */
typedef struct span {
    vf32 enter, leave;
    vf32 facing; /* the cosine between the light and the surface where it enters */
} span;

DW_INLINE span hit_wall(const dw_sighting *seen, vvec3 ray) {
    bool level = seen->solid.reach.y == 0;
    return (span){level ? -seen->eye.y / ray.y : -seen->eye.z / ray.z, vf32_splat(INFINITY),
                  vf32_splat(level ? seen->light.y : -seen->light.z)};
}

/* Narrows the span to what lies between two faces. The rest are along the axis across them. */
DW_INLINE span clip(span inside, float eye, vf32 ray, float reach, float light) {
    vf32 middle = -eye / ray, half = reach / magnitude(ray);
    vi32 later = middle - half > inside.enter;
    return (span){pick(later, middle - half, inside.enter), lesser(middle + half, inside.leave),
                  pick(later, vf32_splat(copysignf(1, eye) * light), inside.facing)};
}

DW_INLINE span hit_box(const dw_sighting *seen, vvec3 ray) {
    dw_vec3 eye = seen->eye, reach = seen->solid.reach, light = seen->light;
    span inside = {.leave = vf32_splat(INFINITY)};
    inside = clip(inside, eye.x, ray.x, reach.x, light.x);
    inside = clip(inside, eye.y, ray.y, reach.y, light.y);
    return clip(inside, eye.z, ray.z, reach.z, light.z);
}

DW_INLINE span hit_round(const dw_sighting *seen, dw_vec3 from, vvec3 ray) {
    float radius = seen->solid.reach.x;
    vvec3 eye = vvec3_splat(from);
    vf32 square = vvec3_dot(ray, ray), along = vvec3_dot(eye, ray);
    vf32 inside = along * along - square * (dw_vec3_dot(from, from) - radius * radius);
    vf32 half = square_root(pick(inside > 0, inside, vf32_splat(0)));
    vf32 enter = (-along - half) / square;
    vvec3 normal = vvec3_step((vvec3){0}, vvec3_step(eye, ray, enter), vf32_splat(1 / radius));
    return (span){enter, (-along + half) / square, vvec3_dot(normal, vvec3_splat(seen->light))};
}

DW_INLINE span hit_column(const dw_sighting *seen, vvec3 ray) {
    dw_vec3 eye = seen->eye;
    span inside = hit_round(seen, (dw_vec3){eye.x, 0, eye.z}, (vvec3){.x = ray.x, .z = ray.z});
    return clip(inside, eye.y, ray.y, seen->solid.reach.y, seen->light.y);
}

DW_INLINE span hit(const dw_sighting *seen, vvec3 ray) {
    switch (seen->solid.shape) {
    case DW_SHAPE_WALL:
        return hit_wall(seen, ray);
    case DW_SHAPE_BOX:
        return hit_box(seen, ray);
    case DW_SHAPE_COLUMN:
        return hit_column(seen, ray);
    default:
        return hit_round(seen, seen->eye, ray);
    }
}

/* ---- Rows ---- */

DW_INLINE vi32 lie_within(vi32 columns, const dw_pixel_area *area) {
    return (columns >= area->left) & (columns < area->right);
}

static void draw_body(const dw_demo_camera *restrict camera, const dw_sighting *restrict seen,
                      dw_demo_row *restrict row) {
    for (int x = seen->body.left / LANES * LANES, y = row->y; x < seen->body.right; x += LANES) {
        vi32 columns = columns_from(x);
        vvec3 ray = rays_through(camera, &seen->view, columns, y);
        span inside = hit(seen, ray);
        vf32 before = load_shorts(row->nearness + x);
        vi32 shown = lie_within(columns, &seen->body) & (inside.enter < inside.leave) &
                     (inside.enter >= DW_DEMO_NEAREST) &
                     (inside.enter * before < DW_NEARNESS_AT_ONE_METRE);
        vf32 depth = pick(shown, inside.enter, vf32_splat(1));
        store_shorts(row->nearness + x, pick(shown, DW_NEARNESS_AT_ONE_METRE / depth, before));
        if (!camera->sees_color)
            continue;
        vf32 color = color_of(&seen->solid, vvec3_step(vvec3_splat(seen->eye), ray, depth), y);
        vf32 lit = color * (0.66F + 0.34F * inside.facing);
        store_bytes(row->mosaic + x, pick(shown, lit, load_bytes(row->mosaic + x)));
    }
}

static void draw_shadow(const dw_demo_camera *restrict camera, const dw_shadow *restrict shadow,
                        dw_demo_row *restrict row) {
    dw_vec3 eye = shadow->eye;
    for (int x = shadow->area.left / LANES * LANES; x < shadow->area.right; x += LANES) {
        vi32 columns = columns_from(x);
        vvec3 ray = rays_through(camera, &camera->view, columns, row->y);
        vvec3 at = vvec3_step(vvec3_splat(eye), ray, -eye.y / ray.y);
        vf32 aside = at.x / shadow->reach.x, ahead = at.z / shadow->reach.z;
        vf32 cover = 1 - aside * aside - ahead * ahead;
        vf32 off_floor = load_shorts(row->nearness + x) + DW_NEARNESS_AT_ONE_METRE * ray.y / eye.y;
        vi32 shaded = lie_within(columns, &shadow->area) & (cover > 0) & (magnitude(off_floor) < 2);
        vf32 light = 1 - shadow->darkness * cover * cover * (3 - 2 * cover);
        store_bytes(row->mosaic + x,
                    load_bytes(row->mosaic + x) * pick(shaded, light, vf32_splat(1)));
    }
}

const dw_demo_kernels DW_KERNEL_TABLE(dw_demo) = {draw_body, draw_shadow};
