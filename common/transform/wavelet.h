/* Multi-level 2D wavelet transforms by lifting, in one pass over the rows for each level.
 *
 * Edges are symmetric: about the last sample for the CDF wavelets, and just past it for Haar.
 * Coefficients are placed as usual: each level splits the top left of the one before into four
 * bands, of which the low-pass ones get the larger half of an odd side. */
#pragma once

#include "common/base/workers.h"
#include "common/transform/rows.h"

#define DW_MAX_WAVELET_LEVELS 8

typedef enum dw_wavelet_family {
    DW_WAVELET_HAAR,
    DW_WAVELET_CDF53, /* as in JPEG 2000: integers give integers, and come back exactly */
    DW_WAVELET_CDF97,
    DW_WAVELET_FAMILY_COUNT
} dw_wavelet_family;

typedef struct dw_wavelet dw_wavelet;

/* NULL when out of memory. `levels` is from 1; `workers` may be NULL, and must outlive it. */
dw_wavelet *dw_wavelet_create(dw_wavelet_family family, unsigned levels, const dw_planes *planes,
                              dw_workers *workers);
void dw_wavelet_destroy(dw_wavelet *wavelet);

/* A side of the approximation that is left after so many levels. */
static inline uint32_t dw_wavelet_side(uint32_t side, unsigned levels) {
    return DW_DIVIDE_UP(side, 1U << levels);
}

/* A level's bands are numbered with 1 for high-pass along the rows, plus 2 for high-pass down the
 * columns. Lifting leaves scaling out: times its gain, a band is that of the filter bank. */
#define DW_WAVELET_BANDS 4
float dw_wavelet_gain(dw_wavelet_family family, unsigned number, unsigned band);

/* One row of one band. */
typedef struct dw_band_row {
    uint32_t plane, x, y, count;
    unsigned level;     /* 1 is the finest */
    bool approximation; /* the low-pass band of the last level */
    float gain;
} dw_band_row;

/* Called on several threads at once. A reader may write up to 31 floats past the row's end. */
typedef void dw_band_reader(void *context, const dw_band_row *band, float *values);
typedef void dw_band_writer(void *context, const dw_band_row *band, const float *values);

void dw_wavelet_analyse(dw_wavelet *wavelet, dw_row_reader *read, void *read_context,
                        dw_band_writer *write, void *write_context);
void dw_wavelet_synthesise(dw_wavelet *wavelet, dw_band_reader *read, void *read_context,
                           dw_row_writer *write, void *write_context);
