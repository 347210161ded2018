#include "tools/bench/fidelity.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"
#include "common/image/image.h"

#define PERFECT_DB 99.0

static void add_depth(bench_fidelity *fidelity, uint16_t hole, const uint16_t *original,
                      const uint16_t *copy, size_t count) {
    uint64_t sum = 0, samples = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t both = (original[i] != hole) & (copy[i] != hole);
        uint32_t distance = abs(original[i] - copy[i]) & -both;
        sum += distance * distance;
        samples += both;
    }
    fidelity->squared_error += sum;
    fidelity->samples += samples;
}

static void add_color(bench_fidelity *fidelity, const uint8_t *original, const uint8_t *copy,
                      size_t count) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (uint16_t)((original[i] - copy[i]) * (original[i] - copy[i]));
    fidelity->squared_error += sum;
    fidelity->samples += count;
}

void bench_fidelity_add(bench_fidelity *fidelity, const dw_format *format, const void *original,
                        const void *copy) {
    if (dw_pixel_is_depth(format->pixel))
        add_depth(fidelity, format->hole, original, copy, dw_format_size(format) / 2);
    else
        add_color(fidelity, original, copy, dw_format_size(format));
}

void bench_fidelity_report(const bench_fidelity *fidelity, const dw_format *format,
                           json_t *object) {
    double mean = fidelity->squared_error / DW_MAX(fidelity->samples, 1);
    if (dw_pixel_is_depth(format->pixel))
        json_object_set_new(object, "rms_error", json_real(sqrt(mean)));
    else
        json_object_set_new(object, "psnr_db",
                            json_real(mean > 0 ? 10 * log10(255 * 255 / mean) : PERFECT_DB));
}

static bool color_is_within(const uint8_t *original, const uint8_t *copy, size_t count,
                            int32_t steps) {
    uint8_t worst = 0;
    for (size_t i = 0; i < count; i++) {
        uint8_t distance = DW_MAX(original[i], copy[i]) - DW_MIN(original[i], copy[i]);
        worst = DW_MAX(worst, distance);
    }
    return worst <= steps;
}

static bool disparity_is_within(const dw_format *format, const uint16_t *original,
                                const uint16_t *copy, size_t count, int steps) {
    int faults = 0;
    for (size_t i = 0; i < count; i++)
        faults |= (abs(original[i] - copy[i]) > steps) |
                  ((original[i] == format->hole) != (copy[i] == format->hole));
    return !faults;
}

/* The factor allows for the errors of floats. */
static bool distance_is_within(const dw_format *format, const uint16_t *original,
                               const uint16_t *copy, size_t count, dw_error_bound bound) {
    float unit = (float)dw_format_unit(format), steps = (float)bound.steps;
    float fixed = (float)bound.mm / 1000 / unit, share = (float)bound.percent / 100;
    float rounding = steps > 0 ? 0.9999F : 0;
    uint16_t hole = format->hole;
    int faults = 0;
    for (size_t i = 0; i < count; i++) {
        float value = original[i];
        float step = DW_MIN(0.0029F * unit * value * value, 0.01F * value);
        float allowed = (steps * DW_MAX(step, 1) + fixed + share * value) * 1.000001F + rounding;
        faults |= (float)abs(original[i] - copy[i]) > allowed;
        faults |= (original[i] == hole) != (copy[i] == hole);
    }
    return !faults;
}

bool bench_is_within(const dw_stream_info *promise, const void *original, const void *copy,
                     size_t size) {
    const dw_format *format = &promise->format;
    if (promise->max_error == DW_EXACT)
        return memcmp(original, copy, size) == 0;
    if (format->pixel == DW_PIXEL_METRIC)
        return distance_is_within(format, original, copy, size / 2, promise->bound);
    if (format->pixel == DW_PIXEL_DISPARITY)
        return disparity_is_within(format, original, copy, size / 2, promise->max_error);
    return color_is_within(original, copy, size, promise->max_error);
}
