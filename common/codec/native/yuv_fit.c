#include "common/codec/native/yuv_fit.h"

#include "common/codec/native/corrections.h"

/* A pixel with chroma of its own is converted as a pair of two like it. */
typedef struct row_buffers {
    uint8_t *doubled_rgb, *pairs[2];
} row_buffers;

static row_buffers buffers_of(dw_band_job job) {
    _Static_assert(3 * DW_ROW_BUFFERS > 6 + 2 * 4, "the scratch memory has room for these");
    size_t width = job.band->format.width;
    uint8_t *rows = job.scratch->rows;
    return (row_buffers){rows + 8 * width, {rows, rows + 4 * width}};
}

/* These four move three bytes as a word of four, and so may touch one byte past a row. */
static void double_pixels(const uint8_t *rgb, size_t count, uint8_t *doubled) {
    for (size_t x = 0; x < count; x++) {
        uint32_t pixel = dw_load32(rgb + 3 * x);
        dw_store32(doubled + 6 * x, pixel);
        dw_store32(doubled + 6 * x + 3, pixel);
    }
}

/* Except here, where that byte could be another thread's. */
static void halve_pixels(const uint8_t *doubled, size_t count, uint8_t *rgb) {
    for (size_t x = 0; x + 1 < count; x++)
        dw_store32(rgb + 3 * x, dw_load32(doubled + 6 * x));
    __builtin_memcpy(rgb + 3 * (count - 1), doubled + 6 * (count - 1), 3);
}

static void pairs_to_pixels(const uint8_t *yuyv, size_t count, uint8_t *yuv) {
    for (size_t x = 0; x < count; x++) {
        uint32_t pair = dw_load32(yuyv + 4 * x);
        dw_store32(yuv + 3 * x, (pair & 0xffff) | (pair >> 8 & 0xff0000));
    }
}

static void pixels_to_pairs(const uint8_t *yuv, size_t count, uint8_t *yuyv) {
    for (size_t x = 0; x < count; x++) {
        uint32_t pixel = dw_load32(yuv + 3 * x);
        dw_store32(yuyv + 4 * x, (pixel & 0xffff) | (pixel << 8 & 0xff000000));
    }
}

static size_t pairs_in(dw_band_layout layout, size_t pixels) {
    return layout == DW_LAYOUT_YUV ? pixels : pixels / 2;
}

/* Makes YUYV in either layout, and returns the pairs that are missed. */
static size_t find_pairs(dw_band_job job, dw_band_layout layout, dw_yuv_conversion conversion,
                         const uint8_t *rgb, size_t count, const uint8_t *above, uint8_t *yuyv) {
    const dw_band_kernels *kernels = &job.band->kernels;
    if (layout == DW_LAYOUT_YUV) {
        double_pixels(rgb, count, buffers_of(job).doubled_rgb);
        rgb = buffers_of(job).doubled_rgb;
    }
    return kernels->yuyv->from_rgb(conversion, rgb, 2 * pairs_in(layout, count), above, yuyv);
}

/* ---- Choosing ---- */

/* A conversion is tried on short pieces of rows, spread over the band. */
enum { TRIAL_PIECES = 16, PIECE_PIXELS = 64 };

typedef struct trial {
    const uint8_t *pixels;
    size_t width;  /* of a piece */
    size_t fewest; /* misses, or more than are allowed */
    dw_band_layout layout;
    dw_yuv_conversion conversion;
} trial;

/* Chroma for each pixel costs more bits, so it must be clearly better. */
static void try_conversion(dw_band_job job, dw_band_layout layout, dw_yuv_conversion conversion,
                           trial *best) {
    const dw_band *band = job.band;
    const size_t starts = (band->format.width - best->width) / 2 + 1;
    size_t misses = layout == DW_LAYOUT_YUV ? best->width / 4 : 0;
    for (size_t piece = 0; piece < TRIAL_PIECES && misses < best->fewest; piece++) {
        size_t y = band->first_row + (2 * piece + 1) * band->rows / (2 * (size_t)TRIAL_PIECES);
        size_t x = 2 * (piece * 7 % TRIAL_PIECES * starts / TRIAL_PIECES);
        misses +=
            find_pairs(job, layout, conversion, best->pixels + 3 * (y * band->format.width + x),
                       best->width, NULL, buffers_of(job).pairs[0]);
    }
    if (misses < best->fewest)
        *best = (trial){best->pixels, best->width, misses, layout, conversion};
}

/* A trial is hasty, and misses many pairs that are clamped, so a third of them may be missed. It
 * starts with the last choice, which makes the others give up early. DW_LAYOUT_STORED if none. */
static dw_band_layout choose_conversion(dw_band_job job, const uint8_t *pixels) {
    dw_band *band = job.band;
    trial best = {pixels, DW_MIN(band->format.width, PIECE_PIXELS)};
    best.fewest = TRIAL_PIECES * best.width / 2 / 3;
    if (band->layout == DW_LAYOUT_YUV)
        try_conversion(job, DW_LAYOUT_YUV, band->conversion, &best);
    for (unsigned i = 0; i < DW_VARIANTS && band->format.width % 2 == 0; i++) {
        dw_yuv_conversion conversion =
            dw_conversion_of(dw_conversion_variant(band->conversion) ^ i);
        if (conversion.rule < DW_YUV_RULE_COUNT)
            try_conversion(job, DW_LAYOUT_YUYV, conversion, &best);
    }
    for (unsigned i = 0; i < 2; i++)
        try_conversion(job, DW_LAYOUT_YUV,
                       (dw_yuv_conversion){DW_YUV_LIBJPEG, band->conversion.swapped != i}, &best);
    if (best.layout != DW_LAYOUT_STORED)
        band->conversion = best.conversion;
    return best.layout;
}

/* ---- Rows ---- */

bool dw_yuv_fit(dw_band_job job, const uint8_t *pixels, dw_yuv_found *found) {
    const dw_band *band = job.band;
    const dw_band_layout layout = found->layout = choose_conversion(job, pixels);
    if (layout == DW_LAYOUT_STORED)
        return false;
    /* With at most one miss in 16 pixels, the corrections fit in a list. */
    enum { PIXELS_PER_MISS = 16, GRACE_ROWS = 16 };
    const size_t width = band->format.width;
    const row_buffers buffers = buffers_of(job);
    const uint8_t *rgb = pixels + dw_band_offset(band), *above = buffers.pairs[1];
    /* The first row is its own neighbour. */
    find_pairs(job, layout, band->conversion, rgb, width, NULL, buffers.pairs[1]);
    for (size_t y = 0, missed = 0; y < band->rows; y++, rgb += 3 * width) {
        uint8_t *row =
            layout == DW_LAYOUT_YUV ? buffers.pairs[y % 2] : job.scratch->planes + 2 * width * y;
        size_t count = find_pairs(job, layout, band->conversion, rgb, width, above, row);
        if (layout == DW_LAYOUT_YUV)
            pairs_to_pixels(row, width, job.scratch->planes + 3 * width * y);
        above = row;
        found->missed[y] = count > 0;
        missed += count;
        if (missed * PIXELS_PER_MISS > width * DW_MIN(y + GRACE_ROWS, band->rows))
            return false;
    }
    return true;
}

void dw_yuv_expand_row(dw_band_job job, uint32_t y, uint8_t *rgb) {
    const dw_band *band = job.band;
    const size_t width = band->format.width;
    if (band->layout == DW_LAYOUT_YUYV) {
        band->kernels.yuyv->to_rgb(band->conversion, job.scratch->planes + 2 * width * y, width,
                                   rgb);
        return;
    }
    const row_buffers buffers = buffers_of(job);
    pixels_to_pairs(job.scratch->planes + 3 * width * y, width, buffers.pairs[1]);
    band->kernels.yuyv->to_rgb(band->conversion, buffers.pairs[1], 2 * width, buffers.doubled_rgb);
    halve_pixels(buffers.doubled_rgb, width, rgb);
}

size_t dw_yuv_list_corrections(dw_band_job job, const uint8_t *pixels, const dw_yuv_found *found) {
    dw_corrections corrections = dw_corrections_start(job);
    uint8_t *expanded = buffers_of(job).pairs[0];
    for (uint32_t y = 0; y < job.band->rows; y++) {
        if (!found->missed[y])
            continue;
        dw_yuv_expand_row(job, y, expanded);
        dw_corrections_add_row(job, expanded, pixels, job.band->first_row + y, &corrections);
    }
    return corrections.count;
}
