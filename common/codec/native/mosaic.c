#include "common/codec/native/mosaic.h"

/* `y` is a row of the image. */
static void expand_row(dw_band_job job, dw_rule rule, uint32_t y, uint8_t *rgb) {
    const dw_band *band = job.band;
    uint32_t width = band->format.width, height = band->format.height;
    uint32_t top = band->first_row - (band->first_row > 0);
    const uint8_t *mosaic = job.scratch->planes;
    const uint8_t *rows[] = {mosaic + (size_t)(dw_mirrored_before(y, height) - top) * width,
                             mosaic + (size_t)(y - top) * width,
                             mosaic + (size_t)(dw_mirrored_after(y, height) - top) * width};
    if (rule == DW_RULE_FREENECT) {
        band->kernels.demosaic->expand_row(rows[0], rows[1], rows[2], width, y % 2, rgb);
        return;
    }
    band->kernels.rgb->interpolate(rule, rows, width, y % 2, job.scratch->row);
    band->kernels.rgb->merge(job.scratch->row, width, rgb);
}

static const uint8_t *expanded_row(dw_band_job job, dw_rule rule, uint32_t y) {
    uint8_t *rgb = job.scratch->row + dw_band_row_size(job.band);
    expand_row(job, rule, y, rgb);
    return rgb;
}

enum { TRIAL_ROWS = 4 };

static size_t count_errors(dw_band_job job, dw_rule rule, const uint8_t *pixels) {
    size_t errors = 0, size = dw_band_row_size(job.band);
    for (unsigned i = 0; i < TRIAL_ROWS; i++) {
        uint32_t y = job.band->first_row + (2 * i + 1) * job.band->rows / (2 * TRIAL_ROWS);
        const uint8_t *expanded = expanded_row(job, rule, y);
        for (size_t x = 0; x < size; x++)
            errors += expanded[x] != pixels[y * size + x];
    }
    return errors;
}

/* Three planes are smaller once about half of the pixels need a correction. */
static bool choose_rule(dw_band_job job, const uint8_t *pixels) {
    dw_band *band = job.band;
    size_t fewest = count_errors(job, band->rule, pixels);
    for (dw_rule rule = 0, first = band->rule; rule < DW_RULE_COUNT && fewest > 0; rule++) {
        size_t errors = rule == first ? fewest : count_errors(job, rule, pixels);
        if (errors < fewest) {
            fewest = errors;
            band->rule = rule;
        }
    }
    return fewest <= TRIAL_ROWS * band->format.width / 2;
}

/* The first byte from `x` on that differs, or `size`. */
static size_t next_error(const uint8_t *a, const uint8_t *b, size_t x, size_t size) {
    for (; x < size; x += 8) {
        uint64_t different = dw_load64(a + x) ^ dw_load64(b + x);
        if (different)
            return DW_MIN(x + __builtin_ctzll(different) / 8, size);
    }
    return size;
}

bool dw_mosaic_fit(dw_band_job job, const uint8_t *pixels, size_t *numbers) {
    if (!choose_rule(job, pixels))
        return false;
    const dw_band *band = job.band;
    uint16_t *list = job.scratch->numbers;
    size_t size = dw_band_row_size(band), count = 0, done = dw_band_offset(band);
    for (uint32_t y = band->first_row; y < band->first_row + band->rows; y++) {
        const uint8_t *expanded = expanded_row(job, band->rule, y), *row = pixels + y * size;
        for (size_t x = 0; (x = next_error(expanded, row, x, size)) < size; x++)
            /* A longer skip than a number can hold takes corrections that add nothing. */
            for (size_t place = y * size + x; done <= place; count += 2) {
                if (count + 2 > dw_band_list_limit(band))
                    return false;
                list[count] = DW_MIN(place - done, UINT16_MAX);
                done += list[count] + 1U;
                list[count + 1] = done > place ? dw_fold_sign((int8_t)(row[x] - expanded[x])) : 0;
            }
    }
    *numbers = count;
    return true;
}

bool dw_mosaic_rebuild(dw_band_job job, dw_rule rule, size_t numbers, uint8_t *pixels) {
    const dw_band *band = job.band;
    for (uint32_t y = band->first_row; y < band->first_row + band->rows; y++)
        expand_row(job, rule, y, pixels + y * dw_band_row_size(band));
    const uint16_t *list = job.scratch->numbers;
    for (size_t i = 0, done = 0; i + 1 < numbers; i += 2) {
        done += list[i];
        if (done >= dw_band_size(band))
            return false;
        pixels[dw_band_offset(band) + done++] += dw_unfold_sign(list[i + 1]);
    }
    return numbers % 2 == 0;
}
