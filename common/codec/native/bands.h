/* The bands of an image, with all the memory that coding them takes. */
#pragma once

#include "common/base/buffer.h"
#include "common/codec/native/band.h"

typedef struct dw_bands {
    dw_band *bands;
    dw_band_scratch *scratch; /* one for each thread */
    unsigned count, threads;
    struct dw_allocation *allocations;
    bool out_of_memory;
} dw_bands;

/* Where this is odd and not 1, a stream may have one more, so that threads share it evenly. */
static inline unsigned dw_fewest_bands(const dw_format *format) {
    return DW_DIVIDE_UP(format->height, DW_BAND_ROWS);
}

static inline unsigned dw_most_bands(const dw_format *format) {
    const unsigned fewest = dw_fewest_bands(format);
    return fewest > 1 ? DW_ROUND_UP(fewest, 2) : 1;
}

/* The encoder's choice. A fourth band would leave many lanes idle in a lower image. */
static inline unsigned dw_band_count(const dw_format *format) {
    return format->height > 640 ? dw_most_bands(format) : dw_fewest_bands(format);
}

/* A band with its place in the image, and no memory. */
dw_band dw_band_outline(const dw_format *format, unsigned count, unsigned index);

/* False when out of memory. Call dw_bands_destroy either way. */
bool dw_bands_init(dw_bands *bands, const dw_format *format, unsigned count, bool encoding,
                   unsigned threads);
void dw_bands_destroy(dw_bands *bands);
