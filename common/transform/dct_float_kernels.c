#include "common/transform/dct.h"
#include "common/transform/lanes.h"

typedef float real;
typedef vf32 reals;
#define SHUFFLE_REALS(a, b, from) DW_SHUFFLE(32, a, b, from)
#include "common/transform/dct_butterflies.h"

static void forward(const float *rows, size_t stride, float *bands, size_t band_stride,
                    size_t width) {
    _Alignas(DW_VECTOR_BYTES) float tile[8 * TILE];
    for (size_t x = 0; x < width; x += TILE) {
        tile_forward_columns(rows + x, stride, tile);
        for (size_t u = 0; u < 8; u++)
            eight_store(bands + 8 * u * band_stride + x / 8, band_stride,
                        eight_forward(eight_unzip(eight_load(tile + u * TILE, LANES))));
    }
}

static void inverse(const float *bands, size_t band_stride, float *rows, size_t stride,
                    size_t width) {
    _Alignas(DW_VECTOR_BYTES) float tile[8 * TILE];
    for (size_t x = 0; x < width; x += TILE) {
        for (size_t u = 0; u < 8; u++) {
            eight row = eight_load(bands + 8 * u * band_stride + x / 8, band_stride);
            eight_store(tile + u * TILE, LANES, eight_zip(eight_inverse(row)));
        }
        tile_inverse_columns(tile, rows + x, stride);
    }
}

const dw_dct_float_kernels DW_KERNEL_TABLE(dw_dct_float) = {forward, inverse};
