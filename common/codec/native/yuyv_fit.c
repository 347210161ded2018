#include "common/codec/native/yuyv_fit.h"

#include "common/codec/native/corrections.h"

/* A conversion is tried on short pieces of rows, spread along the band's diagonal. */
enum { TRIAL_PIECES = 16, PIECE_PIXELS = 64 };

static uint32_t piece_width(const dw_band *band) {
    return DW_MIN(band->format.width, PIECE_PIXELS);
}

/* The pairs that are missed. It stops counting once they are `enough`. */
static size_t count_misses(dw_band_job job, dw_yuv_conversion conversion, const uint8_t *pixels,
                           size_t enough) {
    const dw_band *band = job.band;
    size_t misses = 0, width = piece_width(band), starts = (band->format.width - width) / 2 + 1;
    for (size_t piece = 0; piece < TRIAL_PIECES && misses < enough; piece++) {
        size_t y = band->first_row + (2 * piece + 1) * band->rows / (2 * TRIAL_PIECES);
        size_t x = 2 * (piece * 7 % TRIAL_PIECES * starts / TRIAL_PIECES);
        misses +=
            band->kernels.yuyv->from_rgb(conversion, pixels + 3 * (y * band->format.width + x),
                                         width, NULL, job.scratch->planes);
    }
    return misses;
}

/* A trial is hasty, and misses many pairs that are clamped, so a third of them may be missed. */
static bool choose_conversion(dw_band_job job, const uint8_t *pixels) {
    dw_band *band = job.band;
    const size_t too_many = TRIAL_PIECES * piece_width(band) / 2 / 3;
    const unsigned last = dw_conversion_variant(band->conversion);
    size_t fewest = too_many;
    for (unsigned i = 0; i < DW_VARIANTS && fewest > 0; i++) {
        dw_yuv_conversion conversion = dw_conversion_of(last ^ i);
        if (conversion.rule >= DW_YUV_RULE_COUNT)
            continue;
        size_t misses = count_misses(job, conversion, pixels, fewest);
        if (misses < fewest) {
            fewest = misses;
            band->conversion = conversion;
        }
    }
    return fewest < too_many;
}

bool dw_yuyv_fit(dw_band_job job, const uint8_t *pixels, dw_yuyv_misses *misses) {
    const dw_band *band = job.band;
    const size_t width = band->format.width;
    if (width % 2 || !choose_conversion(job, pixels))
        return false;
    /* With at most one pair in eight missed, the corrections fit in a list. */
    const size_t allowed = width / 2 / 8;
    enum { GRACE_ROWS = 16 };
    size_t missed = 0;
    uint8_t *row = job.scratch->planes;
    pixels += dw_band_offset(band);
    /* The first row is its own neighbour. */
    band->kernels.yuyv->from_rgb(band->conversion, pixels, width, NULL, job.scratch->rows);
    const uint8_t *above = job.scratch->rows;
    for (size_t y = 0; y < band->rows; y++, above = row, row += 2 * width, pixels += 3 * width) {
        size_t count = band->kernels.yuyv->from_rgb(band->conversion, pixels, width, above, row);
        misses->rows[y] = count > 0;
        missed += count;
        if (missed > allowed * DW_MIN(y + GRACE_ROWS, band->rows))
            return false;
    }
    return true;
}

size_t dw_yuyv_list_corrections(dw_band_job job, const uint8_t *pixels,
                                const dw_yuyv_misses *misses) {
    const dw_band *band = job.band;
    const size_t width = band->format.width;
    dw_corrections corrections = dw_corrections_start(job);
    for (size_t y = 0; y < band->rows; y++) {
        if (!misses->rows[y])
            continue;
        band->kernels.yuyv->to_rgb(band->conversion, job.scratch->planes + 2 * width * y, width,
                                   job.scratch->rows);
        dw_corrections_add_row(job, job.scratch->rows, pixels, band->first_row + y, &corrections);
    }
    return corrections.count;
}
