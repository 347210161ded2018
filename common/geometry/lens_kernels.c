#define DW_GENERIC_VECTORS
#include "common/geometry/distortion_lanes.h"

/* ---- Rays ---- */

static void distort_axis(const dw_optics *optics, float *x, uint32_t count) {
    for (uint32_t i = 0; i < count; i += LANES)
        vf32_store(x + i, distort(optics, (plane_point){vf32_load(x + i)}).x);
}

static void find_rays(const dw_optics *optics, uint32_t y, uint32_t width, const float *above,
                      float *rays, size_t stride) {
    for (int32_t x = 0; x < (int32_t)width; x += LANES) {
        plane_point wanted = {(TO_FLOAT(((vi32){EACH_LANE(ITSELF, x)})) - optics->cx) / optics->fx,
                              vf32_splat(((float)y - optics->cy) / optics->fy)};
        plane_point start = wanted;
        if (above) {
            vi32 has_ray = vf32_load(above + x) < __builtin_inff();
            start.x = DW_SELECT(has_ray, vf32_load(above + x), start.x);
            start.y = DW_SELECT(has_ray, vf32_load(above + stride + x), start.y);
        }
        plane_point ray = undistort(optics, wanted, start);
        vf32_store(rays + x, ray.x);
        vf32_store(rays + stride + x, ray.y);
    }
}

/* ---- Points ---- */

typedef struct point {
    vf32 x, y, z;
} point;

DW_INLINE vi32 load_values(const dw_depth_row *row, size_t x) {
    if (__builtin_expect(x + LANES <= row->width, 1))
        return load_wide(row->values + x);
    uint16_t last[LANES] = {0};
    __builtin_memcpy(last, row->values + x, (row->width - x) * sizeof *last);
    return load_wide(last);
}

DW_INLINE vf32 load_distances(const dw_depth_row *row, size_t x) {
    vi32 values = load_values(row, x);
    return or_nan(~are_holes(values, row->hole), TO_FLOAT(values) * row->unit);
}

/* A pixel with no ray has no distance either. */
DW_INLINE point load_points(const dw_depth_row *row, size_t x) {
    vi32 values = load_values(row, x);
    vf32 across = vf32_load(row->across + x);
    vi32 known = ~are_holes(values, row->hole) & (across < __builtin_inff());
    vf32 z = or_nan(known, TO_FLOAT(values) * row->unit);
    return (point){z * across, z * (vf32_load(row->down + x) + row->down_offset), z};
}

DW_INLINE vf32 along(const float row[4], point at) {
    return (row[0] * at.x + row[1] * at.y) + (row[2] * at.z + row[3]);
}

DW_INLINE point move(const dw_float_pose *motion, point at) {
    return (point){along(motion->rows[0], at), along(motion->rows[1], at),
                   along(motion->rows[2], at)};
}

/* Stores `count` vectors, which hold the results for the pixels from `x` on. */
DW_INLINE void store_results(const vf32 *vectors, unsigned count, size_t x, size_t width,
                             float *results) {
    if (__builtin_expect(x + LANES <= width, 1)) {
#pragma GCC unroll 3
        for (unsigned i = 0; i < count; i++)
            vf32_store(results + count * x + i * LANES, vectors[i]);
        return;
    }
    float last[3 * LANES];
#pragma GCC unroll 3
    for (unsigned i = 0; i < count; i++)
        vf32_store(last + i * LANES, vectors[i]);
    __builtin_memcpy(results + count * x, last, count * (width - x) * sizeof *last);
}

static void distances(const dw_depth_row *restrict row, float *restrict results) {
    for (size_t x = 0; x < row->width; x += LANES)
        store_results((vf32[]){load_distances(row, x)}, 1, x, row->width, results);
}

/* Three is no factor of the lanes, so one permutation brings each coordinate to the lane that it
 * has in the output, and blends do the rest. */
#define SOURCE(n, axis)                                                                            \
    (((n) % 3 == (axis) ? (n) : ((n) + LANES) % 3 == (axis) ? (n) + LANES : (n) + 2 * LANES) / 3)
#define SOURCE_X(n) SOURCE(n, 0)
#define SOURCE_Y(n) SOURCE(n, 1)
#define SOURCE_Z(n) SOURCE(n, 2)
#define BLEND_Y(n) ((n) % LANES + ((n) % 3 == 1 ? LANES : 0))
#define BLEND_Z(n) ((n) % LANES + ((n) % 3 == 2 ? LANES : 0))
#define BLEND(at, n)                                                                               \
    __builtin_shufflevector(__builtin_shufflevector((at).x, (at).y, EACH_LANE(BLEND_Y, n)),        \
                            (at).z, EACH_LANE(BLEND_Z, n))

DW_INLINE void make_points(const dw_depth_row *row, const dw_float_pose *motion, size_t x,
                           float *restrict results) {
    point at = load_points(row, x);
    if (motion)
        at = move(motion, at);
    point placed = {__builtin_shufflevector(at.x, at.x, EACH_LANE(SOURCE_X, 0)),
                    __builtin_shufflevector(at.y, at.y, EACH_LANE(SOURCE_Y, 0)),
                    __builtin_shufflevector(at.z, at.z, EACH_LANE(SOURCE_Z, 0))};
    const vf32 woven[] = {BLEND(placed, 0), BLEND(placed, LANES), BLEND(placed, 2 * LANES)};
    store_results(woven, 3, x, row->width, results);
}

/* Without the last, partial vector the loop has no calls, and its constants stay in registers. */
static void points(const dw_depth_row *restrict row, const dw_float_pose *restrict motion,
                   float *restrict results) {
    const dw_depth_row own = *row;
    size_t x = 0, next_row = 2 * (own.down - own.across);
    for (; !motion && x + LANES <= own.width; x += LANES) {
        make_points(&own, NULL, x, results);
        __builtin_prefetch(own.across + x + next_row);
        __builtin_prefetch(own.down + x + next_row);
    }
    for (; x < own.width; x += LANES)
        make_points(&own, motion, x, results);
}

/* ---- Another camera's view ---- */

/* The pixel, and the distance along the axis. That is NaN for a point that the lens cannot see. */
DW_INLINE point sight(const dw_optics *optics, point at) {
    vf32 nearness = 1 / at.z;
    plane_point ideal = {at.x * nearness, at.y * nearness}, seen = distort(optics, ideal);
    return (point){seen.x * optics->fx + optics->cx, seen.y * optics->fy + optics->cy,
                   or_nan((at.z > 0) & (radius_squared(ideal) <= optics->field), at.z)};
}

#define PAIRED(n) ((n) / 2 + (n) % 2 * LANES)

static void project(const dw_depth_row *restrict row, const dw_float_pose *restrict motion,
                    const dw_optics *restrict optics, float *restrict results) {
    for (size_t x = 0; x < row->width; x += LANES) {
        point seen = sight(optics, move(motion, load_points(row, x)));
        vf32 across = or_nan(seen.z > 0, seen.x), down = or_nan(seen.z > 0, seen.y);
        const vf32 woven[] = {__builtin_shufflevector(across, down, EACH_LANE(PAIRED, 0)),
                              __builtin_shufflevector(across, down, EACH_LANE(PAIRED, LANES))};
        store_results(woven, 2, x, row->width, results);
    }
}

const dw_lens_kernels DW_KERNEL_TABLE(dw_lens) = {distort_axis, find_rays, distances, points,
                                                  project};
