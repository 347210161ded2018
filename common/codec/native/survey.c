#include "common/codec/native/survey.h"

#include "common/codec/native/tokens.h"

/* Surveys look at one row in so many: a prime, since warped rows repeat in a pattern. */
enum { SURVEY_ROWS = 31 };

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
    uint32_t returns; /* steps back to the value of the pixel before last */
    uint32_t rims;    /* places where a hole starts or ends */
} texture;

static texture texture_of(const dw_band *band, const uint8_t *samples, uint32_t stride) {
    const uint16_t hole = band->format.hole;
    texture all = {0};
    for (uint32_t y = band->rows / 2 % stride; y < band->rows; y += stride) {
        const uint16_t *row = row_of(band, samples, y);
        uint16_t readings = 0, flat = 0, returns = 0, rims = 0;
        for (size_t x = 2; x < band->format.width; x++) {
            uint16_t reading = (row[x] != hole) & (row[x - 1] != hole), same = row[x] == row[x - 1];
            readings += reading;
            flat += reading & same;
            rims += !reading & !same;
            returns += reading & !same & (row[x] == row[x - 2]);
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

/* The percentage of the steps between neighbours that are just as they were. */
static unsigned held_percent(dw_band_job job, const uint8_t *pixels) {
    const dw_band *band = job.band;
    if (!job.previous)
        return 0;
    const uint8_t *samples = pixels + dw_band_offset(band),
                  *past = job.previous + dw_band_offset(band);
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
    return 100 * (held + 1) / (steps + 1);
}

/* Structured light is rough at the scale of one level, so a contour is crossed back and forth.
 * Stereo and filtered depth are as flat, but climb steadily. */
bool dw_survey_has_contours(dw_band_job job, const uint8_t *pixels, bool steady) {
    dw_band *band = job.band;
    const texture seen = texture_of(band, pixels + dw_band_offset(band),
                                    job.previous ? SURVEY_ROWS : SURVEY_ROWS / 4);
    if (band->format.pixel == DW_PIXEL_DISPARITY)
        return 5 * seen.flat >= seen.readings;
    if (5 * seen.flat < 2 * seen.readings)
        return false;
    band->steps += seen.steps - band->steps / 8;
    band->returns += seen.returns - band->returns / 8;
    /* A band is slow to change its mind, since each change loses what it has learnt. */
    const bool had = band->layout == DW_LAYOUT_PALETTE,
               had_not = dw_layout_is_surface(band->layout);
    if (100 * band->returns > (had ? 3 : had_not ? 9 : 6) * band->steps)
        return true;
    return steady && held_percent(job, pixels) >= (had ? 30 : 50);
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

/* Whether a slope often stops for one pixel and then goes on, as a smooth surface's would not. */
static bool is_warped(const dw_band *band) {
    enum { STRIDE = 41, STEEP = 2 };
    const uint32_t columns = dw_wavefront_of(band->format.width, band->rows, 0).columns;
    uint32_t steep = 0, stops = 0;
    for (size_t column = 0; column + 3 < columns; column += STRIDE) {
        const uint8_t *low = band->skewed_planes[0] + column * DW_COLUMN_BYTES;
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
    const unsigned held = held_percent(job, pixels);
    if (held < 90 && is_rendered(job.band, pixels + dw_band_offset(job.band)))
        return DW_GRADIENT_RENDERED;
    if (held >= 50)
        return DW_GRADIENT_STEADY;
    bool warped = is_warped(job.band) ||
                  is_riddled(texture_of(job.band, pixels + dw_band_offset(job.band), SURVEY_ROWS));
    return warped ? DW_GRADIENT_WARPED : DW_GRADIENT_PLAIN;
}

/* Marking every value and then clearing the palette's is quicker than looking each one up. */
const uint8_t *dw_survey_missing(dw_band_job job, const uint8_t *samples, const bool *gaps) {
    const dw_band *band = job.band;
    const uint32_t width = band->format.width;
    uint8_t *missing = NULL;
    for (uint32_t y = 0; y < band->rows; y++) {
        if (gaps && !gaps[y])
            continue;
        if (!missing)
            missing = __builtin_memset(job.scratch->missing, 0, UINT16_MAX + 1);
        const uint16_t *row = row_of(band, samples, y);
#pragma GCC unroll 8
        for (size_t x = 0; x < width; x++)
            missing[row[x]] = 1;
    }
    if (!missing)
        return NULL;
    const uint16_t *values = band->palette->values;
    for (unsigned level = band->palette->count; level > 0; level--)
        missing[values[level]] = 0;
    missing[band->format.hole] = 0;
    return missing;
}
