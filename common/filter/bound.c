#include "common/filter/bound.h"

#include <math.h>

#include "common/base/options.h"
#include "common/base/text.h"
#include "common/base/util.h"

#define MM_PER_METRE 1000
/* Keeps a whole number whole through the errors of floating point. */
#define HAIR 1e-9

/* A Kinect's steps are finest at its nearest reading: about a third of a millimetre. */
#define DISPARITIES_PER_MM 3
#define DISPARITIES_PER_PERCENT 10

static double round_up(double value) {
    return value > HAIR ? ceil(value - HAIR) : 0;
}

dw_error_bound dw_bound_of(const dw_stream_info *info) {
    if (info->max_error <= DW_EXACT)
        return (dw_error_bound){0};
    return dw_bound_is_zero(info->bound) ? (dw_error_bound){info->max_error} : info->bound;
}

unsigned dw_bound_allowance(const dw_format *format, dw_error_bound bound, unsigned value) {
    if (format->pixel != DW_PIXEL_METRIC)
        return (unsigned)DW_MIN(bound.steps, UINT16_MAX);
    double unit = dw_format_unit(format);
    double growing = round_up(bound.steps * DW_KINECT_STEP * unit * value * value);
    double steps = DW_CLAMP(bound.steps * DW_STEP_CAP * value, 0, growing);
    double units = DW_MAX(steps, bound.steps) + bound.mm / MM_PER_METRE / unit +
                   bound.percent / 100 * value + HAIR;
    return (unsigned)DW_MIN(units, UINT16_MAX);
}

double dw_bound_in_steps(const dw_format *format, dw_error_bound bound) {
    if (format->pixel != DW_PIXEL_METRIC)
        return bound.steps + bound.mm * DISPARITIES_PER_MM +
               bound.percent * DISPARITIES_PER_PERCENT;
    /* A step is the least share of the distance at the last value where it is one unit. */
    double unit = dw_format_unit(format);
    double knee = DW_MAX(1 / sqrt(DW_KINECT_STEP * unit), 1 / DW_STEP_CAP);
    return bound.steps + bound.mm / MM_PER_METRE / unit + bound.percent / 100 * knee;
}

void dw_bound_set(dw_stream_info *info, dw_error_bound bound) {
    double steps = round_up(dw_bound_in_steps(&info->format, bound));
    info->bound = bound;
    info->max_error = (int32_t)DW_MIN(steps, UINT16_MAX);
}

static double add_term(double first, double growth, double second) {
    return round_up((first * (1 + growth) + second) * 1000) / 1000;
}

dw_error_bound dw_bound_sum(const dw_format *format, dw_error_bound first, dw_error_bound second) {
    if (dw_bound_is_zero(first) || dw_bound_is_zero(second))
        return dw_bound_is_zero(first) ? second : first;
    if (format->pixel != DW_PIXEL_METRIC && (first.steps > 0 || second.steps > 0))
        return (dw_error_bound){round_up(dw_bound_in_steps(format, first)) +
                                round_up(dw_bound_in_steps(format, second))};
    /* What the second bound gains for each unit of the first move. A step gains most at the cap. */
    double growth = second.steps * 2 * DW_STEP_CAP + second.percent / 100;
    /* The first may have been rounded up by a unit, and only one rounding is left to the sum. */
    double rounding = first.steps > 0 ? growth + (second.steps > 0) : 0;
    return (dw_error_bound){add_term(first.steps, growth, second.steps + rounding),
                            add_term(first.mm, growth, second.mm),
                            add_term(first.percent, growth, second.percent)};
}

void dw_bound_include(dw_stream_info *info, const dw_stream_info *other) {
    dw_error_bound a = dw_bound_of(info), b = dw_bound_of(other);
    if (info->max_error == DW_LOSSY || other->max_error == DW_LOSSY) {
        info->max_error = DW_LOSSY;
        info->bound = (dw_error_bound){0};
        return;
    }
    info->max_error = DW_MAX(info->max_error, other->max_error);
    info->bound = (dw_error_bound){DW_MAX(a.steps, b.steps), DW_MAX(a.mm, b.mm),
                                   DW_MAX(a.percent, b.percent)};
}

void dw_bound_from_uncapped_steps(dw_stream_info *info) {
    if (info->max_error > DW_EXACT && info->format.pixel == DW_PIXEL_METRIC) {
        /* The two kinds of step differ most at the farthest value. */
        double farthest = UINT16_MAX * dw_format_unit(&info->format);
        double widening = DW_MAX(DW_KINECT_STEP * farthest / DW_STEP_CAP, 1);
        info->max_error = (int32_t)DW_MIN(round_up(info->max_error * widening), UINT16_MAX);
    }
    info->bound = dw_bound_of(info);
}

static void append_term(dw_bound_text *words, double amount, const char *unit) {
    if (amount == 0)
        return;
    dw_text_append(words->text, sizeof words->text, "%s", *words->text ? " + " : "");
    dw_decimal_append(DW_MIN(amount, INT32_MAX), words->text, sizeof words->text);
    dw_text_append(words->text, sizeof words->text, "%s", unit);
}

dw_bound_text dw_bound_to_text(const dw_stream_info *info) {
    dw_error_bound bound = dw_bound_of(info);
    dw_bound_text words = {""};
    append_term(&words, bound.steps, bound.steps == 1 ? " step" : " steps");
    append_term(&words, bound.mm, " mm");
    append_term(&words, bound.percent, "%");
    return words;
}
