/* The order in which the gradient model visits a band: 64 rows at once, each DW_SKEW pixels behind
 * the row above. A lane that has finished row y goes on to row y + 64, so every pixel comes after
 * its neighbours on the left and above, and no row starts in its middle.
 *
 * A band is stored in that order, as columns: the low bytes of the 64 lanes, then their high bytes.
 * A lane with no pixel in a column is idle there, and holds the hole's level. */
#pragma once

#include "common/codec/native/skewed.h"

enum {
    DW_COLUMN_BYTES = 2 * DW_GROUP,
    DW_ROW_GAP = 2,       /* idle columns after a row, for the neighbours beyond its ends */
    DW_LEAST_PERIOD = 200 /* the last lane must stay ahead of the first one's next row */
};

typedef struct dw_wavefront {
    uint32_t width, rows;
    uint32_t period;  /* the columns from one of a lane's rows to the next */
    uint32_t columns; /* up to the last pixel */
    uint16_t hole;    /* its level */
} dw_wavefront;

static inline dw_wavefront dw_wavefront_of(uint32_t width, uint32_t rows, uint16_t hole) {
    uint32_t period = DW_MAX(width + DW_ROW_GAP, DW_LEAST_PERIOD), last = rows - 1;
    uint32_t columns = last / DW_GROUP * period + last % DW_GROUP * DW_SKEW + width;
    return (dw_wavefront){width, rows, period, columns, hole};
}

/* The bytes that hold the columns of any band of this width. They are moved DW_GROUP at a time. */
static inline size_t dw_wavefront_size(uint32_t width) {
    return (dw_wavefront_of(width, DW_SKEWED_ROWS, 0).columns + DW_GROUP) * (size_t)DW_COLUMN_BYTES;
}

/* Rows pass through a staging buffer of DW_GROUP lanes, this far apart: a period and a vector. */
static inline size_t dw_wavefront_staging_pitch(uint32_t width) {
    return dw_staging_pitch(
        (dw_skewed_shape){dw_wavefront_of(width, 1, 0).period + DW_GROUP / 2, 1, 2});
}

typedef struct dw_wavefront_kernels {
    /* Fills the columns from packed rows. With a palette, a sample becomes its level; and with
     * `gaps`, a row's flag there is set if that gave a 0. */
    void (*load)(dw_wavefront shape, const uint8_t *rows, const dw_palette *palette, bool *gaps,
                 uint8_t *staging, uint8_t *columns);
    /* The reverse. With a palette, a level becomes its value. */
    void (*store)(dw_wavefront shape, const uint8_t *columns, const dw_palette *palette,
                  uint8_t *staging, uint8_t *rows);
    /* Moves levels up, to make room for a palette's additions. */
    void (*renumber)(dw_wavefront shape, const dw_palette *palette, uint8_t *columns);
} dw_wavefront_kernels;

DW_DECLARE_KERNELS(dw_wavefront);

static inline void dw_wavefront_set_level(dw_wavefront shape, uint8_t *columns, uint32_t x,
                                          uint32_t y, uint16_t level) {
    size_t lane = y % DW_GROUP, column = y / DW_GROUP * shape.period + DW_SKEW * lane + x;
    columns[column * DW_COLUMN_BYTES + lane] = level;
    columns[column * DW_COLUMN_BYTES + DW_GROUP + lane] = level >> 8;
}
