/* A sensor that measures disparity yields few distinct depths, whatever unit they are saved in. A
 * palette numbers those seen so far in rising order, which gives back the sensor's own steps. The
 * contour model has a narrow one, and the gradient model a wide one. */
#pragma once

#include "common/codec/native/bytes.h"

enum {
    DW_LEVELS = 2048,
    DW_HOLE_LEVEL = 2047,  /* as in raw disparity, which needs no palette */
    DW_PALETTE_MAX = 1791, /* so that a level's high byte tells whether it is the hole */
    DW_WIDE_LEVELS = 32768,
    DW_WIDE_HOLE_LEVEL = DW_WIDE_LEVELS - 1,
    DW_WIDE_PALETTE_MAX = DW_WIDE_LEVELS - 2,
    /* With more additions than this, loading an image again is quicker than renumbering it. */
    DW_FEW_ADDITIONS = 32,
    /* A wide palette's codes take at most four bits for each value that they pass. */
    DW_PALETTE_MAX_BYTES = 32 + 65536 / 2,
};

typedef struct dw_palette {
    bool wide;
    unsigned count;
    unsigned spacing;       /* of the values, if it is even and small enough for arithmetic; or 0 */
    unsigned added;         /* by the last additions */
    uint16_t values[65536]; /* levels 1 to count are readings; all others but the hole's are 0 */
    uint16_t levels[65536]; /* 0 for a value that is not in the palette */
    uint16_t additions[DW_WIDE_PALETTE_MAX]; /* their levels, rising */
} dw_palette;

/* The palette must be in use already, or all zero. */
void dw_palette_reset(dw_palette *palette, uint16_t hole, bool wide);

/* Adds each value whose byte in `missing` is 1, or none if it is NULL. False, with nothing done, if
 * they are too many. */
bool dw_palette_add(dw_palette *palette, const uint8_t *missing);

/* Sets more flags in `missing`, so that the values stay evenly spaced if they lie on a grid. */
void dw_palette_fill_grid(const dw_palette *palette, uint8_t *missing);

void dw_palette_put_additions(const dw_palette *palette, dw_byte_writer *writer);

/* Writes the whole palette, as additions to an empty one. */
void dw_palette_put(const dw_palette *palette, dw_byte_writer *writer);

void dw_palette_take_additions(dw_palette *palette, dw_byte_reader *reader);
