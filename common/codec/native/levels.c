#include "common/codec/native/levels.h"

#include "common/codec/native/survey.h"

/* Surveys look at one row or column in so many. */
enum { SURVEY_ROWS = 32, SURVEY_COLUMNS = 16 };

bool dw_levels_are_apart(const dw_band *band, const uint8_t *samples) {
    uint32_t adjacent = 0, apart = 0;
    for (uint32_t y = band->rows / 2 % SURVEY_ROWS; y < band->rows; y += SURVEY_ROWS) {
        const uint8_t *row = samples + y * dw_band_row_size(band);
        uint16_t row_adjacent = 0, row_apart = 0;
        for (size_t x = 1; x < band->format.width; x++) {
            uint16_t rise = dw_load16(row + 2 * x) - dw_load16(row + 2 * x - 2);
            row_adjacent += ((uint16_t)(rise + 1) <= 2) & (rise != 0);
            row_apart += ((uint16_t)(rise + 255) <= 510) & (rise != 0);
        }
        adjacent += row_adjacent;
        apart += row_apart;
    }
    /* A change of layout costs what has been learnt, so it takes clear evidence. */
    return band->layout == DW_LAYOUT_PALETTE ? 3 * adjacent <= apart : 8 * adjacent < apart;
}

enum { LARGE_CHANGE = DW_MAX_RADIUS + 3 };

/* How many pixels changed by each number of levels. */
static void count_changes(const dw_band *band, uint32_t sizes[LARGE_CHANGE + 1]) {
    for (size_t column = 0; column < band->format.width; column += SURVEY_COLUMNS)
        for (size_t lane = DW_SKEWED_BORDER; lane + 8 <= DW_SKEWED_BORDER + band->rows; lane += 8) {
            size_t at = column * dw_skewed_pitch(2) + lane;
            const uint8_t *now = band->skewed_planes[0] + at, *past = band->past[0] + at;
            if (dw_load64(now) != dw_load64(past))
                for (unsigned i = 0; i < 8; i++)
                    sizes[DW_MIN(__builtin_abs(now[i] - past[i]), LARGE_CHANGE)] +=
                        now[i + DW_SKEWED_LANES] == past[i + DW_SKEWED_LANES];
        }
}

static bool few_changed(const dw_band *band, const uint32_t sizes[LARGE_CHANGE + 1]) {
    uint32_t changed = 0;
    for (unsigned size = 1; size <= LARGE_CHANGE; size++)
        changed += sizes[size];
    return 4 * changed < band->format.width / SURVEY_COLUMNS * band->rows;
}

/* The radius is just below the least size of change that is common. Metric steps are uneven, so a
 * few smaller changes do get through the filter. After `within` most changes are of one level, and
 * the steady model still suits as long as they are few. */
unsigned dw_levels_find_radius(dw_band *band) {
    uint32_t sizes[LARGE_CHANGE + 1] = {0}, most = 64;
    count_changes(band, sizes);
    for (unsigned size = 1; size <= DW_MAX_RADIUS + 1; size++)
        most = DW_MAX(most, sizes[size]);
    if (8 * sizes[1] >= most && 5 * sizes[1] >= 4 * sizes[2])
        return few_changed(band, sizes) ? 1 : 0;
    for (unsigned radius = 1; radius <= DW_MAX_RADIUS; radius++)
        if (8 * sizes[radius + 1] >= most && 2 * sizes[radius + 1] >= sizes[radius + 2])
            return band->radius = radius;
    return DW_MAX(band->radius, 1);
}

static void fill_gaps(dw_band_job job, const uint8_t *samples, const bool *gaps) {
    const dw_band *band = job.band;
    const uint8_t *missing = job.scratch->missing;
    dw_skewed_shape shape = dw_band_shape(band, band->layout);
    for (uint32_t y = 0; y < shape.rows; y++, samples += dw_band_row_size(band))
        for (uint32_t x = 0, end = gaps[y] ? shape.columns : 0; x < end; x++) {
            uint16_t value = dw_load16(samples + 2 * x);
            if (missing[value])
                dw_skewed_set_level(shape, band->skewed_planes[0], x, y,
                                    band->palette->levels[value]);
        }
}

/* An image that overfills even an empty palette is likely to be followed by more, and each attempt
 * costs the gradient model its past and what it has learnt. */
enum { PALETTE_REST = 30 };

bool dw_levels_load_by_palette(dw_band_job job, const uint8_t *samples, dw_byte_writer *writer) {
    dw_band *band = job.band;
    bool gaps[DW_BAND_ROWS], first = band->palette->count == 0;
    __builtin_memset(gaps, true, sizeof gaps);
    if (!first)
        dw_band_load(job, samples, gaps, band->skewed_planes);
    const uint8_t *missing = dw_survey_missing(job, samples, gaps);
    if (missing && band->format.pixel == DW_PIXEL_DISPARITY)
        dw_palette_fill_grid(band->palette, job.scratch->missing);
    if (!dw_palette_add(band->palette, missing)) {
        band->palette_rest = first ? PALETTE_REST : 0;
        return false;
    }
    dw_palette_put_additions(band->palette, writer);
    if (!first && dw_band_renumber(band, band->skewed_planes[0]))
        fill_gaps(job, samples, gaps);
    else
        dw_band_load(job, samples, NULL, band->skewed_planes);
    return true;
}
