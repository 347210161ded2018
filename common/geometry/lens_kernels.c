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

DW_INLINE vi32 load_values(const dw_depth_row *row, size_t x) {
    uint16_t last[LANES] = {0};
    const uint16_t *from = row->values + x;
    if (__builtin_expect(x + LANES > row->width, 0))
        from = __builtin_memcpy(last, from, (row->width - x) * sizeof *from);
    return load_wide(from);
}

DW_INLINE vf32 load_distances(const dw_depth_row *row, size_t x) {
    vi32 values = load_values(row, x);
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

/* Where a footprint starts and ends. Adding 1 to the start makes truncation round it up. */
typedef struct edges {
    vf32 start, end;
} edges;

DW_INLINE edges edges_of(vf32 middle, float reach) {
    return (edges){middle + (1 - vf32_splat(reach)), middle + reach};
}

DW_INLINE vi32 overlaps(edges of, int32_t size) {
    return (of.end > 0) & (of.start < (float)size);
}

/* Lanes that do not land are at 0. */
DW_INLINE range cover(vi32 lands, edges of, int32_t size) {
    vi32 first = vi32_max(TO_INT((vf32)((vi32)of.start & lands)), vi32_splat(0));
    vi32 last = vi32_min(TO_INT((vf32)((vi32)of.end & lands)), vi32_splat(size - 1));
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

/* Pixels that go through the steps of `scatter` together. */
#define SEGMENT 128U

typedef struct sightings {
    _Alignas(64) float x[SEGMENT], y[SEGMENT], z[SEGMENT];
} sightings;

/* Finds the place in the layers and the negated value of each pixel, leaving out vectors in which
 * nothing lands. Returns how many there are. */
DW_INLINE size_t aim(const sightings *seen, uint32_t width, const dw_footprint *footprints,
                     const dw_layers *layers, int32_t *restrict places, int32_t *restrict values) {
    size_t count = 0;
    const dw_layers target = *layers;
    for (size_t x = 0; x < width; x += LANES) {
        const dw_footprint *reach = &footprints[x / DW_FOOTPRINT_RUN];
        edges u = edges_of(vf32_load(seen->x + x), reach->across);
        edges v = edges_of(vf32_load(seen->y + x), reach->down);
        vf32 z = vf32_load(seen->z + x) + 0.5F;
        vi32 lands = (z < DW_FAR_HOLE) & overlaps(u, target.width) & overlaps(v, target.height);
        if (!any_lane(lands))
            continue;
        range across = cover(lands, u, target.width), down = cover(lands, v, target.height);
        vi32 negated = -TO_INT((vf32)((vi32)z & lands)), row = down.first * DW_LAYER_COUNT;
        vi32 large = ((across.more | down.more) & ~1) != 0;
        if (__builtin_expect(any_lane(large), 0)) {
            draw_large(layers, large, row * target.stride + across.first + 1, across.more,
                       down.more, negated);
            lands &= ~large;
            negated &= lands;
        }
        vi32 place = (row + across.more + 2 * down.more) * target.stride + across.first + 1;
        /* The rest write nothing, each to a place of its own so that none waits for another. */
        vi32_store(places + count, (place & lands) | (((vi32){EACH_LANE(ITSELF, 0)}) & ~lands));
        vi32_store(values + count, negated);
        count += LANES;
    }
    return count;
}

/* Leaves the points at z = 1, with their distances. All bits set is a NaN. */
DW_INLINE void place_segment(dw_depth_row row, const dw_motion *restrict motion,
                             sightings *restrict seen) {
    for (size_t x = 0; x < row.width; x += LANES) {
        vi32 values = load_values(&row, x);
        vf32 z = (vf32)((vi32)(TO_FLOAT(values) * row.unit) | are_holes(values, row.hole));
        vf32 across = vf32_load(row.across + x), down = vf32_load(row.down + x);
        const float(*m)[4] = motion->rows;
        vf32 distance = (m[2][0] * across + m[2][1] * down + m[2][2]) * z + m[2][3];
        vf32 nearness = 1 / distance;
        vf32_store(seen->x + x,
                   ((m[0][0] * across + m[0][1] * down + m[0][2]) * z + m[0][3]) * nearness);
        vf32_store(seen->y + x,
                   ((m[1][0] * across + m[1][1] * down + m[1][2]) * z + m[1][3]) * nearness);
        vf32_store(seen->z + x, distance);
    }
}

typedef struct landings {
    _Alignas(64) int32_t places[SEGMENT], values[SEGMENT];
    size_t count;
} landings;

DW_INLINE void land(const landings *aimed, size_t first, uint16_t *pixels) {
#pragma GCC unroll 16
    for (size_t i = first; i < first + LANES; i++)
        keep_nearest(pixels + aimed->places[i], (uint16_t)aimed->values[i]);
}

/* Short loops, each of which fits in the registers, are faster than one that does it all. The lens
 * keeps only the vector units busy, so the last segment's pixels land meanwhile, and the next row's
 * rays are fetched. */
DW_INLINE void scatter_as(dw_depth_row row, const dw_motion *restrict motion, dw_optics optics,
                          const dw_footprint *footprints, const dw_layers *layers) {
    sightings seen;
    landings aimed;
    aimed.count = 0;
    uint16_t *pixels = layers->values;
    ptrdiff_t stride = row.down - row.across;
    for (uint32_t start = 0; start < row.width; start += SEGMENT) {
        dw_depth_row part = {row.values + start, DW_MIN(row.width - start, SEGMENT),
                             row.hole,           row.unit,
                             row.across + start, row.down + start};
        place_segment(part, motion, &seen);
        size_t x = 0;
        for (; x < part.width; x += LANES) {
            plane_point ideal = {vf32_load(seen.x + x), vf32_load(seen.y + x)};
            plane_point at = distort(&optics, ideal);
            vf32 z = vf32_load(seen.z + x);
            vi32 visible = (z > 0) & (radius_squared(ideal) <= optics.field);
            vf32_store(seen.x + x, at.x * optics.fx + optics.cx);
            vf32_store(seen.y + x, at.y * optics.fy + optics.cy);
            vf32_store(seen.z + x, (vf32)((vi32)z | ~visible));
            __builtin_prefetch(part.across + 2 * stride + x);
            __builtin_prefetch(part.down + 2 * stride + x);
            if (x < aimed.count)
                land(&aimed, x, pixels);
        }
        for (; x < aimed.count; x += LANES)
            land(&aimed, x, pixels);
        aimed.count = aim(&seen, part.width, footprints + start / DW_FOOTPRINT_RUN, layers,
                          aimed.places, aimed.values);
    }
    for (size_t x = 0; x < aimed.count; x += LANES)
        land(&aimed, x, pixels);
}

/* The commonest lens gets loops with no choices in them. */
static void scatter(const dw_depth_row *restrict row, const dw_motion *restrict motion,
                    const dw_optics *restrict optics, const dw_footprint *footprints,
                    const dw_layers *layers) {
    dw_optics lens = *optics;
    if (lens.model == DW_DISTORTION_BROWN_CONRADY && !lens.rational)
        scatter_as(*row, motion, lens, footprints, layers);
    else
        scatter_as(*row, motion, *optics, footprints, layers);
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
            for (size_t layer = 0; layer < DW_LAYER_COUNT; layer++)
                __builtin_prefetch(row + (DW_LAYER_COUNT + layer) * stride + x, 1);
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
