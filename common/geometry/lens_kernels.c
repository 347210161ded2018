#define DW_GENERIC_VECTORS
#include "common/geometry/distortion_lanes.h"

#define TO_FLOAT(values) __builtin_convertvector(values, vf32)
#define TO_INT(values) __builtin_convertvector(values, vi32)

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

DW_INLINE vf32 load_distances(const dw_depth_row *row, size_t x) {
    uint16_t last[LANES] = {0};
    const uint16_t *from = row->values + x;
    if (__builtin_expect(x + LANES > row->width, 0))
        from = __builtin_memcpy(last, from, (row->width - x) * sizeof *from);
    vi32 values = load_wide(from);
    return or_nan(~are_holes(values, row->hole), TO_FLOAT(values) * row->unit);
}

DW_INLINE point load_points(const dw_depth_row *row, size_t x) {
    vf32 z = load_distances(row, x);
    return (point){z * vf32_load(row->across + x), z * vf32_load(row->down + x), z};
}

DW_INLINE vf32 along(const float row[4], point at) {
    return (row[0] * at.x + row[1] * at.y) + (row[2] * at.z + row[3]);
}

DW_INLINE point move(const dw_motion *motion, point at) {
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

static void points(const dw_depth_row *restrict row, const dw_motion *restrict motion,
                   float *restrict results) {
    for (size_t x = 0; x < row->width; x += LANES) {
        point at = load_points(row, x);
        if (motion)
            at = move(motion, at);
        else
            at.z = or_nan(at.x < __builtin_inff(), at.z);
        point placed = {__builtin_shufflevector(at.x, at.x, EACH_LANE(SOURCE_X, 0)),
                        __builtin_shufflevector(at.y, at.y, EACH_LANE(SOURCE_Y, 0)),
                        __builtin_shufflevector(at.z, at.z, EACH_LANE(SOURCE_Z, 0))};
        const vf32 woven[] = {BLEND(placed, 0), BLEND(placed, LANES), BLEND(placed, 2 * LANES)};
        store_results(woven, 3, x, row->width, results);
    }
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

static void project(const dw_depth_row *restrict row, const dw_motion *restrict motion,
                    const dw_optics *restrict optics, float *restrict results) {
    for (size_t x = 0; x < row->width; x += LANES) {
        point seen = sight(optics, move(motion, load_points(row, x)));
        vf32 across = or_nan(seen.z > 0, seen.x), down = or_nan(seen.z > 0, seen.y);
        const vf32 woven[] = {__builtin_shufflevector(across, down, EACH_LANE(PAIRED, 0)),
                              __builtin_shufflevector(across, down, EACH_LANE(PAIRED, LANES))};
        store_results(woven, 2, x, row->width, results);
    }
}

/* The pixels whose middles a footprint covers, along one axis. */
typedef struct range {
    vi32 first, more;
} range;

/* Lanes that do not land are at 0. Adding 1 makes truncation round down. */
DW_INLINE range cover(vi32 lands, vf32 middle, float reach, int32_t size) {
    middle = (vf32)((vi32)middle & lands);
    vi32 first = vi32_max(TO_INT(middle + (1 - reach)), vi32_splat(0));
    vi32 last = vi32_min(TO_INT(middle + reach), vi32_splat(size - 1));
    return (range){first, last - first};
}

DW_INLINE void keep_nearest(uint16_t *pixel, uint16_t negated) {
    *pixel = DW_MAX(*pixel, negated);
}

/* A footprint that is too large for the layers is drawn pixel by pixel, in the first. */
static void draw_large(const dw_layers *layers, vi32 large, vi32 corners, vi32 more_across,
                       vi32 more_down, vi32 negated) {
    for (int lane = 0; lane < LANES; lane++) {
        for (int32_t y = 0; large[lane] && y <= more_down[lane]; y++) {
            uint16_t *row = layers->values + corners[lane] + y * DW_LAYER_COUNT * layers->stride;
            for (int32_t x = 0; x <= more_across[lane]; x++)
                keep_nearest(row + x, (uint16_t)negated[lane]);
        }
    }
}

typedef struct sightings {
    _Alignas(64) float x[DW_MAX_SIDE], y[DW_MAX_SIDE], z[DW_MAX_SIDE];
} sightings;

/* Finds the place in the layers and the negated value of each pixel, leaving out vectors in which
 * nothing lands. Returns how many there are. */
DW_INLINE size_t aim(const sightings *seen, uint32_t width, const dw_footprint *footprints,
                     const dw_layers *restrict layers, int32_t *restrict places,
                     int32_t *restrict values) {
    size_t count = 0;
    float right = (float)layers->width - 1, bottom = (float)layers->height - 1;
    for (size_t x = 0; x < width; x += LANES) {
        dw_footprint reach = footprints[x / DW_FOOTPRINT_RUN];
        vf32 u = vf32_load(seen->x + x), v = vf32_load(seen->y + x), z = vf32_load(seen->z + x);
        vi32 lands = (z < DW_FAR_HOLE - 0.5F) & (u > -reach.across) & (u < right + reach.across) &
                     (v > -reach.down) & (v < bottom + reach.down);
        if (!any_lane(lands))
            continue;
        range across = cover(lands, u, reach.across, layers->width);
        range down = cover(lands, v, reach.down, layers->height);
        vi32 negated = -TO_INT((vf32)((vi32)(z + 0.5F) & lands));
        vi32 corners = down.first * (DW_LAYER_COUNT * layers->stride) + across.first + 1;
        vi32 small = (vu32)(across.more | down.more) < 2;
        if (any_lane(lands & ~small))
            draw_large(layers, lands & ~small, corners, across.more, down.more, negated);
        lands &= small;
        vi32 place = corners + (across.more + 2 * down.more) * layers->stride;
        /* The rest write nothing, each to a place of its own so that none waits for another. */
        vi32_store(places + count, DW_SELECT(lands, place, ((vi32){EACH_LANE(ITSELF, 0)})));
        vi32_store(values + count, negated & lands);
        count += LANES;
    }
    return count;
}

/* Short loops, each of which fits in the registers, are faster than one that does it all. */
static void scatter(const dw_depth_row *restrict row, const dw_motion *restrict motion,
                    const dw_optics *restrict optics, const dw_footprint *footprints,
                    const dw_layers *layers) {
    sightings seen;
    for (size_t x = 0; x < row->width; x += LANES) {
        point at = move(motion, load_points(row, x));
        vf32_store(seen.x + x, at.x), vf32_store(seen.y + x, at.y), vf32_store(seen.z + x, at.z);
    }
    for (size_t x = 0; x < row->width; x += LANES) {
        point at = {vf32_load(seen.x + x), vf32_load(seen.y + x), vf32_load(seen.z + x)};
        at = sight(optics, at);
        vf32_store(seen.x + x, at.x), vf32_store(seen.y + x, at.y), vf32_store(seen.z + x, at.z);
    }
    _Alignas(64) int32_t places[DW_MAX_SIDE], values[DW_MAX_SIDE];
    size_t count = aim(&seen, row->width, footprints, layers, places, values);
    uint16_t *pixels = layers->values;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        keep_nearest(pixels + places[i], (uint16_t)values[i]);
}

/* What the layer at `narrow`, and the next with its wider footprints, put on a run of pixels. */
DW_INLINE vu16 flatten_pair(const uint16_t *narrow_layer, size_t stride) {
    const uint16_t *wide = narrow_layer + stride;
    return vu16_max(vu16_load(narrow_layer), vu16_max(vu16_load(wide), vu16_load(wide - 1)));
}

static void flatten(const dw_layers *layers, uint16_t *image) {
    size_t width = layers->width, stride = layers->stride;
    _Alignas(64) uint16_t from_above[DW_MAX_SIDE] = {0}, flat[DW_MAX_SIDE];
    for (int32_t y = 0; y < layers->height; y++) {
        uint16_t *row = layers->values + y * DW_LAYER_COUNT * stride;
        for (size_t x = 0; x < width; x += 2 * LANES) {
            vu16 low = flatten_pair(row + 1 + x, stride);
            vu16 tall = flatten_pair(row + 1 + x + 2 * stride, stride);
            vu16_store(flat + x, -vu16_max(vu16_max(low, tall), vu16_load(from_above + x)));
            vu16_store(from_above + x, tall);
        }
        __builtin_memcpy(image + y * width, flat, width * sizeof *flat);
        __builtin_memset(row, 0, DW_LAYER_COUNT * stride * sizeof *row);
    }
}

const dw_lens_kernels DW_KERNEL_TABLE(dw_lens) = {distort_axis, find_rays, distances, points,
                                                  project,      scatter,   flatten};
