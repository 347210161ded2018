/* None of these touches a byte outside its images. Tables need DW_BUFFER_SLACK. */
#pragma once

#include "common/simd/cpu.h"

/* Where a depth pixel lands in the colour view: its row, above a column in DW_KINECT_SUBPIXELS. */
#define DW_PLACE_COLUMN_BITS 20
#define DW_PLACE_COLUMN_MASK ((1 << DW_PLACE_COLUMN_BITS) - 1)

/* What a depth value does there: a signed shift of that column, above the value to write. */
#define DW_READING_VALUE_BITS 16

/* In metric depth both this and 0 are holes, whichever the format names. */
#define DW_FAR_HOLE UINT16_MAX

typedef struct dw_geometry_kernels {
    void (*look_up)(const uint16_t *depth, size_t count, const uint16_t *table, uint16_t *values);

    /* Multiplies metric depth by `ratio`, to the nearest unit but at least 1. Holes, and readings
     * that become too great, give 0. It may work in place. */
    void (*rescale)(const uint16_t *depth, size_t count, uint16_t hole, float ratio,
                    uint16_t *values);

    /* Moves each pixel of a Kinect's image to its place. Where several meet, the nearest stays. */
    void (*warp)(const uint16_t *depth, const uint32_t *readings, const uint32_t *places,
                 uint16_t *warped);
} dw_geometry_kernels;

DW_DECLARE_KERNELS(dw_geometry);
