#include "tests/kernels/stage_rig.h"

#include <string.h>

#include "common/image/image.h"
#include "tests/kernels/check.h"

dw_format stage_rig_format(unsigned kind, uint32_t width, uint32_t height) {
    static const dw_format kinds[STAGE_RIG_KINDS] = {
        {DW_PIXEL_GRAY},
        {DW_PIXEL_RGB},
        {DW_PIXEL_BAYER},
        {DW_PIXEL_DISPARITY, .hole = DW_DISPARITY_HOLE},
        {DW_PIXEL_METRIC, .units_per_metre = 1000},
        {DW_PIXEL_METRIC, .units_per_metre = 5000},
        {DW_PIXEL_METRIC, .units_per_metre = 100000, .hole = 700},
    };
    dw_format format = kinds[kind];
    format.width = width;
    format.height = height;
    return format;
}

stage_rig stage_rig_open(const char *stage, const dw_format *format, unsigned threads) {
    stage_rig rig = {.format = *format, .size = dw_format_size(format)};
    CHECK(dw_setting_parse(stage, strlen(stage), dw_stage_table, "stage", &rig.setting, NULL) ==
          DW_OK);
    CHECK(dw_workers_create(threads, &rig.workers, NULL) == DW_OK);
    rig.type = (const dw_stage_type *)rig.setting.syntax;
    dw_stage_setup setup = {*format, rig.setting.values, rig.workers};
    CHECK(rig.type->create(&setup, &rig.state, &rig.traits, NULL) == DW_OK);
    rig.carried_size = dw_format_size(&rig.traits.carried);
    rig.input = dw_scratch_create(rig.size);
    rig.output = dw_scratch_create(rig.size);
    rig.carried = dw_scratch_create(rig.carried_size);
    rig.previous = dw_scratch_create(rig.carried_size);
    return rig;
}

void stage_rig_close(stage_rig *rig) {
    rig->type->destroy(rig->state);
    dw_workers_destroy(rig->workers);
    dw_scratch_destroy(rig->input);
    dw_scratch_destroy(rig->output);
    dw_scratch_destroy(rig->carried);
    dw_scratch_destroy(rig->previous);
}

void stage_rig_run(stage_rig *rig, uint8_t stale) {
    memcpy(rig->previous, rig->carried, rig->carried_size);
    memset(rig->carried, stale, rig->carried_size + DW_BUFFER_SLACK);
    memset(rig->output, stale, rig->size);
    memset(rig->input + rig->size, stale, DW_BUFFER_SLACK);
    dw_image input = {rig->input, rig->format};
    rig->type->forward(rig->state, &input, rig->started ? rig->previous : NULL, rig->carried);
    rig->type->inverse(rig->state, rig->carried, rig->output);
    rig->started = true;
}
