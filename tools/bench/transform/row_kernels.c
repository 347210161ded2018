#include "tools/bench/transform/row_kernels.h"

#include "common/transform/lanes.h"

#define LANES DW_LANES(float)

static void unzip(const float *row, size_t pairs, float *even, float *odd) {
    for (size_t i = 0; i < pairs; i += LANES) {
        float_pair next = float_pair_unzip(float_pair_load(row + 2 * i));
        vf32_store(even + i, next.half[0]);
        vf32_store(odd + i, next.half[1]);
    }
}

static void zip(const float *even, const float *odd, size_t pairs, float *row) {
    for (size_t i = 0; i < pairs; i += LANES)
        float_pair_store(row + 2 * i, float_pair_zip(vf32_load(even + i), vf32_load(odd + i)));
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

const dw_row_kernels DW_KERNEL_TABLE(dw_row) = {unzip, zip, scale, weighted_sum};
