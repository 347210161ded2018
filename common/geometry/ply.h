/* A cloud of points as a binary PLY file in memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

size_t dw_ply_bound(size_t count);

typedef struct dw_ply_file {
    const uint8_t *bytes;
    size_t size;
} dw_ply_file;

/* `points` are as dw_geometry_points gives them, and holes are left out. `rgb` has three bytes for
 * each, or is NULL. The file lies somewhere in `room`, which holds dw_ply_bound(count) bytes. */
dw_ply_file dw_ply_write(const float *points, const uint8_t *rgb, size_t count, bool in_world,
                         uint8_t *room);
