#define DW_GENERIC_VECTORS
#include "common/geometry/registration_kernels.h"

#include "common/geometry/distortion_lanes.h"

/* Short loops, each of which has the registers to itself, are faster than one that does it all. */
#define STEP static __attribute__((noinline))

/* Like DW_FIXED_POINT_ZERO, for whole numbers. */
#define WHOLE_ZERO 12582912.0F

typedef struct segment {
    _Alignas(64) float x[DW_SEGMENT], y[DW_SEGMENT], nearness[DW_SEGMENT];
    uint32_t negated[DW_SEGMENT]; /* the distance, taken from WHOLE_ZERO */
    size_t width;
} segment;

/* ---- Storing ---- */

DW_INLINE void store_vectors(const dw_pending *aimed, size_t first, size_t end, uint16_t *layers) {
    for (size_t x = first; x < end; x += LANES) {
#pragma GCC unroll 16
        for (int lane = 0; lane < LANES; lane++)
            keep_nearest(layers + aimed->places[x + lane], (uint16_t)aimed->negated[x + lane]);
    }
}

/* ---- Projecting ---- */

STEP void move(dw_turned_row row, size_t start, segment *restrict points) {
    const uint16_t *values = row.values + start;
    const float *rays[3] = {row.rays[0] + start, row.rays[1] + start, row.rays[2] + start};
    for (size_t x = 0, width = points->width; x < width; x += LANES) {
        vi32 value = load_wide(values + x);
        vf32 z = TO_FLOAT(value) * row.unit, moved[3];
        for (int axis = 0; axis < 3; axis++)
            moved[axis] = (vf32_load(rays[axis] + x) + row.turn[axis]) * z + row.shift[axis];
        vf32_store(points->x + x, moved[0]);
        vf32_store(points->y + x, moved[1]);
        vf32_store(points->nearness + x, 1 / moved[2]);
        vi32_store(points->negated + x, (vi32)(WHOLE_ZERO - moved[2]) | are_holes(value, row.hole));
    }
}

/* Leaves each point's offset from the lens's centre, in pixels. */
DW_INLINE void project_vector(const dw_optics *optics, size_t x, segment *points) {
    vf32 nearness = vf32_load(points->nearness + x);
    plane_point ideal = {vf32_load(points->x + x) * nearness, vf32_load(points->y + x) * nearness};
    plane_point seen = distort(optics, ideal);
    vi32 unseen = radius_squared(ideal) > optics->field;
    vf32_store(points->x + x, seen.x * optics->fx);
    vf32_store(points->y + x, seen.y * optics->fy);
    vi32_store(points->negated + x, vi32_load(points->negated + x) & ~unseen);
}

/* The lens keeps only the vector units busy, so the last segment is stored meanwhile, and the next
 * one's rays are fetched. */
DW_INLINE void project_as(dw_optics optics, segment *points, const dw_pending *aimed,
                          uint16_t *layers, const float *next_rays) {
    size_t x = 0, width = points->width, count = aimed->count;
    for (; x < DW_MIN(width, count); x += LANES) {
        project_vector(&optics, x, points);
        store_vectors(aimed, x, x + LANES, layers);
        __builtin_prefetch(next_rays + 3 * x);
        __builtin_prefetch(next_rays + 3 * x + 16);
    }
    store_vectors(aimed, x, count, layers);
    for (; x < width; x += LANES)
        project_vector(&optics, x, points);
}

DW_INLINE dw_optics without_ratio(dw_optics optics, dw_distortion_model model) {
    optics.model = model;
    optics.rational = false;
    return optics;
}

/* The commonest lenses get loops with no choices in them. */
STEP void project(dw_optics optics, segment *points, const dw_pending *aimed, uint16_t *layers,
                  const float *next_rays) {
    if (optics.model == DW_DISTORTION_BROWN_CONRADY && !optics.rational)
        project_as(without_ratio(optics, DW_DISTORTION_BROWN_CONRADY), points, aimed, layers,
                   next_rays);
    else if (optics.model == DW_DISTORTION_INVERSE_BROWN_CONRADY)
        project_as(without_ratio(optics, DW_DISTORTION_INVERSE_BROWN_CONRADY), points, aimed,
                   layers, next_rays);
    else
        project_as(optics, points, aimed, layers, next_rays);
}

/* ---- Finding places ---- */

DW_INLINE uint32_t bits_of(float value) {
    return ((vu32)vf32_splat(value))[0];
}

/* Whether `number` is one of the `count` numbers from `first` on. */
DW_INLINE vi32 in_range(vu32 number, uint32_t first, uint32_t count) {
    return (vi32)(number + (0x80000000U - first)) < (int32_t)(count + 0x80000000U);
}

/* Along one axis, the pixels whose middles a footprint covers, each plus PIXEL_ZERO. */
typedef struct extent {
    vu32 first, last;
} extent;

#define PIXEL_ZERO (bits_of(DW_FIXED_POINT_ZERO) >> DW_FIXED_POINT_BITS)

DW_INLINE extent extent_of(const float *from_centre, dw_reach reach) {
    return (extent){(vu32)(vf32_load(from_centre) + reach.first) >> DW_FIXED_POINT_BITS,
                    (vu32)(vf32_load(from_centre) + reach.last) >> DW_FIXED_POINT_BITS};
}

/* A vector of readings, as the other camera sees them. */
typedef struct sightings {
    extent across, down;
    vu32 negated;
    vi32 in_view;
} sightings;

/* A footprint may start `margin` pixels before the image. */
DW_INLINE sightings sightings_at(const segment *points, size_t x, const dw_footprint *footprint,
                                 const dw_layers *layers, uint32_t margin) {
    sightings seen = {extent_of(points->x + x, footprint->across),
                      extent_of(points->y + x, footprint->down), vu32_load(points->negated + x)};
    seen.in_view =
        in_range(seen.negated, bits_of(WHOLE_ZERO) - (DW_FAR_HOLE - 1), DW_FAR_HOLE - 1) &
        in_range(seen.across.first, PIXEL_ZERO - margin, margin + layers->width) &
        in_range(seen.down.first, PIXEL_ZERO - margin, margin + layers->height);
    return seen;
}

DW_INLINE extent clip(extent along, int32_t size) {
    return (extent){(vu32)vi32_max((vi32)(along.first - PIXEL_ZERO), vi32_splat(0)),
                    (vu32)vi32_min((vi32)(along.last - PIXEL_ZERO), vi32_splat(size - 1))};
}

/* Footprints that are too large for the layers are drawn in pieces that fit. */
DW_INLINE void draw_large(const dw_layers *layers, sightings seen) {
    extent across = clip(seen.across, layers->width), down = clip(seen.down, layers->height);
    size_t stride = layers->stride;
    for (int lane = 0; lane < LANES; lane++) {
        int32_t left = across.first[lane], right = across.last[lane], bottom = down.last[lane];
        for (int32_t y = down.first[lane]; seen.in_view[lane] && y <= bottom; y += 2) {
            uint16_t *narrow_layer =
                layers->values + (y * DW_LAYER_COUNT + 2 * (y < bottom)) * stride;
            for (int32_t x = left; x <= right; x += 2)
                keep_nearest(narrow_layer + (x < right) * stride + x, (uint16_t)seen.negated[lane]);
        }
    }
}

STEP void draw_segment(const segment *points, const dw_footprint *footprints, dw_layers layers) {
    for (size_t x = 0; x < points->width; x += LANES) {
        sightings seen =
            sightings_at(points, x, &footprints[x / DW_FOOTPRINT_RUN], &layers, DW_MAX_FOOTPRINT);
        if (any_lane(seen.in_view))
            draw_large(&layers, seen);
    }
}

/* Leaves out vectors of which nothing is in view. */
STEP void aim(const segment *points, const dw_footprint *footprint, dw_layers layers,
              dw_pending *restrict aimed) {
    /* The rest go to the margin, each to a place of its own so that none waits for another. */
    const vu32 unseen = (vu32)((vi32){EACH_LANE(ITSELF, 0)} - DW_LAYER_COUNT * layers.stride);
    const uint32_t origin = PIXEL_ZERO * (DW_LAYER_COUNT * layers.stride + 1);
    size_t count = 0;
    for (size_t run = 0, width = points->width; run < width; run += DW_FOOTPRINT_RUN, footprint++) {
#pragma GCC unroll 4
        for (size_t x = run; x < run + DW_FOOTPRINT_RUN; x += LANES) {
            sightings seen = sightings_at(points, x, footprint, &layers, 1);
            if (!any_lane(seen.in_view))
                continue;
            vu32 layer =
                2 * (seen.down.first + seen.down.last) + seen.across.last - seen.across.first;
            vu32 place = layer * layers.stride + seen.across.first - origin;
            vu32_store(aimed->places + count, DW_SELECT(seen.in_view, place, unseen));
            vu32_store(aimed->negated + count, seen.negated);
            count += LANES;
        }
    }
    aimed->count = count;
}

static void scatter(const dw_turned_row *row, const dw_optics *optics, const dw_layers *layers) {
    segment points;
    dw_pending *aimed = layers->pending;
    size_t width = DW_ROUND_UP((size_t)layers->width, DW_FOOTPRINT_RUN);
    for (size_t start = 0; start < width; start += DW_SEGMENT) {
        const dw_footprint *footprints = row->footprints + start / DW_FOOTPRINT_RUN;
        points.width = DW_MIN(width - start, DW_SEGMENT);
        move(*row, start, &points);
        project(*optics, &points, aimed, layers->values, row->next_rays + 3 * start);
        aimed->count = 0;
        if (row->large)
            draw_segment(&points, footprints, *layers);
        else
            aim(&points, footprints, *layers, aimed);
    }
}

/* ---- Flattening ---- */

/* What the layer at `narrow_layer`, and the next with its wider footprints, put on some pixels. */
DW_INLINE vu16 flatten_pair(const uint16_t *narrow_layer, size_t stride) {
    const uint16_t *wide = narrow_layer + stride;
    return vu16_max(vu16_load(narrow_layer), vu16_max(vu16_load(wide), vu16_load(wide - 1)));
}

/* Empties the row above meanwhile. */
DW_INLINE void flatten_row(uint16_t *row, size_t width, size_t stride, uint16_t *from_above,
                           uint16_t *pixels) {
    _Alignas(64) uint16_t flat[DW_MAX_SIDE + DW_LAYER_UNIT];
    size_t row_size = DW_LAYER_COUNT * stride;
    for (size_t x = 0; x < stride; x += 2 * LANES) {
        vu16 low = flatten_pair(row + x, stride), tall = flatten_pair(row + 2 * stride + x, stride);
        vu16_store(flat + x, -vu16_max(vu16_max(low, tall), vu16_load(from_above + x)));
        vu16_store(from_above + x, tall);
        for (size_t part = 0; part < DW_LAYER_COUNT; part++) {
            vu16_store(row - row_size + DW_LAYER_COUNT * x + part * 2 * LANES, (vu16){0});
            if (part % 2 == 0)
                __builtin_prefetch(row + row_size + DW_LAYER_COUNT * x + part * 2 * LANES, 1);
        }
    }
    __builtin_memcpy(pixels, flat, width * sizeof *flat);
}

static void flatten(const dw_layers *layers, uint16_t *image) {
    size_t width = layers->width, stride = layers->stride, row_size = DW_LAYER_COUNT * stride;
    store_vectors(layers->pending, 0, layers->pending->count, layers->values);
    layers->pending->count = 0;
    _Alignas(64) uint16_t from_above[DW_MAX_SIDE + DW_LAYER_UNIT];
    for (size_t x = 0; x < stride; x += 2 * LANES)
        vu16_store(from_above + x, flatten_pair(layers->values - 2 * stride + x, stride));
    for (int32_t y = 0; y < layers->height; y++)
        flatten_row(layers->values + y * row_size, width, stride, from_above, image + y * width);
    __builtin_memset(layers->values + (layers->height - 1) * row_size, 0, row_size * sizeof *image);
}

const dw_registration_kernels DW_KERNEL_TABLE(dw_registration) = {scatter, flatten};
