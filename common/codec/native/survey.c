#include "common/codec/native/survey.h"

#include "common/codec/native/tokens.h"

/* Surveys look at one row in so many. */
enum { SURVEY_ROWS = 32 };

static uint32_t first_surveyed_row(const dw_band *band) {
    return band->rows / 2 % SURVEY_ROWS;
}

static const uint16_t *row_of(const dw_band *band, const uint8_t *samples, uint32_t y) {
    return (const uint16_t *)(samples + y * dw_band_row_size(band));
}

/* Counts along the surveyed rows, where a reading has readings on its left. */
typedef struct texture {
    uint32_t readings, flat;
    uint32_t steps;   /* to another value */
    uint32_t returns; /* steps back to the value of two or three pixels before */
    uint32_t rims;    /* places where a hole starts or ends */
} texture;

static texture texture_of(const dw_band *band, const uint8_t *samples) {
    const uint16_t hole = band->format.hole;
    texture all = {0};
    for (uint32_t y = first_surveyed_row(band); y < band->rows; y += SURVEY_ROWS) {
        const uint16_t *row = row_of(band, samples, y);
        uint16_t readings = 0, flat = 0, returns = 0, rims = 0;
        for (size_t x = 3; x < band->format.width; x++) {
            uint16_t reading = (row[x] != hole) & (row[x - 1] != hole), same = row[x] == row[x - 1];
            readings += reading;
            flat += reading & same;
            rims += !reading & !same;
            returns += reading & !same & ((row[x] == row[x - 2]) | (row[x] == row[x - 3]));
        }
        all.readings += readings;
        all.flat += flat;
        all.returns += returns;
        all.rims += rims;
    }
    all.steps = all.readings - all.flat;
    return all;
}

/* Warping to another camera leaves a mesh of small holes. */
static bool is_riddled(texture seen) {
    return 2 * seen.rims > seen.steps;
}

/* Structured light is rough at the scale of one level, so a contour is crossed back and forth.
 * Stereo and filtered depth are as flat, but climb steadily. */
bool dw_survey_has_contours(dw_band *band, const uint8_t *samples) {
    const texture seen = texture_of(band, samples);
    if (band->format.pixel == DW_PIXEL_DISPARITY)
        return 5 * seen.flat >= seen.readings;
    band->steps += seen.steps - band->steps / 8;
    band->returns += seen.returns - band->returns / 8;
    /* A band is slow to change its mind, since each change loses what it has learnt. */
    const bool had = band->layout == DW_LAYOUT_PALETTE,
               had_not = dw_layout_is_surface(band->layout);
    const unsigned least_percent = had ? 4 : had_not ? 12 : 8;
    if (!had && is_riddled(seen))
        return false;
    return 5 * seen.flat >= 2 * seen.readings && 100 * band->returns > least_percent * band->steps;
}

/* About twice the bits that a residual takes. */
static unsigned half_bits(uint16_t residual) {
    uint32_t size = dw_fold_sign(residual) + 1U;
    return 63 - __builtin_clzll((uint64_t)size * size);
}

bool dw_survey_palette_pays(const dw_band *band, const uint8_t *samples) {
    enum { BITS_AN_ADDITION = 2 };
    const uint16_t *levels = band->palette->levels, hole = band->format.hole;
    int64_t saved = 0, plain = 0, rows = 0;
    for (uint32_t y = DW_MAX(first_surveyed_row(band), 1); y < band->rows;
         y += SURVEY_ROWS, rows++) {
        const uint16_t *row = row_of(band, samples, y), *above = row_of(band, samples, y - 1);
        for (size_t x = 1; x < band->format.width; x++) {
            if (row[x] == hole || row[x - 1] == hole || above[x] == hole || above[x - 1] == hole)
                continue;
            int bits = half_bits(row[x] - row[x - 1] - above[x] + above[x - 1]);
            plain += bits;
            saved += bits - (int)half_bits(levels[row[x]] - levels[row[x - 1]] - levels[above[x]] +
                                           levels[above[x - 1]]);
        }
    }
    /* A palette takes time, too. */
    saved -= plain / 64;
    /* Where it saves a third, it will soon make up for its additions. */
    return 3 * saved > plain ||
           saved * band->rows > 2 * BITS_AN_ADDITION * rows * band->palette->added;
}

/* Whether this many tenths of the steps between neighbours are just as they were. */
static bool is_steady(const dw_band *band, const uint8_t *samples, const uint8_t *past,
                      unsigned tenths) {
    uint32_t steps = 0, held = 0;
    for (uint32_t y = first_surveyed_row(band); y < band->rows; y += SURVEY_ROWS) {
        const uint16_t *row = row_of(band, samples, y), *before = row_of(band, past, y);
        uint16_t row_steps = 0, row_held = 0;
        for (size_t x = 1; x < band->format.width; x++) {
            uint16_t step = row[x] != row[x - 1];
            row_steps += step;
            row_held += step & (row[x] == before[x]) & (row[x - 1] == before[x - 1]);
        }
        steps += row_steps;
        held += row_held;
    }
    return 10 * held >= tenths * steps;
}

bool dw_survey_is_held(const dw_band *band, const uint8_t *samples, const uint8_t *past) {
    return is_steady(band, samples, past, band->layout == DW_LAYOUT_PALETTE ? 3 : 5);
}

/* Whether a slope often stops for one pixel and then goes on, as a smooth surface's would not. */
static bool is_warped(const dw_band *band) {
    enum { STRIDE = 41, STEEP = 2 };
    const uint32_t columns = dw_wavefront_of(band->format.width, band->rows, 0).columns;
    uint32_t steep = 0, stops = 0;
    for (size_t column = 0; column + 3 < columns; column += STRIDE) {
        const uint8_t *low = band->sheets[0] + column * DW_COLUMN_BYTES;
        uint8_t column_steep = 0, column_stops = 0;
        for (size_t lane = 0; lane < DW_GROUP; lane++) {
            const uint8_t *at = low + lane;
            int8_t before = at[DW_COLUMN_BYTES] - at[0];
            int8_t after = at[3 * DW_COLUMN_BYTES] - at[2 * DW_COLUMN_BYTES];
            uint8_t slope =
                ((before >= STEEP) & (after >= STEEP)) | ((before <= -STEEP) & (after <= -STEEP));
            column_steep += slope;
            column_stops += slope & (at[DW_COLUMN_BYTES] == at[2 * DW_COLUMN_BYTES]);
        }
        steep += column_steep;
        stops += column_stops;
    }
    return 3 * stops > steep + 12;
}

/* Whether nearly every pixel repeats a neighbour in just the way that the pixel before it did. */
static bool is_rendered(const dw_band *band, const uint8_t *samples) {
    uint32_t readings = 0, surprises = 0;
    for (uint32_t y = DW_MAX(first_surveyed_row(band), 1); y < band->rows; y += SURVEY_ROWS) {
        const uint16_t *row = row_of(band, samples, y), *above = row_of(band, samples, y - 1);
        uint16_t row_readings = 0, row_surprises = 0;
        for (size_t x = 1; x < band->format.width; x++) {
            row_readings += (row[x] != row[x - 1]) | (row[x] != above[x]);
            row_surprises += !(((row[x] == row[x - 1]) & (above[x] == above[x - 1])) |
                               ((row[x] == above[x]) & (row[x - 1] == above[x - 1])));
        }
        readings += row_readings;
        surprises += row_surprises;
    }
    return 8 * surprises < readings;
}

dw_gradient_mode dw_survey_mode(dw_band_job job, const uint8_t *pixels) {
    const size_t offset = dw_band_offset(job.band);
    if (is_rendered(job.band, pixels + offset))
        return DW_GRADIENT_RENDERED;
    if (job.previous && is_steady(job.band, pixels + offset, job.previous + offset, 5))
        return DW_GRADIENT_STEADY;
    bool warped = is_warped(job.band) || is_riddled(texture_of(job.band, pixels + offset));
    return warped ? DW_GRADIENT_WARPED : DW_GRADIENT_PLAIN;
}

const uint8_t *dw_survey_missing(dw_band_job job, const uint8_t *samples, const bool *gaps) {
    const dw_band *band = job.band;
    const uint16_t *levels = band->palette->levels;
    const uint32_t width = band->format.width;
    uint8_t *missing = NULL;
    for (uint32_t y = 0; y < band->rows; y++) {
        if (gaps && !gaps[y])
            continue;
        if (!missing)
            missing = __builtin_memset(job.scratch->missing, 0, UINT16_MAX + 1);
        const uint16_t *row = row_of(band, samples, y);
        for (size_t x = 0; x < width; x++) {
            const uint16_t value = row[x];
            missing[value] = levels[value] == 0;
        }
    }
    return missing;
}
