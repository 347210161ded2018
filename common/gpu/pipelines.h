/* Shaders, compiled by the driver when they are first used and kept until the GPU is closed. */
#pragma once

#include "common/gpu/context.h"

#define DW_GPU_CONSTANTS 5

/* SPIR-V, and a value for each `constant_id`. */
typedef struct dw_gpu_shader {
    const uint32_t *code;
    size_t size;
    uint32_t constants[DW_GPU_CONSTANTS];
} dw_gpu_shader;

/* The build turns NAME.comp into NAME.spv.h, which defines the array NAME_spv. */
#define DW_GPU_SHADER(name, ...) ((dw_gpu_shader){name##_spv, sizeof name##_spv, {__VA_ARGS__}})

dw_status dw_gpu_pipelines_open(dw_gpu *gpu, dw_error *error);
void dw_gpu_pipelines_close(dw_gpu *gpu);

/* Safe on any thread. */
VkResult dw_gpu_pipeline_for(dw_gpu *gpu, const dw_gpu_shader *shader, VkPipeline *pipeline);
