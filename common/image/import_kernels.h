/* Rows of a program's own images, at any alignment, into the library's. */
#pragma once

#include "common/simd/cpu.h"

/* 65535 is a hole in any metric depth. */
#define DW_MAX_IMPORTED_UNITS 65534

typedef struct dw_import_kernels {
    /* Floats in metres to whole units, of which a reading has at least 1. NaN, infinity, 0 and less
     * become `hole`. False if a distance is more than DW_MAX_IMPORTED_UNITS. */
    bool (*round_metres)(const uint8_t *metres, size_t width, float units_per_metre, uint16_t hole,
                         uint16_t *out);
    /* Pixels of three or four bytes to RGB: their first three, or those in reverse. */
    void (*pack_rgb)(const uint8_t *pixels, size_t width, size_t pixel_size, bool reversed,
                     uint8_t *out);
    /* The same from three planes. */
    void (*merge_rgb)(const uint8_t *red, ptrdiff_t plane_stride, size_t width, uint8_t *out);
} dw_import_kernels;

DW_DECLARE_KERNELS(dw_import);
