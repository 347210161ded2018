/* A skewed plane is one plane of a band, laid out so that a vector of pixels has all its neighbours
 * in earlier vectors.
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
    DW_SKEWED_LANES = 256,
    DW_SKEWED_BORDER = 2, /* lanes before the first row */
    DW_SKEWED_ROWS = DW_SKEWED_LANES - DW_SKEWED_BORDER - 2,
    DW_SKEWED_MARGIN = 16, /* columns before the first and after the last */
    DW_SKEWED_REACH = 8,   /* a neighbour is at most this many columns back, and DW_SKEW on */
};

typedef struct dw_skewed_shape {
    uint32_t columns, rows;
    unsigned bytes; /* in a sample */
} dw_skewed_shape;

static inline ptrdiff_t dw_skewed_pitch(unsigned bytes) {
    return (ptrdiff_t)bytes * DW_SKEWED_LANES;
}

static inline ptrdiff_t dw_skewed_offset(unsigned bytes, int dx, int dy) {
    return (dx + DW_SKEW * dy) * dw_skewed_pitch(bytes) + dy;
}

/* The lanes that are coded: whole groups, and two at least, so that a decoder can start on one
 * before it has finished the last. Those that hold no row are idle. */
static inline unsigned dw_skewed_lanes(dw_skewed_shape shape) {
    return DW_MAX(DW_ROUND_UP(DW_SKEWED_BORDER + shape.rows, DW_GROUP), 2 * DW_GROUP);
}

/* Margins included. A pointer to a skewed plane is to its column 0. */
static inline size_t dw_skewed_size(dw_skewed_shape shape) {
    return (shape.columns + 2 * DW_SKEWED_MARGIN) * dw_skewed_pitch(shape.bytes);
}

/* Rows pass through a staging buffer of DW_GROUP rows, this far apart, on their way to or from a
 * skewed plane. */
static inline size_t dw_staging_pitch(dw_skewed_shape shape) {
    return DW_ROUND_UP((size_t)shape.columns * shape.bytes, 64) | 64;
}

typedef struct dw_skewed_kernels {
    /* Fills the skewed plane from packed rows. With a palette, a sample becomes its level; and
     * with `gaps`, each row's flag there tells whether that gave a 0. */
    void (*load)(dw_skewed_shape shape, const uint8_t *rows, const dw_palette *palette, bool *gaps,
                 uint8_t *staging, uint8_t *skewed);
    /* The reverse. With a palette, a sample becomes the value of that level. */
    void (*store)(dw_skewed_shape shape, const uint8_t *skewed, const dw_palette *palette,
                  uint8_t *staging, uint8_t *rows);
    /* Moves levels up, to make room for additions to the palette. */
    void (*renumber)(dw_skewed_shape shape, const uint16_t *additions, unsigned count,
                     uint8_t *skewed);
} dw_skewed_kernels;

DW_DECLARE_KERNELS(dw_skewed);

static inline void dw_skewed_set_level(dw_skewed_shape shape, uint8_t *skewed, uint32_t x,
                                       uint32_t y, uint16_t level) {
    skewed += (x + DW_SKEW * y) % shape.columns * dw_skewed_pitch(2) + DW_SKEWED_BORDER + y;
    skewed[0] = level;
    skewed[DW_SKEWED_LANES] = level >> 8;
}

void dw_skewed_clear(dw_skewed_shape shape, uint8_t *skewed);

/* Fills in the border and margins of `past`, and copies those that `skewed` needs: what lies
 * outside the new picture is guessed to be as in the old one. */
void dw_skewed_surround(dw_skewed_shape shape, uint8_t *past, uint8_t *skewed);

/* The same border for a skewed plane that is complete, as an encoder's is. */
void dw_skewed_copy_border(dw_skewed_shape shape, const uint8_t *past, uint8_t *skewed);
