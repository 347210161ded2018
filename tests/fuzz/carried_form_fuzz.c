/* The first bytes choose a stage, its options and a format. The rest is both a hostile carried form
 * and an image, whose holes must come back as they were. */
#include <math.h>

#include "common/filter/stage.h"
#include "tests/fuzz/fuzz.h"

#define HEADER (8 + DW_MAX_OPTIONS)

static void *repeated(const uint8_t *data, size_t size, const dw_format *format) {
    uint8_t *bytes = dw_scratch_create(dw_format_size(format));
    for (size_t i = 0, count = dw_format_size(format); i < count; i++)
        bytes[i] = data[i % size];
    return bytes;
}

static bool is_hole(const dw_format *format, uint16_t value) {
    return value == format->hole ||
           (format->pixel == DW_PIXEL_METRIC && (value == 0 || value == UINT16_MAX));
}

static void exercise(const dw_stage_type *type, void *state, const dw_format *format,
                     const dw_format *carried, const uint8_t *data, size_t size) {
    void *hostile = repeated(data, size, carried), *honest = repeated(data, size, carried);
    uint16_t *input = repeated(data, size, format), *output = repeated(data, size, format);
    type->inverse(state, hostile, output);
    type->forward(state, &(dw_image){input, *format}, size % 2 ? hostile : NULL, honest);
    type->inverse(state, honest, output);
    for (size_t i = 0; dw_pixel_is_depth(format->pixel) && i < dw_format_size(format) / 2; i++)
        if (is_hole(format, input[i]) != is_hole(format, output[i]))
            abort();
    dw_scratch_destroy(hostile);
    dw_scratch_destroy(honest);
    dw_scratch_destroy(input);
    dw_scratch_destroy(output);
}

void make_seeds(void) {
    for (int stage = 0; dw_stage_table[stage]; stage++)
        for (int pixel = 0; pixel < DW_PIXEL_GRAY; pixel++)
            for (unsigned share = 10; share < 256; share += 120) {
                uint8_t input[HEADER + 7] = {stage, pixel, 35, 18, 0, 0, 124, 3};
                memset(input + 8, (int)share, DW_MAX_OPTIONS);
                memcpy(input + HEADER, (uint8_t[]){200, 3, 204, 3, 0, 0, 4}, 7);
                seed(input, sizeof input);
            }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    size_t stage_count = 0;
    while (dw_stage_table[stage_count])
        stage_count++;
    if (size <= HEADER || stage_count == 0)
        return 0;
    const dw_stage_type *type = (const dw_stage_type *)dw_stage_table[data[0] % stage_count];
    double values[DW_MAX_OPTIONS] = {0};
    for (size_t i = 0; i < DW_MAX_OPTIONS && type->syntax.options[i].name; i++) {
        const dw_option *option = &type->syntax.options[i];
        double most = option->max;
        while (option->choices && option->choices[(size_t)most + 1])
            most++;
        values[i] = option->min + round((most - option->min) * data[8 + i] / 255);
    }
    dw_format format = {1 + data[1] % DW_PIXEL_GRAY, 1 + data[2], 1 + data[3] % 80};
    if (dw_pixel_is_depth(format.pixel))
        format.hole = dw_load16(data + 4);
    if (format.pixel == DW_PIXEL_METRIC)
        format.units_per_metre = (1U + data[6]) << data[7] % 24;

    void *state = NULL;
    dw_stage_traits traits = {0};
    if (type->inverse &&
        type->create(&(dw_stage_setup){format, values}, &state, &traits, NULL) == DW_OK && state)
        exercise(type, state, &format, &traits.carried, data + HEADER, size - HEADER);
    if (state)
        type->destroy(state);
    return 0;
}
