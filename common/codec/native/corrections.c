#include "common/codec/native/corrections.h"

dw_corrections dw_corrections_start(dw_band_job job) {
    return (dw_corrections){job.scratch->numbers, 0, dw_band_list_limit(job.band),
                            dw_band_offset(job.band)};
}

/* A longer skip than a number can hold takes corrections that add nothing. */
static bool add(dw_corrections *corrections, size_t place, int8_t change) {
    while (corrections->done <= place) {
        if (corrections->count + 2 > corrections->limit)
            return false;
        size_t skip = DW_MIN(place - corrections->done, UINT16_MAX);
        corrections->done += skip + 1;
        corrections->list[corrections->count++] = skip;
        corrections->list[corrections->count++] =
            corrections->done > place ? dw_fold_sign(change) : 0;
    }
    return true;
}

bool dw_corrections_add_row(dw_band_job job, const uint8_t *made, const uint8_t *pixels, uint32_t y,
                            dw_corrections *corrections) {
    size_t size = dw_band_row_size(job.band);
    const uint8_t *row = pixels + y * size;
    dw_row_bits wrong;
    size_t left = job.band->kernels.rgb->compare(made, row, size, wrong);
    for (size_t word = 0; left > 0; word++)
        for (uint64_t bits = wrong[word]; bits; bits &= bits - 1, left--) {
            size_t x = 64 * word + __builtin_ctzll(bits);
            if (!add(corrections, y * size + x, (int8_t)(row[x] - made[x])))
                return false;
        }
    return true;
}

bool dw_corrections_apply(dw_band_job job, size_t numbers, uint8_t *pixels) {
    const dw_band *band = job.band;
    const uint16_t *list = job.scratch->numbers;
    for (size_t i = 0, done = 0; i + 1 < numbers; i += 2) {
        done += list[i];
        if (done >= dw_band_size(band))
            return false;
        pixels[dw_band_offset(band) + done++] += dw_unfold_sign(list[i + 1]);
    }
    return numbers % 2 == 0;
}
