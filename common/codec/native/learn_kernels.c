#include "common/codec/native/learn.h"

/* Compilers turn the inner loop into each level's multiply-and-add. */
static void correlate(const dw_samples *samples, unsigned rows, size_t count, dw_moments *moments) {
    count = count / DW_RANS_STATES * DW_RANS_STATES;
    for (unsigned a = 0; a < rows; a++)
        for (unsigned b = a; b < rows; b++) {
            int32_t sum = 0;
            for (size_t i = 0; i < count; i++)
                sum += samples->rows[a][i] * samples->rows[b][i];
            moments->sums[a][b] += sum;
        }
}

const dw_learn_kernels DW_KERNEL_TABLE(dw_learn) = {DW_IF_ENCODING(correlate)};
