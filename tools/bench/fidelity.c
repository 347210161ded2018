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

/* In metric units the allowance is rounded up to a whole unit. */
static bool depth_is_within(const dw_format *format, const uint16_t *original, const uint16_t *copy,
                            size_t count, int32_t steps) {
    float growth =
        format->pixel == DW_PIXEL_METRIC ? steps * 0.0029001F / format->units_per_metre : 0;
    uint16_t hole = format->hole;
    int faults = 0;
    for (size_t i = 0; i < count; i++) {
        int distance = abs(original[i] - copy[i]);
        float value = original[i];
        faults |= (distance > steps) & ((float)(distance - 1) > growth * value * value);
        faults |= (original[i] == hole) != (copy[i] == hole);
    }
    return !faults;
}

bool bench_is_within_steps(const dw_format *format, const void *original, const void *copy,
                           size_t size, int32_t steps) {
    if (steps == 0)
        return memcmp(original, copy, size) == 0;
    return dw_pixel_is_depth(format->pixel)
               ? depth_is_within(format, original, copy, size / 2, steps)
               : color_is_within(original, copy, size, steps);
}
