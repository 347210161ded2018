/* The inner loops of registration.c. */
#pragma once

#include "common/geometry/lens_kernels.h"

/* Adding this to a float leaves the float in the low bits, counted in 256ths. One range check of
 * the bits then also refuses NaN, and whatever is too large for an integer. */
#define DW_FIXED_POINT_ZERO 49152.0F
#define DW_FIXED_POINT_BITS 8

/* The pixels of a row that share one footprint. */
#define DW_FOOTPRINT_RUN 16
/* In pixels. It bounds the work for a reading, whatever the lenses are. */
#define DW_MAX_FOOTPRINT 32

/* Along one axis, what is added to a reading's offset from the other lens's centre, in pixels, to
 * give the first and the last pixel that it covers. Both include DW_FIXED_POINT_ZERO. */
typedef struct dw_reach {
    float first, last;
} dw_reach;

typedef struct dw_footprint {
    dw_reach across, down;
} dw_footprint;

/* A row of readings, which is read to the end of its last run. Along each of the other camera's
 * axes, one is at (rays[axis][x] + turn[axis]) * values[x] * unit + shift[axis]. */
typedef struct dw_turned_row {
    const uint16_t *values; /* 0, UINT16_MAX and `hole` are holes */
    uint16_t hole;
    float unit;
    const float *rays[3];
    const float *next_rays; /* to fetch meanwhile */
    float turn[3], shift[3];
    const dw_footprint *footprints;
    bool large; /* one of them may cover more than two pixels along an axis */
} dw_turned_row;

/* The pixels of a row that go through the steps of `scatter` together. */
#define DW_SEGMENT 256U

/* Readings that are stored while the next segment is projected. */
typedef struct dw_pending {
    _Alignas(64) int32_t places[DW_SEGMENT];
    uint32_t negated[DW_SEGMENT];
    size_t count;
} dw_pending;

/* A depth image in the making. Each reading is stored once, negated so that the greatest is the
 * nearest, at the top left of its footprint in the layer for the footprint's size: 1x1, 2x1, 1x2 or
 * 2x2. The four layers of a row lie together. All that is read is 0 between images. */
typedef struct dw_layers {
    uint16_t *values; /* of row 0. There is also a row -1, and each has a column -1 */
    int32_t width, height;
    int32_t stride; /* of one layer's row */
    dw_pending *pending;
} dw_layers;

#define DW_LAYER_COUNT 4
/* The stride is a multiple of this, so a row starts a cache line and is made of whole vectors. */
#define DW_LAYER_UNIT 32

typedef struct dw_registration_kernels {
    /* Adds the row to the layers, as the other camera sees it. */
    void (*scatter)(const dw_turned_row *row, const dw_optics *optics, const dw_layers *layers);

    /* Writes the nearest of what covers each pixel, or 0, and empties the layers. */
    void (*flatten)(const dw_layers *layers, uint16_t *image);
} dw_registration_kernels;

DW_DECLARE_KERNELS(dw_registration);
