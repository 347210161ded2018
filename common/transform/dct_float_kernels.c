#include "common/transform/dct.h"
#include "common/transform/lanes.h"

typedef float real;
typedef vf32 reals;
#include "common/transform/dct_butterflies.h"

/* Turns a run of samples into vectors that each hold one column of as many blocks as there are
 * lanes, so that the transform along a row needs no work across lanes either. */
DW_INLINE eight eight_unzip(eight run) {
    DW_UNROLLED
    for (int round = 0; round < 3; round++) {
        eight before = run;
        DW_UNROLLED
        for (int i = 0; i < 4; i++) {
            run.at[i] = DW_SHUFFLE(32, before.at[2 * i], before.at[2 * i + 1], DW_EVEN_LANES);
            run.at[i + 4] = DW_SHUFFLE(32, before.at[2 * i], before.at[2 * i + 1], DW_ODD_LANES);
        }
    }
    return run;
}

DW_INLINE eight eight_zip(eight columns) {
    DW_UNROLLED
    for (int round = 0; round < 3; round++) {
        eight before = columns;
        DW_UNROLLED
        for (int i = 0; i < 4; i++) {
            columns.at[2 * i] = DW_SHUFFLE(32, before.at[i], before.at[i + 4], DW_ZIP_LOW);
            columns.at[2 * i + 1] = DW_SHUFFLE(32, before.at[i], before.at[i + 4], DW_ZIP_HIGH);
        }
    }
    return columns;
}

static void forward(const float *rows, size_t stride, float *bands, size_t band_stride,
                    size_t width) {
    _Alignas(DW_VECTOR_BYTES) float tile[8 * TILE];
    for (size_t x = 0; x < width; x += TILE) {
        transform_columns(rows + x, stride, tile, TILE, false);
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
        transform_columns(tile, TILE, rows + x, stride, true);
    }
}

const dw_dct_float_kernels DW_KERNEL_TABLE(dw_dct_float) = {forward, inverse};
