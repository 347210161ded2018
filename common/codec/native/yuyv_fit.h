/* RGB that a library made from YUYV is coded as that YUYV, the library's conversion, and
 * corrections for the pairs that it cannot give. The YUYV is in the job's scratch planes. */
#pragma once

#include "common/codec/native/band.h"

/* The rows that need corrections. */
typedef struct dw_yuyv_misses {
    bool rows[DW_BAND_ROWS];
} dw_yuyv_misses;

/* Sets the band's conversion and finds the YUYV. False, and quickly, if no conversion is near
 * enough to pay. */
bool dw_yuyv_fit(dw_band_job job, const uint8_t *pixels, dw_yuyv_misses *misses);

/* Fills the job's list, and returns its length. */
size_t dw_yuyv_list_corrections(dw_band_job job, const uint8_t *pixels,
                                const dw_yuyv_misses *misses);

/* A conversion as the four bits of a band's variant. Check the rule of one that was read. */
static inline unsigned dw_conversion_variant(dw_yuv_conversion conversion) {
    return conversion.rule | conversion.swapped << 3;
}

static inline dw_yuv_conversion dw_conversion_of(unsigned variant) {
    return (dw_yuv_conversion){variant & 7, variant >> 3};
}
