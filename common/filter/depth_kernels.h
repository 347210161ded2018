/* What the transform and dither stages do to rows of depth. Rows that are carried or shown are
 * written exactly; the others may overrun by 64 samples. */
#pragma once

#include "common/filter/bound.h"
#include "common/filter/color_kernels.h"

/* The dither has a range for each tile of this side. */
#define DW_RANGE_TILE 4

/* How a format's values relate to the sensor's steps. */
typedef struct dw_depth_scale {
    uint32_t width;
    uint16_t hole;
    bool metric;
    float knee;      /* metric: the value beyond which a step is more than one unit */
    float growth;    /* a step is this many units, times the square of the value; at least one */
    float tolerance; /* the steps that a reading may move */
} dw_depth_scale;

static inline dw_depth_scale dw_depth_scale_for(const dw_format *format, unsigned tolerance) {
    dw_depth_scale scale = {format->width, format->hole, .tolerance = tolerance};
    if (format->pixel != DW_PIXEL_METRIC)
        return scale;
    /* The knee is part of the format, so it is found in integers. Its cap keeps coefficients within
     * their words. */
    uint64_t knee = 2047;
    while (29 * knee * knee > 10000 * (uint64_t)format->units_per_metre)
        knee--;
    scale.metric = true;
    scale.knee = knee;
    scale.growth = (float)DW_KINECT_STEP / DW_MAX(format->units_per_metre, 1);
    return scale;
}

/* The range of some readings in each tile of a row of tiles, repeated for each of its columns. */
typedef struct dw_tile_row {
    uint16_t *low, *high;
} dw_tile_row;

typedef struct dw_depth_kernels {
    /* Both take up to a tile's rows, and leave the range of a tile with no readings as it is.
     * The first gives two readings for `top` + 1 levels to span; the second the range of the
     * surface with the most readings. */
    void (*find_ranges)(const dw_depth_scale *scale, const uint16_t *rows, unsigned row_count,
                        unsigned top, dw_tile_row tiles);
    void (*find_surfaces)(const dw_depth_scale *scale, const uint16_t *rows, unsigned row_count,
                          dw_tile_row tiles);

    /* Metric depth has two markers, 0 and 65535. Without `either` only the stream's own gets a bit,
     * and `patch` keeps the other as it is. */
    void (*mark_holes)(const dw_depth_scale *scale, const uint16_t *depth, bool either,
                       uint8_t *holes);

    /* Floats that count the sensor's steps, with the middle of the tile's range in place of holes
     * and of readings outside it. */
    void (*to_floats)(const dw_depth_scale *scale, const uint16_t *depth, dw_tile_row tiles,
                      float *row);
    /* Patches each reading that `row` misses by more than the tolerance. A patch is the reading XOR
     * the hole marker, so 0 is none. Those in `previous`, which may be NULL, stay if they can. */
    void (*patch)(const dw_depth_scale *scale, const uint16_t *depth, const float *row,
                  const uint16_t *previous, uint16_t *patches);
    void (*from_floats)(const dw_depth_scale *scale, const float *row, const uint16_t *patches,
                        const uint8_t *holes, uint16_t *depth);

    /* Places each reading among `top` + 1 levels that span its tile's range: the level below it,
     * and the way to the next in 255ths. */
    void (*to_levels)(const dw_depth_scale *scale, const uint16_t *depth, dw_tile_row tiles,
                      unsigned top, uint16_t *levels, uint8_t *fractions);
    /* Adds a byte to each level, and splits the sum into its low and high bytes. */
    void (*raise_levels)(const uint16_t *levels, const uint8_t *raises, size_t count, uint8_t *low,
                         uint8_t *high);
    void (*from_levels)(const dw_depth_scale *scale, const uint8_t *low, const uint8_t *high,
                        dw_tile_row tiles, unsigned top, const uint8_t *holes, uint16_t *depth);
} dw_depth_kernels;

DW_DECLARE_KERNELS(dw_depth);
