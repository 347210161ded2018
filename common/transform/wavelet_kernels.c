#include "common/transform/wavelet_kernels.h"

#include "common/transform/lanes.h"

#define LANES DW_LANES(float)

static void unzip(const float *row, float *even, float *odd, size_t pairs) {
    for (size_t i = 0; i < pairs; i += LANES) {
        float_pair run = float_pair_load(row + 2 * i);
        vf32_store(even + i, DW_SHUFFLE(32, run.half[0], run.half[1], DW_EVEN_LANES));
        vf32_store(odd + i, DW_SHUFFLE(32, run.half[0], run.half[1], DW_ODD_LANES));
    }
}

static void zip(const float *even, const float *odd, float *row, size_t pairs) {
    for (size_t i = 0; i < pairs; i += LANES) {
        vf32 a = vf32_load(even + i), b = vf32_load(odd + i);
        vf32_store(row + 2 * i, DW_SHUFFLE(32, a, b, DW_ZIP_LOW));
        vf32_store(row + 2 * i + LANES, DW_SHUFFLE(32, a, b, DW_ZIP_HIGH));
    }
}

static void lift(float *target, const float *a, const float *b, size_t count, float weight) {
    _Pragma("GCC unroll 2") for (size_t i = 0; i < count; i += LANES)
        vf32_store(target + i,
                   vf32_load(target + i) + (vf32_load(a + i) + vf32_load(b + i)) * weight);
}

static void lift_rounded(float *target, const float *a, const float *b, size_t count, float weight,
                         float bias) {
    for (size_t i = 0; i < count; i += LANES) {
        vf32 change = float_round((vf32_load(a + i) + vf32_load(b + i)) * weight + bias);
        vf32_store(target + i, vf32_load(target + i) + change);
    }
}

static void scale(const float *from, float *to, size_t count, float factor) {
    for (size_t i = 0; i < count; i += LANES)
        store_within(to + i, (vu8)(vf32_load(from + i) * factor), (count - i) * sizeof *to);
}

static void weighted_sum(const float *const *rows, const float *weights, unsigned row_count,
                         float *to, size_t count) {
    for (size_t i = 0; i < count; i += LANES) {
        vf32 sum = {0};
        for (unsigned row = 0; row < row_count; row++)
            sum += vf32_load(rows[row] + i) * weights[row];
        store_within(to + i, (vu8)sum, (count - i) * sizeof *to);
    }
}

const dw_wavelet_kernels DW_KERNEL_TABLE(dw_wavelet) = {unzip,        zip,   lift,
                                                        lift_rounded, scale, weighted_sum};
