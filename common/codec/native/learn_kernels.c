#include "common/codec/native/lanes.h"
#include "common/codec/native/learn.h"

enum { AT_ONCE = 4 };

/* Compilers turn the loop over samples into each level's multiply-and-add. */
#if defined(__clang__)
__attribute__((no_sanitize("coverage"))) /* or fuzzers spend most of their time here */
#endif
static void
correlate(const dw_samples *samples, unsigned rows, size_t count, dw_moments *moments) {
    count = count / DW_RANS_STATES * DW_RANS_STATES;
    for (unsigned a = 0; a < rows; a++)
        for (unsigned b = a; b < rows; b += AT_ONCE) {
            const int16_t *others[AT_ONCE];
            int32_t sums[AT_ONCE] = {0};
            EACH (k, AT_ONCE)
                others[k] = samples->rows[DW_MIN(b + k, rows - 1)];
            for (size_t i = 0; i < count; i++)
                EACH (k, AT_ONCE)
                    sums[k] += samples->rows[a][i] * others[k][i];
            for (unsigned k = 0; k < AT_ONCE && b + k < rows; k++)
                moments->sums[a][b + k] += sums[k];
        }
}

const dw_learn_kernels DW_KERNEL_TABLE(dw_learn) = {DW_IF_ENCODING(correlate)};
