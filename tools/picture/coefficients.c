#include "tools/picture/coefficients.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/base/error.h"
#include "common/filter/chain.h"
#include "common/filter/transform_stage.h"

/* A word of 1 is to be seen, and one of 256 white. */
#define DARKEST 110
#define PER_DOUBLING 18

static dw_status draw(const dw_planes *grid, const uint16_t *words, picture *drawn,
                      dw_error *error) {
    *drawn = (picture){grid->width, grid->height, grid->count, 1};
    size_t pixels = picture_pixels(drawn);
    uint8_t *samples = drawn->samples = dw_scratch_create(pixels * grid->count);
    if (!samples)
        return dw_fail_memory(error);
    for (size_t plane = 0; plane < grid->count; plane++) {
        size_t channel = grid->count == 3 && plane < 2 ? 1 - plane : plane;
        for (size_t i = 0; i < pixels; i++) {
            unsigned size = (words[plane * pixels + i] + 1U) / 2;
            if (size > 0)
                samples[i * grid->count + channel] =
                    fminf(DARKEST + PER_DOUBLING * log2f(size), UINT8_MAX);
        }
    }
    return DW_OK;
}

/* The stage is run by itself, since a chain leaves out one that changes nothing. */
static dw_status run_stage(const dw_setting *setting, const dw_image *input, dw_workers *workers,
                           picture *drawn, dw_error *error) {
    const dw_stage_type *type = (const dw_stage_type *)setting->syntax;
    dw_stage_setup setup = {input->format, setting->values, workers};
    dw_stage_traits traits = {0};
    void *state = NULL, *words = NULL;
    dw_status status = type->create(&setup, &state, &traits, error);
    if (status == DW_OK && !(words = dw_scratch_create(dw_format_size(&traits.carried))))
        status = dw_fail_memory(error);
    if (status == DW_OK) {
        type->forward(state, input, NULL, words);
        status = draw(&((const dw_transform_stage *)state)->grid, words, drawn, error);
    }
    dw_scratch_destroy(words);
    if (state)
        type->destroy(state);
    return status;
}

/* Finds the last transform, and copies the stages before it. */
static dw_status split_chain(const char *chain, dw_setting *transform, dw_pipeline *before,
                             dw_error *error) {
    *transform = (dw_setting){0};
    for (const char *item = chain; *item; item += strspn(item, ",")) {
        size_t length = strcspn(item, ",");
        dw_setting setting;
        if (dw_setting_parse(item, length, dw_stage_table, "stage", &setting, NULL) == DW_OK &&
            ((const dw_stage_type *)setting.syntax)->forward == dw_transform_stage_forward) {
            *transform = setting;
            snprintf(before->filter, sizeof before->filter, "%.*s",
                     item > chain ? (int)(item - chain - 1) : 4, item > chain ? chain : "none");
        }
        item += length;
    }
    if (!transform->syntax)
        return dw_fail(error, DW_ERROR_USAGE,
                       "only dct and dwt have coefficients; put one in the chain");
    return DW_OK;
}

dw_status picture_of_coefficients(const char *chain, const dw_image *frame, dw_workers *workers,
                                  picture *drawn, dw_error *error) {
    *drawn = (picture){0};
    dw_setting transform;
    dw_pipeline before;
    DW_TRY(split_chain(chain, &transform, &before, error));
    dw_chain *first_stages;
    DW_TRY(dw_chain_create(before.filter, &frame->format, false, workers, &first_stages, error));
    dw_image input = {0};
    dw_status status = dw_chain_run(first_stages, frame, &input, error);
    if (status == DW_OK)
        status = run_stage(&transform, &input, workers, drawn, error);
    dw_image_release(&input);
    dw_chain_destroy(first_stages);
    return status;
}
