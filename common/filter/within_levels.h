/* The levels that `within` moves readings to. The fewer there are, the less a codec has to tell.
 *
 * They are fitted to the values that the sensor gives, which are often much sparser than the unit,
 * so that each level stands for the same number of them. */
#pragma once

#include "common/filter/within_kernels.h"

#define DW_DEPTH_VALUES 65536

typedef enum dw_level_spacing {
    /* Neighbouring levels share some values, so a reading that flickers can stay on one level. */
    DW_LEVELS_OVERLAPPING,
    /* As far apart as the bound allows, for scenes in which nothing stays. */
    DW_LEVELS_WIDE,
} dw_level_spacing;

typedef struct dw_within_levels {
    /* How far each value may move: 0 for one that is no reading. The owner fills this in. */
    uint16_t allowance[DW_DEPTH_VALUES];
    /* The readings are from `least` to `greatest`, but for `hole`. */
    unsigned least, greatest, hole;

    /* A dw_within_choice for each value. */
    uint32_t choices[DW_DEPTH_VALUES];

    /* Working memory. */
    uint8_t counts[DW_DEPTH_VALUES];
    uint16_t levels[DW_DEPTH_VALUES];
    bool settled[DW_DEPTH_VALUES];
} dw_within_levels;

/* Fills in the choices for all values, of which those in `image` get the best. */
void dw_within_levels_fit(dw_within_levels *levels, dw_level_spacing spacing, const uint16_t *image,
                          size_t pixels);

/* Raw disparity has every value and one allowance, so its levels can be evenly spaced. They are
 * placed so that as many of the image's readings as possible stay as they are. */
dw_within_grid dw_within_grid_fit(unsigned allowance, dw_level_spacing spacing,
                                  const uint16_t *image, size_t pixels);
unsigned dw_within_grid_spacing(unsigned allowance, dw_level_spacing spacing);
