#include "common/transform/dct.h"
#include "common/transform/lanes.h"

typedef float real;
typedef vf32 reals;
#include "common/transform/dct_butterflies.h"

#if defined(DW_ISA_AVX2)
/* Only the first round crosses the middle of a vector, which is slow here. */
DW_INLINE eight eight_transpose(eight rows) {
    eight before = rows;
    DW_UNROLLED
    for (int i = 0; i < 4; i++) {
        rows.at[i] = _mm256_permute2f128_ps(before.at[i], before.at[i + 4], 0x20);
        rows.at[i + 4] = _mm256_permute2f128_ps(before.at[i], before.at[i + 4], 0x31);
    }
    DW_UNROLLED
    for (int round = 0; round < 2; round++) {
        before = rows;
        DW_UNROLLED
        for (int i = 0; i < 4; i++) {
            int from = i + i / 2 * 2;
            rows.at[2 * i] = _mm256_unpacklo_ps(before.at[from], before.at[from + 2]);
            rows.at[2 * i + 1] = _mm256_unpackhi_ps(before.at[from], before.at[from + 2]);
        }
    }
    return rows;
}
#endif

/* Turns a run of samples into vectors that each hold one column of as many blocks as there are
 * lanes, so that the transform along a row needs no work across lanes either. */
DW_INLINE eight eight_unzip(eight run) {
#if defined(DW_ISA_AVX2)
    return eight_transpose(run);
#else
    DW_UNROLLED
    for (int round = 0; round < 3; round++) {
        eight before = run;
        DW_UNROLLED
        for (int i = 0; i < 4; i++) {
            float_pair pair =
                float_pair_unzip((float_pair){{before.at[2 * i], before.at[2 * i + 1]}});
            run.at[i] = pair.half[0];
            run.at[i + 4] = pair.half[1];
        }
    }
    return run;
#endif
}

DW_INLINE eight eight_zip(eight columns) {
#if defined(DW_ISA_AVX2)
    return eight_transpose(columns);
#else
    DW_UNROLLED
    for (int round = 0; round < 3; round++) {
        eight before = columns;
        DW_UNROLLED
        for (int i = 0; i < 4; i++) {
            float_pair pair = float_pair_zip(before.at[i], before.at[i + 4]);
            columns.at[2 * i] = pair.half[0];
            columns.at[2 * i + 1] = pair.half[1];
        }
    }
    return columns;
#endif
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
