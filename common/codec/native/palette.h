/* A structured-light sensor yields a few hundred distinct depths, whatever unit they are saved in.
 * A palette numbers those seen so far in rising order, which gives back the sensor's own steps. */
#pragma once

#include "common/codec/native/bytes.h"

enum {
    DW_LEVELS = 2048,
    DW_HOLE_LEVEL = 2047,  /* as in raw disparity, which needs no palette */
    DW_PALETTE_MAX = 1791, /* so that a level's high byte tells whether it is the hole */
    DW_PALETTE_MAX_BYTES = 2 + 3 * DW_PALETTE_MAX,
};

typedef struct dw_palette {
    unsigned count;
    uint16_t values[DW_LEVELS]; /* levels 1 to count are readings, and the others are the hole */
    uint16_t levels[65536];     /* 0 for a value that is not in the palette */
    unsigned added;             /* by the last additions */
    uint16_t additions[DW_PALETTE_MAX]; /* their levels, rising */
} dw_palette;

/* The palette must be in use already, or all zero. */
void dw_palette_reset(dw_palette *palette, uint16_t hole);

/* Adds each value whose byte in `missing` is 1, or none if it is NULL, and writes the additions.
 * False, with nothing done, if they are too many. */
bool dw_palette_put_additions(dw_palette *palette, const uint8_t *missing, dw_byte_writer *writer);

/* Writes the whole palette, as additions to an empty one. */
void dw_palette_put(const dw_palette *palette, dw_byte_writer *writer);

void dw_palette_take_additions(dw_palette *palette, dw_byte_reader *reader);
