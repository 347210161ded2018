#include "common/filter/within_levels.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"
#include "common/image/image.h"

/* A gap beside a value that was seen less often than this is put down to chance. */
#define WELL_SEEN 4

/* What the mean square of the errors may be, as a share of the bound's square. */
#define MEAN_SQUARE_LIMIT 0.54F

static bool covers(const dw_within_levels *levels, unsigned level, unsigned value) {
    return (unsigned)abs((int)level - (int)value) <= levels->allowance[value];
}

/* Past `greatest` if there is none. */
static unsigned first_from(const dw_within_levels *levels, unsigned value) {
    while (value <= levels->greatest && !levels->counts[value])
        value++;
    return value;
}

/* There must be one. */
static unsigned last_up_to(const dw_within_levels *levels, unsigned value) {
    value = DW_MIN(value, levels->greatest);
    while (!levels->counts[value])
        value--;
    return value;
}

/* The end of the run of values above `level` that it covers. */
static unsigned reach_of(const dw_within_levels *levels, unsigned level) {
    unsigned value = level;
    while (value < levels->greatest && covers(levels, level, value + 1))
        value++;
    return value;
}

/* ---- Which values the sensor gives ---- */

static void count_values(dw_within_levels *levels, const uint16_t *image, size_t pixels) {
    memset(levels->counts, 0, sizeof levels->counts);
    for (size_t i = 0; i < pixels; i++)
        if (levels->counts[image[i]] < WELL_SEEN)
            levels->counts[image[i]]++;
    unsigned last = first_from(levels, levels->least);
    for (unsigned next; (next = first_from(levels, last + 1)) <= levels->greatest; last = next)
        if (levels->counts[last] < WELL_SEEN && levels->counts[next] < WELL_SEEN)
            memset(levels->counts + last + 1, 1, next - last - 1);
    levels->counts[levels->hole] = 0;
}

/* ---- Placing levels ---- */

/* The last third of a level's reach is shared with the next level. */
static unsigned unshared_reach(unsigned allowance) {
    return DW_DIVIDE_UP(2 * allowance, 3);
}

/* Where values are sparse, at least one is shared. */
static size_t place_overlapping(dw_within_levels *levels) {
    size_t count = 0;
    for (unsigned level = first_from(levels, levels->least); level <= levels->greatest;) {
        levels->levels[count++] = level;
        unsigned next = first_from(levels, level + 1);
        if (next <= levels->greatest && covers(levels, level, next)) {
            unsigned two_thirds = level + unshared_reach(levels->allowance[level]);
            unsigned shared = last_up_to(levels, DW_MAX(next, two_thirds));
            next = last_up_to(levels, shared + levels->allowance[shared]);
        }
        level = next;
    }
    return count;
}

static float excess_error(const dw_within_levels *levels, unsigned level, unsigned first,
                          unsigned last) {
    float excess = 0;
    for (unsigned value = first; value <= last; value++) {
        if (!levels->counts[value] || !levels->allowance[value])
            continue;
        float error = ((float)value - (float)level) / (float)levels->allowance[value];
        excess += error * error - MEAN_SQUARE_LIMIT;
    }
    return excess;
}

/* One level for the values from `first` to `last`, which a level of `highest` would cover. */
static unsigned middle_of(const dw_within_levels *levels, unsigned first, unsigned last,
                          unsigned highest) {
    unsigned level = DW_CLAMP((first + last + 1) / 2, first, highest);
    while (!covers(levels, level, last))
        level++;
    return level == levels->hole ? first : level;
}

/* Each level takes as many values as it can cover. With only a few to a level, most of them would
 * be at the very bound, so then it takes one less, often enough to keep the mean square down. */
static size_t place_wide(dw_within_levels *levels) {
    size_t count = 0;
    float debt = 0;
    for (unsigned first = first_from(levels, levels->least); first <= levels->greatest;) {
        unsigned highest = DW_MIN(first + levels->allowance[first], levels->greatest);
        unsigned last = last_up_to(levels, reach_of(levels, highest));
        unsigned level = middle_of(levels, first, last, highest);
        if (last > first && debt + excess_error(levels, level, first, last) > 0) {
            last = last_up_to(levels, last - 1);
            level = middle_of(levels, first, last, highest);
        }
        debt = DW_MAX(debt + excess_error(levels, level, first, last), -1);
        levels->levels[count++] = level;
        first = first_from(levels, last + 1);
    }
    return count;
}

/* ---- The choices ---- */

/* Ties go down and up by turns, so that they cancel. */
static uint32_t choice_between(unsigned below, unsigned above, unsigned value, bool odd) {
    if (above - below > DW_WITHIN_WIDEST_CHOICE)
        below = above = value - below < above - value ? below : above;
    return odd ? dw_within_choice(above, below) : dw_within_choice(below, above);
}

/* Settles each open value that one of the `count` levels covers. Only this decides what a value
 * may become, so the bound holds wherever the levels were placed. */
static void settle(dw_within_levels *levels, size_t count) {
    size_t next = 0;
    for (unsigned value = levels->least; count > 0 && value <= levels->greatest; value++) {
        while (next + 1 < count && levels->levels[next] < value)
            next++;
        unsigned above = levels->levels[next];
        unsigned below = next > 0 && above > value ? levels->levels[next - 1] : above;
        bool down = covers(levels, below, value), up = covers(levels, above, value);
        if (levels->settled[value] || !(down || up))
            continue;
        levels->choices[value] =
            choice_between(down ? below : above, up ? above : below, value, next % 2);
        levels->settled[value] = true;
    }
}

static void place_and_settle(dw_within_levels *levels, dw_level_spacing spacing) {
    settle(levels, spacing == DW_LEVELS_WIDE ? place_wide(levels) : place_overlapping(levels));
}

void dw_within_levels_fit(dw_within_levels *levels, dw_level_spacing spacing, const uint16_t *image,
                          size_t pixels) {
    for (unsigned value = 0; value < DW_DEPTH_VALUES; value++)
        levels->choices[value] = dw_within_choice(value, value);
    memset(levels->settled, false, sizeof levels->settled);
    levels->settled[levels->hole] = true;
    count_values(levels, image, pixels);
    place_and_settle(levels, spacing);

    /* The values that are left get levels of their own, which cost nothing unless they turn up. */
    for (unsigned value = 0; value < DW_DEPTH_VALUES; value++)
        levels->counts[value] = !levels->settled[value];
    place_and_settle(levels, spacing);
}

/* ---- Evenly spaced levels ---- */

/* Three values to a level would leave two of them at the very bound. */
unsigned dw_within_grid_spacing(unsigned allowance, dw_level_spacing spacing) {
    bool widest = spacing == DW_LEVELS_WIDE && allowance > 1;
    return allowance + (widest ? allowance + 1 : unshared_reach(allowance));
}

dw_within_grid dw_within_grid_fit(unsigned allowance, dw_level_spacing spacing,
                                  const uint16_t *image, size_t pixels) {
    enum { STRIDE = 13 };
    dw_within_grid grid = {dw_within_grid_spacing(allowance, spacing), 0, allowance};
    size_t counts[DW_WITHIN_WIDEST_SPACING] = {0};
    for (size_t i = 0; i < pixels; i += STRIDE)
        counts[image[i] % grid.spacing] += image[i] < DW_DISPARITY_HOLE;
    for (unsigned first = 1; first < grid.spacing; first++)
        grid.first = counts[first] > counts[grid.first] ? first : grid.first;
    return grid;
}
