#include "common/codec/native/mosaic.h"

#include "common/codec/native/corrections.h"

/* Each has room for a row of RGB and one pixel more. */
typedef enum row_buffer { PLANAR, PADDED_MOSAIC, PADDED_RGB, TRIAL_MOSAIC, EXPANDED } row_buffer;
_Static_assert(EXPANDED + 1 == DW_ROW_BUFFERS, "the scratch memory has one for each");

static uint8_t *buffer_of(dw_band_job job, row_buffer which) {
    return job.scratch->rows + which * (dw_band_row_size(job.band) + 3);
}

/* A row of the mosaic, between the one above and the one below. */
typedef struct neighbourhood {
    const uint8_t *rows[3];
} neighbourhood;

static void expand_unshifted(dw_band_job job, dw_rule rule, neighbourhood near, uint32_t width,
                             bool odd, uint8_t *rgb) {
    const dw_band_kernels *kernels = &job.band->kernels;
    if (rule == DW_RULE_FREENECT) {
        kernels->demosaic->expand_row(near.rows[0], near.rows[1], near.rows[2], width, odd, rgb);
        return;
    }
    kernels->rgb->interpolate(rule, near.rows, width, odd, buffer_of(job, PLANAR));
    kernels->rgb->merge(buffer_of(job, PLANAR), width, rgb);
}

/* A shifted mosaic becomes the usual one when column -1 is put before it. */
static void expand(dw_band_job job, dw_recipe recipe, neighbourhood near, uint32_t y,
                   uint8_t *rgb) {
    uint32_t width = job.band->format.width;
    bool odd = (y + recipe.shift_y) % 2;
    if (!recipe.shift_x) {
        expand_unshifted(job, recipe.rule, near, width, odd, rgb);
        return;
    }
    for (size_t i = 0; i < 3; i++) {
        uint8_t *padded = buffer_of(job, PADDED_MOSAIC) + i * (width + 1);
        padded[0] = near.rows[i][dw_mirrored_before(0, width)];
        __builtin_memcpy(padded + 1, near.rows[i], width);
        near.rows[i] = padded;
    }
    expand_unshifted(job, recipe.rule, near, width + 1, odd, buffer_of(job, PADDED_RGB));
    __builtin_memcpy(rgb, buffer_of(job, PADDED_RGB) + 3, dw_band_row_size(job.band));
}

/* The number in the image of one of the three rows around `y`. */
static uint32_t row_around(const dw_band *band, uint32_t y, unsigned i) {
    uint32_t height = band->format.height;
    return i == 0 ? dw_mirrored_before(y, height) : i == 1 ? y : dw_mirrored_after(y, height);
}

static void expand_band_row(dw_band_job job, uint32_t y, uint8_t *rgb) {
    const dw_band *band = job.band;
    neighbourhood near;
    for (unsigned i = 0; i < 3; i++) {
        size_t row = row_around(band, y, i) - dw_band_first_mosaic_row(band);
        near.rows[i] = job.scratch->planes + row * band->format.width;
    }
    expand(job, band->recipe, near, y, rgb);
}

enum { TRIAL_ROWS = 4 };

/* The wrong bytes in a few rows. It stops counting once they are `enough`. */
static size_t count_errors(dw_band_job job, dw_recipe recipe, const uint8_t *pixels,
                           size_t enough) {
    const dw_band *band = job.band;
    size_t errors = 0, size = dw_band_row_size(band);
    uint8_t *expanded = buffer_of(job, EXPANDED);
    for (unsigned trial = 0; trial < TRIAL_ROWS && errors < enough; trial++) {
        uint32_t y = band->first_row + (2 * trial + 1) * band->rows / (2 * TRIAL_ROWS);
        neighbourhood near;
        for (unsigned i = 0; i < 3; i++) {
            uint8_t *row = buffer_of(job, TRIAL_MOSAIC) + (size_t)i * band->format.width;
            dw_band_sample_row(band, recipe, pixels, row_around(band, y, i), row);
            near.rows[i] = row;
        }
        expand(job, recipe, near, y, expanded);
        dw_row_bits wrong;
        errors += band->kernels.rgb->compare(expanded, pixels + y * size, size, wrong);
    }
    return errors;
}

/* Three planes are smaller once about half of the pixels need a correction. The search ends at a
 * recipe that is right but for the image's edges, which drivers treat in many ways. */
static bool choose_recipe(dw_band_job job, const uint8_t *pixels, dw_recipe *best) {
    uint32_t width = job.band->format.width;
    size_t too_many = TRIAL_ROWS * width / 2 + 1, few = TRIAL_ROWS * width / 64;
    *best = job.band->recipe;
    size_t fewest = too_many;
    for (unsigned i = 0; i < DW_VARIANTS && fewest > few; i++) {
        dw_recipe recipe = dw_recipe_of(dw_recipe_variant(job.band->recipe) ^ i);
        size_t errors =
            recipe.rule < DW_RULE_COUNT ? count_errors(job, recipe, pixels, fewest) : fewest;
        if (errors < fewest) {
            fewest = errors;
            *best = recipe;
        }
    }
    if (fewest <= few || fewest >= too_many)
        return fewest <= few;
    /* A picture that is merely smooth fits the wrong columns about as well as the right ones. */
    dw_recipe shifted = {best->rule, !best->shift_x, best->shift_y};
    return count_errors(job, shifted, pixels, 2 * fewest) >= 2 * fewest;
}

bool dw_mosaic_fit(dw_band_job job, const uint8_t *pixels, size_t *numbers) {
    dw_recipe recipe;
    if (!choose_recipe(job, pixels, &recipe))
        return false;
    dw_band *band = job.band;
    dw_band_set_recipe(band, recipe);
    dw_band_gather(job, DW_LAYOUT_MOSAIC, pixels);
    dw_corrections made = dw_corrections_start(job);
    for (uint32_t y = band->first_row; y < band->first_row + band->rows; y++) {
        expand_band_row(job, y, buffer_of(job, EXPANDED));
        if (!dw_corrections_add_row(job, buffer_of(job, EXPANDED), pixels, y, &made))
            return false;
    }
    *numbers = made.count;
    return true;
}

bool dw_mosaic_rebuild(dw_band_job job, size_t numbers, uint8_t *pixels) {
    const dw_band *band = job.band;
    for (uint32_t y = band->first_row; y < band->first_row + band->rows; y++)
        expand_band_row(job, y, pixels + y * dw_band_row_size(band));
    return dw_corrections_apply(job, numbers, pixels);
}
