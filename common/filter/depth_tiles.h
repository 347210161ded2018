/* A range of readings for each square tile of a depth image. */
#pragma once

#include "common/base/buffer.h"
#include "common/filter/depth_kernels.h"

typedef struct dw_depth_tiles {
    uint32_t side, across, down;
    size_t stride;
    uint16_t *ranges; /* free it with dw_scratch_destroy; NULL when out of memory */
} dw_depth_tiles;

static inline dw_depth_tiles dw_depth_tiles_create(const dw_format *format, uint32_t side) {
    dw_depth_tiles tiles = {side, DW_DIVIDE_UP(format->width, side),
                            DW_DIVIDE_UP(format->height, side), DW_ROUND_UP(format->width, 32)};
    tiles.ranges = dw_scratch_create(2 * tiles.stride * tiles.down * sizeof *tiles.ranges);
    return tiles;
}

/* The tiles that hold the pixels of row `y`. */
static inline dw_tile_row dw_depth_tiles_at(const dw_depth_tiles *tiles, uint32_t y) {
    uint16_t *low = tiles->ranges + 2 * tiles->stride * (y / tiles->side);
    return (dw_tile_row){low, low + tiles->stride};
}

static inline void dw_tile_set(dw_tile_row row, size_t side, size_t tile, uint16_t low,
                               uint16_t high) {
    for (size_t x = 0; x < side; x++)
        row.low[tile * side + x] = low;
    for (size_t x = 0; x < side; x++)
        row.high[tile * side + x] = high;
}
