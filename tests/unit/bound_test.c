/* What a stream says of its errors must be true. */
#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#include "common/base/util.h"
#include "common/filter/bound.h"
#include "common/filter/chain.h"

static const dw_error_bound bounds[] = {{.steps = 1}, {.steps = 3},     {.steps = 40},
                                        {.mm = 2.5},  {.percent = 0.5}, {.percent = 25}};
static const uint32_t units[] = {100, 1000, 5000};

/* The documented meaning, apart from the code that applies it. */
static double stated(const dw_format *format, dw_error_bound bound, double value) {
    double metres = value / format->units_per_metre;
    double step = fmax(fmin(0.0029 * metres * metres, 0.01 * metres) * format->units_per_metre, 1);
    double sum = bound.steps * step + bound.mm * format->units_per_metre / 1000 +
                 bound.percent / 100 * value + 1e-6;
    return bound.steps > 0 ? ceil(sum - 2e-6) : sum;
}

static void check_sum(const dw_format *format, dw_error_bound first, dw_error_bound second) {
    dw_stream_info info = {*format};
    dw_bound_set(&info, dw_bound_sum(format, first, second));
    unsigned faults = 0;
    for (unsigned value = 1; value <= UINT16_MAX; value += 1 + value / 4096) {
        unsigned moved = dw_bound_allowance(format, first, value);
        moved += dw_bound_allowance(format, second, DW_MIN(value + moved, UINT16_MAX));
        faults += moved > stated(format, info.bound, value);
        faults += moved > stated(format, (dw_error_bound){info.max_error}, value);
    }
    cr_assert_eq(faults, 0, "%s at %u a metre", dw_bound_to_text(&info).text,
                 format->units_per_metre);
}

Test(bound, the_sum_covers_the_worst_that_two_filters_can_do) {
    for (size_t unit = 0; unit < DW_COUNT(units); unit++)
        for (size_t i = 0; i < DW_COUNT(bounds) * DW_COUNT(bounds); i++)
            check_sum(&(dw_format){DW_PIXEL_METRIC, 1, 1, units[unit]},
                      bounds[i / DW_COUNT(bounds)], bounds[i % DW_COUNT(bounds)]);
}

Test(bound, steps_of_raw_disparity_simply_add) {
    dw_error_bound sum = dw_bound_sum(&(dw_format){DW_PIXEL_DISPARITY}, bounds[0], bounds[1]);
    cr_assert(sum.steps == 4 && sum.mm == 0 && sum.percent == 0);
}

Test(bound, uncapped_steps_are_widened_until_they_hold_at_every_distance) {
    for (size_t unit = 0; unit < DW_COUNT(units); unit++) {
        dw_stream_info info = {{DW_PIXEL_METRIC, 1, 1, units[unit]}, .max_error = 3};
        dw_bound_from_uncapped_steps(&info);
        unsigned faults = 0;
        for (unsigned value = 1; value <= UINT16_MAX; value++) {
            double uncapped = ceil(3 * 0.0029 * value * value / units[unit]);
            faults += uncapped > stated(&info.format, info.bound, value);
        }
        cr_assert_eq(faults, 0);
    }
    dw_stream_info raw = {{DW_PIXEL_DISPARITY}, .max_error = 3};
    dw_bound_from_uncapped_steps(&raw);
    cr_assert_str_eq(dw_bound_to_text(&raw).text, "3 steps");
}

Test(bound, within_takes_exactly_one_bound_and_spells_only_that) {
    char spelt[64];
    dw_error error;
    cr_assert_eq(dw_chain_spell("Within: MM = 2.50", spelt, sizeof spelt, NULL), DW_OK);
    cr_assert_str_eq(spelt, "within:mm=2.5");
    cr_assert_eq(dw_chain_spell("within:percent=0", spelt, sizeof spelt, NULL), DW_OK);
    cr_assert_str_eq(spelt, "within:steps=0");
    cr_assert_eq(dw_chain_spell("within", spelt, sizeof spelt, NULL), DW_ERROR_USAGE);
    cr_assert_eq(dw_chain_spell("within:steps=1:mm=2", spelt, sizeof spelt, &error),
                 DW_ERROR_USAGE);
    cr_assert(strstr(error.message, "exactly one of steps, mm, percent"));
}
