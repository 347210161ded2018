/* Runs one stage by itself, on memory that the test owns. */
#pragma once

#include "common/filter/stage.h"

typedef struct stage_rig {
    const dw_stage_type *type;
    dw_setting setting;
    dw_format format;
    dw_stage_traits traits;
    dw_workers *workers;
    void *state;
    size_t size, carried_size;
    uint8_t *input, *carried, *previous, *output;
    bool started;
} stage_rig;

/* Every kind of pixel, with each depth's usual hole marker, and one with a marker in mid-range. */
#define STAGE_RIG_KINDS 7
dw_format stage_rig_format(unsigned kind, uint32_t width, uint32_t height);

stage_rig stage_rig_open(const char *stage, const dw_format *format, unsigned threads);
void stage_rig_close(stage_rig *rig);

/* From `input` through `carried` to `output`. Both start out full of the byte `stale`. */
void stage_rig_run(stage_rig *rig, uint8_t stale);
