#include "common/codec/native/lanes.h"
#include "common/codec/native/learn.h"

/* Rows are taken so many by so many, to load each sample less often. */
enum { TALL = 3, WIDE = 3 };

DW_INLINE void correlate_tile(const dw_samples *samples, unsigned rows, size_t count, unsigned top,
                              unsigned left, dw_moments *moments) {
    const int16_t *down[TALL], *across[WIDE];
    int32_t sums[TALL][WIDE] = {0};
    EACH (a, TALL)
        down[a] = samples->rows[DW_MIN(top + a, rows - 1)];
    EACH (b, WIDE)
        across[b] = samples->rows[DW_MIN(left + b, rows - 1)];
    /* Compilers turn this into each level's multiply-and-add. */
    for (size_t i = 0; i < count; i++)
        EACH (a, TALL)
            EACH (b, WIDE)
                sums[a][b] += down[a][i] * across[b][i];
    EACH (a, TALL)
        EACH (b, WIDE)
            if (top + a <= left + b && left + b < rows)
                moments->sums[top + a][left + b] += sums[a][b];
}

#if defined(__clang__)
__attribute__((no_sanitize("coverage"))) /* or fuzzers spend most of their time here */
#endif
static void
correlate(const dw_samples *samples, unsigned rows, size_t count, dw_moments *moments) {
    count = count / DW_RANS_STATES * DW_RANS_STATES;
    for (unsigned top = 0; top < rows; top += TALL)
        for (unsigned left = top; left < rows; left += WIDE)
            correlate_tile(samples, rows, count, top, left, moments);
}

static void unpack(dw_samples *samples, unsigned rows, size_t first, size_t count) {
    for (size_t i = 0; i < count; i += LANES) {
        vu8 fields[DW_SAMPLE_BYTES];
        EACH (tile, DW_SAMPLE_BYTES / DW_PIECE)
            load_columns(samples->waiting[first + i] + tile * DW_PIECE, DW_SAMPLE_BYTES,
                         fields + tile * DW_PIECE);
        const vu8 factors = fields[DW_SAMPLE_BYTES - 1];
        for (unsigned row = 0; row < rows; row++)
            EACH (half, 2) {
                vi16 words = (vi16)((vu16)fields[row] << (half ? 0 : 8)) >> 8;
                vi16_store(samples->rows[row] + i + half * LANES / 2,
                           words * (vi16)widen(factors, half));
            }
    }
}

const dw_learn_kernels DW_KERNEL_TABLE(dw_learn) = {DW_IF_ENCODING(correlate),
                                                    DW_IF_ENCODING(unpack)};
