#include "common/filter/depth_kernels.h"

#include "common/transform/lanes.h"

#define WORDS DW_LANES(uint16_t)

DW_INLINE vf32 units_in(const dw_depth_scale *scale, float steps, vf32 value) {
    return float_clamp(value * value * (scale->growth * steps), steps, UINT16_MAX);
}

/* The units in so many steps at each value. */
DW_INLINE vu16 reach(const dw_depth_scale *scale, float steps, vu16 values) {
    if (!scale->metric)
        return vu16_splat(steps);
    float_pair floats = words_to_floats(values);
    return floats_to_words((float_pair){
        {units_in(scale, steps, floats.half[0]), units_in(scale, steps, floats.half[1])}});
}

DW_INLINE vu16 distance(vu16 a, vu16 b) {
    return vu16_max(a, b) - vu16_min(a, b);
}

/* ---- Holes ---- */

/* In metric depth both 0 and 65535 are holes. This gives the stream's own marker for either. */
DW_INLINE vu16 with_one_marker(const dw_depth_scale *scale, vu16 values) {
    return scale->metric ? DW_SELECT(values + 1 <= 1, vu16_splat(scale->hole), values) : values;
}

DW_INLINE vu16 load_depth(const dw_depth_scale *scale, const uint16_t *depth) {
    return with_one_marker(scale, vu16_load(depth));
}

DW_INLINE vu16 is_marked(const dw_depth_scale *scale, const uint16_t *depth, bool either) {
    return (vu16)((either ? load_depth(scale, depth) : vu16_load(depth)) == scale->hole);
}

static void mark_holes(const dw_depth_scale *scale, const uint16_t *depth, bool either,
                       uint8_t *holes) {
    const size_t width = scale->width;
    dw_store64(holes + dw_bit_row_size(width) - 8, 0);
    for (size_t x = 0; x < width; x += 2 * WORDS) {
        vu16 first = is_marked(scale, depth + x, either);
        vu16 second = is_marked(scale, depth + x + WORDS, either);
        store_top_bits(holes, x, low_bytes(first, second), width);
    }
}

DW_INLINE void store_depth(const dw_depth_scale *scale, vu16 readings, const uint8_t *holes,
                           size_t x, uint16_t *depth) {
    vu16 values = DW_SELECT(load_word_bits(holes, x), vu16_splat(scale->hole), readings);
    store_within(depth + x, (vu8)values, (scale->width - x) * sizeof *depth);
}

/* ---- Tiles: each is as many lanes wide as it has rows ---- */

#define SWAP_1(i, n) ((i) ^ 1)
#define SWAP_2(i, n) ((i) ^ 2)
#define SWAP_4(i, n) ((i) ^ 4)

/* Combines the lanes of each tile, and gives the result to all of them. */
DW_INLINE vu16 across_tile(vu16 (*combine)(vu16, vu16), vu16 values, size_t side) {
    values = combine(values, DW_SHUFFLE(16, values, values, SWAP_1));
    values = combine(values, DW_SHUFFLE(16, values, values, SWAP_2));
    return side == 4 ? values : combine(values, DW_SHUFFLE(16, values, values, SWAP_4));
}

DW_INLINE vu16 add(vu16 a, vu16 b) {
    return a + b;
}

typedef struct tile {
    vu16 rows[DW_SURFACE_TILE], hole;
    size_t side;
} tile;

/* It is empty when low > high. */
typedef struct range {
    vu16 low, high;
} range;

DW_INLINE range everything(void) {
    return (range){vu16_splat(0), vu16_splat(UINT16_MAX)};
}

DW_INLINE range select_range(vi16 mask, range yes, range no) {
    return (range){DW_SELECT(mask, yes.low, no.low), DW_SELECT(mask, yes.high, no.high)};
}

DW_INLINE vu16 is_reading_in(vu16 values, vu16 hole, range limits) {
    return (vu16)(values != hole) & (vu16)(values - limits.low <= limits.high - limits.low);
}

/* What lies outside the image counts as holes. */
DW_INLINE tile load_tile(const dw_depth_scale *scale, const uint16_t *rows, unsigned row_count,
                         size_t x, size_t side) {
    tile loaded = {.hole = vu16_splat(scale->hole), .side = side};
    vi16 inside = (vu16){DW_EACH_16(DW_LANE_INDEX)} < (uint16_t)DW_MIN(scale->width - x, WORDS);
    DW_UNROLLED
    for (size_t y = 0; y < side; y++)
        loaded.rows[y] =
            y < row_count
                ? DW_SELECT(inside, load_depth(scale, rows + y * scale->width + x), loaded.hole)
                : loaded.hole;
    return loaded;
}

DW_INLINE range range_within(const tile *tiles, range limits) {
    range found = {vu16_splat(UINT16_MAX), vu16_splat(0)};
    DW_UNROLLED
    for (size_t y = 0; y < tiles->side; y++) {
        vu16 counts = is_reading_in(tiles->rows[y], tiles->hole, limits);
        found.low = vu16_min(found.low, tiles->rows[y] | ~counts);
        found.high = vu16_max(found.high, tiles->rows[y] & counts);
    }
    return (range){across_tile(vu16_min, found.low, tiles->side),
                   across_tile(vu16_max, found.high, tiles->side)};
}

DW_INLINE vu16 count_within(const tile *tiles, range limits) {
    vu16 count = {0};
    DW_UNROLLED
    for (size_t y = 0; y < tiles->side; y++)
        count -= is_reading_in(tiles->rows[y], tiles->hole, limits);
    return across_tile(add, count, tiles->side);
}

DW_INLINE range load_range(dw_tile_row tiles, size_t x) {
    return (range){vu16_load(tiles.low + x), vu16_load(tiles.high + x)};
}

DW_INLINE void update_range(dw_tile_row tiles, size_t x, range found) {
    range next = select_range(found.low > found.high, load_range(tiles, x), found);
    vu16_store(tiles.low + x, next.low);
    vu16_store(tiles.high + x, next.high);
}

/* The parts of a range that are within so many steps of its ends. */
typedef struct ends {
    range near, far;
} ends;

DW_INLINE ends ends_of(const dw_depth_scale *scale, range all, float steps) {
    vu16 span = all.high - all.low;
    return (ends){{all.low, all.low + vu16_min(span, reach(scale, steps, all.low))},
                  {all.high - vu16_min(span, reach(scale, steps, all.high)), all.high}};
}

/* Two levels at the very ends would leave out the readings between them. Then they move inwards,
 * each to the last reading that is still close enough to its end. */
DW_INLINE range narrowed(const dw_depth_scale *scale, const tile *tiles, range all) {
    ends close = ends_of(scale, all, scale->tolerance);
    if (is_all_zero((vu8)(close.near.high + 1 < close.far.low)))
        return all;
    vi16 left_out =
        count_within(tiles, close.near) + count_within(tiles, close.far) < count_within(tiles, all);
    range inner = {range_within(tiles, close.near).high, range_within(tiles, close.far).low};
    return select_range(left_out, inner, all);
}

static void find_ranges(const dw_depth_scale *scale, const uint16_t *rows, unsigned row_count,
                        unsigned top, dw_tile_row tiles) {
    for (size_t x = 0; x < scale->width; x += WORDS) {
        tile loaded = load_tile(scale, rows, row_count, x, DW_RANGE_TILE);
        range all = range_within(&loaded, everything());
        update_range(tiles, x, top == 1 ? narrowed(scale, &loaded, all) : all);
    }
}

static void find_surfaces(const dw_depth_scale *scale, const uint16_t *rows, unsigned row_count,
                          dw_tile_row tiles) {
    for (size_t x = 0; x < scale->width; x += WORDS) {
        tile loaded = load_tile(scale, rows, row_count, x, DW_SURFACE_TILE);
        range all = range_within(&loaded, everything());
        ends surfaces = ends_of(scale, all, DW_SURFACE_STEPS);
        /* Most tiles have only one. */
        if (!is_all_zero((vu8)(surfaces.near.high < all.high))) {
            vi16 is_near =
                count_within(&loaded, surfaces.near) > count_within(&loaded, surfaces.far);
            all = range_within(&loaded, select_range(is_near, surfaces.near, surfaces.far));
        }
        update_range(tiles, x, all);
    }
}

/* ---- For the transforms ---- */

/* Beyond the knee a step grows with the square of the value, so steps count as 1 / value does. */
DW_INLINE vf32 to_steps(const dw_depth_scale *scale, vf32 value) {
    const float knee = scale->knee;
    if (scale->metric)
        value = DW_SELECT(value > knee, 2 * knee - knee * knee / value, value);
    return value * DW_SAMPLE_UNIT;
}

DW_INLINE vf32 from_steps(const dw_depth_scale *scale, vf32 steps) {
    const float knee = scale->knee;
    steps *= 1 / DW_SAMPLE_UNIT;
    if (!scale->metric)
        return float_clamp(steps, 0, DW_MAX_DISPARITY);
    vf32 beyond = knee * knee / float_max(2 * knee - steps, vf32_splat(DW_HORIZON_MARGIN));
    return float_clamp(DW_SELECT(steps > knee, beyond, steps), 0, UINT16_MAX);
}

DW_INLINE vu16 load_readings(const dw_depth_scale *scale, const float *row) {
    float_pair steps = float_pair_load(row);
    return floats_to_words(
        (float_pair){{from_steps(scale, steps.half[0]), from_steps(scale, steps.half[1])}});
}

static void to_floats(const dw_depth_scale *shared, const uint16_t *depth, dw_tile_row tiles,
                      float *row) {
    const dw_depth_scale scale = *shared;
    for (size_t x = 0; x < scale.width; x += WORDS) {
        range surface = load_range(tiles, x);
        vu16 values = load_depth(&scale, depth + x);
        vu16 middle = surface.low + ((surface.high - surface.low) >> 1);
        vu16 kept = is_reading_in(values, vu16_splat(scale.hole), surface);
        float_pair floats = words_to_floats(DW_SELECT(kept, values, middle));
        float_pair_store(row + x, (float_pair){{to_steps(&scale, floats.half[0]),
                                                to_steps(&scale, floats.half[1])}});
    }
}

/* Only a reading stands for a reading, and nothing for a hole. */
DW_INLINE vi16 stands_for(const dw_depth_scale *scale, vu16 shown, vu16 values, vu16 limit) {
    return (distance(shown, values) <= limit) & (with_one_marker(scale, shown) != scale->hole) &
           (with_one_marker(scale, values) != scale->hole);
}

static void patch(const dw_depth_scale *shared, const uint16_t *depth, const float *row,
                  const uint16_t *previous, uint16_t *patches) {
    const dw_depth_scale scale = *shared;
    for (size_t x = 0; x < scale.width; x += WORDS) {
        vu16 values = vu16_load(depth + x), limit = reach(&scale, scale.tolerance, values);
        vu16 rebuilt = load_readings(&scale, row + x);
        vu16 last = previous ? vu16_load(previous + x) : (vu16){0};
        vi16 missed = ~stands_for(&scale, rebuilt, values, limit);
        vi16 last_serves =
            (values == scale.hole) | stands_for(&scale, last ^ scale.hole, values, limit);
        vu16 next = DW_SELECT(last_serves, last, (values ^ scale.hole) & (vu16)missed);
        store_within(patches + x, (vu8)next, (scale.width - x) * sizeof *patches);
    }
}

static void from_floats(const dw_depth_scale *shared, const float *row, const uint16_t *patches,
                        const uint8_t *holes, uint16_t *depth) {
    const dw_depth_scale scale = *shared;
    for (size_t x = 0; x < scale.width; x += WORDS) {
        vu16 patched = vu16_load(patches + x);
        vu16 readings =
            DW_SELECT(patched == 0, load_readings(&scale, row + x), patched ^ scale.hole);
        store_depth(&scale, readings, holes, x, depth);
    }
}

/* ---- For the dither ---- */

/* Levels are a whole unit apart where there are more than the range needs. */
DW_INLINE vf32 level_spacing(vf32 span, float top) {
    return float_max(span / top, vf32_splat(1));
}

/* A reading's place among the levels. It is left between two only where both are close enough.
 * Otherwise it takes the nearer; and if even that one would hang in the air, the nearer end of the
 * range, which is a real reading. */
DW_INLINE vf32 place(vf32 offset, vf32 span, vf32 limit, float top) {
    vf32 spacing = level_spacing(span, top);
    vf32 exact = float_min(offset / spacing, vf32_splat(top)), nearest = float_round(exact);
    vf32 end = (vf32)((vi32)float_min(span, vf32_splat(top)) & (offset + offset > span));
    vi32 close = float_abs(float_round(nearest * spacing) - offset) <= limit;
    return DW_SELECT(spacing <= limit, exact, DW_SELECT(close, nearest, end));
}

static void to_levels(const dw_depth_scale *shared, const uint16_t *depth, dw_tile_row tiles,
                      unsigned top, uint16_t *levels, uint8_t *fractions) {
    const dw_depth_scale scale = *shared;
    for (size_t x = 0; x < scale.width; x += WORDS) {
        range all = load_range(tiles, x);
        vu16 values = load_depth(&scale, depth + x);
        vu16 inside = vu16_min(vu16_max(values, all.low), all.high);
        float_pair offset = words_to_floats((inside - all.low) & (vu16)(values != scale.hole));
        float_pair span = words_to_floats(all.high - all.low), below, rest;
        float_pair limit = words_to_floats(reach(&scale, scale.tolerance, values));
        for (int i = 0; i < 2; i++) {
            vf32 placed = place(offset.half[i], span.half[i], limit.half[i], top);
            below.half[i] = __builtin_convertvector(__builtin_convertvector(placed, vi32), vf32);
            rest.half[i] = (placed - below.half[i]) * 255;
        }
        vu16_store(levels + x, floats_to_words(below));
        vu16 words = floats_to_words(rest);
        vu8_store(fractions + x, low_bytes(words, words));
    }
}

static void raise_levels(const uint16_t *levels, const uint8_t *raises, size_t count, uint8_t *low,
                         uint8_t *high) {
    const vu8 zero = {0};
    for (size_t x = 0; x < count; x += 2 * WORDS) {
        vu8 bytes = vu8_load(raises + x);
        vu16 first = vu16_load(levels + x) + (vu16)DW_SHUFFLE(8, bytes, zero, DW_ZIP_LOW);
        vu16 second = vu16_load(levels + x + WORDS) + (vu16)DW_SHUFFLE(8, bytes, zero, DW_ZIP_HIGH);
        vu8_store(low + x, low_bytes(first, second));
        vu8_store(high + x, low_bytes(first >> 8, second >> 8));
    }
}

static void from_levels(const dw_depth_scale *shared, const uint8_t *low, const uint8_t *high,
                        dw_tile_row tiles, unsigned top, const uint8_t *holes, uint16_t *depth) {
    const dw_depth_scale scale = *shared;
    for (size_t x = 0; x < scale.width; x += WORDS) {
        range all = load_range(tiles, x);
        vu16 levels = (vu16)DW_SHUFFLE(8, vu8_load(low + x), vu8_load(high + x), DW_ZIP_LOW);
        float_pair offset = words_to_floats(levels), span = words_to_floats(all.high - all.low);
        for (int i = 0; i < 2; i++)
            offset.half[i] *= level_spacing(span.half[i], top);
        vu16 readings = all.low + floats_to_words(offset);
        /* A marker with readings on both sides of it can be hit by a level. */
        store_depth(&scale, DW_SELECT(readings == scale.hole, readings - 1, readings), holes, x,
                    depth);
    }
}

const dw_depth_kernels DW_KERNEL_TABLE(dw_depth) = {
    find_ranges, find_surfaces, mark_holes,   to_floats,   patch,
    from_floats, to_levels,     raise_levels, from_levels,
};
