/* RGB that a library made from YUV is coded as that YUV, the library's conversion, and corrections
 * for the pixels that it cannot give. A camera's has chroma for each pair, and a decoded JPEG
 * file's for each pixel. The YUV is in the job's scratch planes. */
#pragma once

#include "common/codec/native/band.h"

typedef struct dw_yuv_found {
    dw_band_layout layout;
    bool missed[DW_BAND_ROWS]; /* the rows that need corrections */
} dw_yuv_found;

/* Sets the band's conversion and finds the YUV. False, and quickly, if no conversion is near enough
 * to pay. */
bool dw_yuv_fit(dw_band_job job, const uint8_t *pixels, dw_yuv_found *found);

/* Once the band has that layout, fills the job's list and returns its length. */
size_t dw_yuv_list_corrections(dw_band_job job, const uint8_t *pixels, const dw_yuv_found *found);

/* The RGB of the band's own row `y`, without corrections. */
void dw_yuv_expand_row(dw_band_job job, uint32_t y, uint8_t *rgb);

/* A conversion as the four bits of a band's variant. Check the rule of one that was read. */
static inline unsigned dw_conversion_variant(dw_yuv_conversion conversion) {
    return conversion.rule | conversion.swapped << 3;
}

static inline dw_yuv_conversion dw_conversion_of(unsigned variant) {
    return (dw_yuv_conversion){variant & 7, variant >> 3};
}
