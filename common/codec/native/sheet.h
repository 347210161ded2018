/* A sheet is one plane of a band, laid out so that a vector of pixels has all its neighbours in
 * earlier vectors.
 *
 * Each row of the band is a lane, and runs DW_SKEW pixels behind the row above, wrapping round at
 * its end. A column holds one pixel of every lane: their low bytes, then, for depth, their high
 * bytes. So the pixel (dx, dy) from any other is a fixed number of bytes away. */
#pragma once

#include "common/codec/native/palette.h"
#include "common/codec/native/rans.h"
#include "common/simd/cpu.h"

enum {
    DW_SKEW = 3,
    DW_SHEET_LANES = 256,
    DW_SHEET_BORDER = 2, /* lanes before the first row */
    DW_SHEET_ROWS = DW_SHEET_LANES - DW_SHEET_BORDER - 2,
    DW_SHEET_MARGIN = 16, /* columns before the first and after the last */
    DW_SHEET_REACH = 8,   /* a neighbour is at most this many columns back, and DW_SKEW on */
};

typedef struct dw_sheet_shape {
    uint32_t columns, rows;
    unsigned bytes; /* in a sample */
} dw_sheet_shape;

static inline ptrdiff_t dw_sheet_pitch(unsigned bytes) {
    return (ptrdiff_t)bytes * DW_SHEET_LANES;
}

static inline ptrdiff_t dw_sheet_offset(unsigned bytes, int dx, int dy) {
    return (dx + DW_SKEW * dy) * dw_sheet_pitch(bytes) + dy;
}

/* The lanes that are coded: whole groups, and two at least, so that a decoder can start on one
 * before it has finished the last. Those that hold no row are idle. */
static inline unsigned dw_sheet_lanes(dw_sheet_shape shape) {
    return DW_MAX(DW_ROUND_UP(DW_SHEET_BORDER + shape.rows, DW_GROUP), 2 * DW_GROUP);
}

/* Margins included. A pointer to a sheet is to its column 0. */
static inline size_t dw_sheet_size(dw_sheet_shape shape) {
    return (shape.columns + 2 * DW_SHEET_MARGIN) * dw_sheet_pitch(shape.bytes);
}

/* Rows pass through a stage of DW_GROUP rows, this far apart, on their way to or from a sheet. */
static inline size_t dw_stage_pitch(dw_sheet_shape shape) {
    return DW_ROUND_UP((size_t)shape.columns * shape.bytes, 64) | 64;
}

typedef struct dw_sheet_kernels {
    /* Fills the sheet from packed rows. With `levels`, a sample becomes levels[sample]; and with
     * `gaps`, each row's flag there tells whether that gave a 0. */
    void (*load)(dw_sheet_shape shape, const uint8_t *rows, const uint16_t *levels, bool *gaps,
                 uint8_t *stage, uint8_t *sheet);
    /* The reverse. With a palette, a sample becomes the value of level `sample % DW_LEVELS`. */
    void (*store)(dw_sheet_shape shape, const uint8_t *sheet, const dw_palette *palette,
                  uint8_t *stage, uint8_t *rows);
    /* Moves levels up, to make room for additions to the palette. */
    void (*renumber)(dw_sheet_shape shape, const uint16_t *additions, unsigned count,
                     uint8_t *sheet);
} dw_sheet_kernels;

DW_DECLARE_KERNELS(dw_sheet);

static inline void dw_sheet_set_level(dw_sheet_shape shape, uint8_t *sheet, uint32_t x, uint32_t y,
                                      uint16_t level) {
    sheet += (x + DW_SKEW * y) % shape.columns * dw_sheet_pitch(2) + DW_SHEET_BORDER + y;
    sheet[0] = level;
    sheet[DW_SHEET_LANES] = level >> 8;
}

void dw_sheet_clear(dw_sheet_shape shape, uint8_t *sheet);

/* Fills in the border and margins of `past`, and copies those that `sheet` needs: what lies outside
 * the new picture is guessed to be as in the old one. */
void dw_sheet_surround(dw_sheet_shape shape, uint8_t *past, uint8_t *sheet);

/* The same border for a sheet that is complete, as an encoder's is. */
void dw_sheet_copy_border(dw_sheet_shape shape, const uint8_t *past, uint8_t *sheet);
