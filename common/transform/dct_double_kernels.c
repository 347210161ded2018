#include "common/transform/dct.h"
#include "common/transform/lanes.h"

typedef double real;
typedef vf64 reals;
#define SHUFFLE_REALS(a, b, from) DW_SHUFFLE(64, a, b, from)
#include "common/transform/dct_butterflies.h"

static void forward(const double *from, size_t from_stride, double *to, size_t to_stride,
                    size_t width) {
    _Alignas(DW_VECTOR_BYTES) double tile[8 * TILE];
    for (size_t x = 0; x < width; x += TILE) {
        tile_forward_columns(from + x, from_stride, tile);
        for (size_t u = 0; u < 8; u++) {
            eight row = eight_unzip(eight_load(tile + u * TILE, LANES));
            eight_store(to + u * to_stride + x, LANES, eight_zip(eight_forward(row)));
        }
    }
}

static void inverse(const double *from, size_t from_stride, double *to, size_t to_stride,
                    size_t width) {
    _Alignas(DW_VECTOR_BYTES) double tile[8 * TILE];
    for (size_t x = 0; x < width; x += TILE) {
        for (size_t u = 0; u < 8; u++) {
            eight row = eight_unzip(eight_load(from + u * from_stride + x, LANES));
            eight_store(tile + u * TILE, LANES, eight_zip(eight_inverse(row)));
        }
        tile_inverse_columns(tile, to + x, to_stride);
    }
}

const dw_dct_double_kernels DW_KERNEL_TABLE(dw_dct_double) = {forward, inverse};
