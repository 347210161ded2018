#include "common/gpu/pipelines.h"

#include <stdlib.h>
#include <string.h>

typedef struct dw_gpu_pipeline {
    dw_gpu_shader shader;
    VkPipeline handle;
    struct dw_gpu_pipeline *next;
} dw_gpu_pipeline;

dw_status dw_gpu_pipelines_open(dw_gpu *gpu, dw_error *error) {
    VkDescriptorSetLayoutBinding bindings[DW_GPU_BINDINGS];
    for (uint32_t i = 0; i < DW_GPU_BINDINGS; i++)
        bindings[i] = (VkDescriptorSetLayoutBinding){i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                                     VK_SHADER_STAGE_COMPUTE_BIT};
    VkDescriptorSetLayoutCreateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                           .bindingCount = DW_GPU_BINDINGS, .pBindings = bindings};
    DW_VULKAN_TRY(gpu, CreateDescriptorSetLayout(gpu->handle, &set, NULL, &gpu->set_layout));
    VkPushConstantRange parameters = {VK_SHADER_STAGE_COMPUTE_BIT, 0, DW_GPU_PARAMETER_BYTES};
    VkPipelineLayoutCreateInfo layout = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .setLayoutCount = 1, .pSetLayouts = &gpu->set_layout,
                                         .pushConstantRangeCount = 1,
                                         .pPushConstantRanges = &parameters};
    DW_VULKAN_TRY(gpu, CreatePipelineLayout(gpu->handle, &layout, NULL, &gpu->pipeline_layout));
    return DW_OK;
}

void dw_gpu_pipelines_close(dw_gpu *gpu) {
    for (dw_gpu_pipeline *pipeline = gpu->pipelines, *next; pipeline; pipeline = next) {
        next = pipeline->next;
        gpu->vk.DestroyPipeline(gpu->handle, pipeline->handle, NULL);
        free(pipeline);
    }
    gpu->vk.DestroyPipelineLayout(gpu->handle, gpu->pipeline_layout, NULL);
    gpu->vk.DestroyDescriptorSetLayout(gpu->handle, gpu->set_layout, NULL);
}

static VkResult compile(const dw_gpu *gpu, const dw_gpu_shader *shader, VkPipeline *pipeline) {
    VkSpecializationMapEntry entries[DW_GPU_CONSTANTS];
    for (uint32_t i = 0; i < DW_GPU_CONSTANTS; i++)
        entries[i] = (VkSpecializationMapEntry){i, i * sizeof(uint32_t), sizeof(uint32_t)};
    VkSpecializationInfo constants = {DW_GPU_CONSTANTS, entries, sizeof shader->constants,
                                      shader->constants};
    VkShaderModuleCreateInfo module = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                       .codeSize = shader->size, .pCode = shader->code};
    VkComputePipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main",
                  .pSpecializationInfo = &constants},
        .layout = gpu->pipeline_layout};
    VkResult result = gpu->vk.CreateShaderModule(gpu->handle, &module, NULL, &info.stage.module);
    if (result != VK_SUCCESS)
        return result;
    result = gpu->vk.CreateComputePipelines(gpu->handle, VK_NULL_HANDLE, 1, &info, NULL, pipeline);
    gpu->vk.DestroyShaderModule(gpu->handle, info.stage.module, NULL);
    return result;
}

static VkResult find_or_add(dw_gpu *gpu, const dw_gpu_shader *shader, VkPipeline *handle) {
    for (const dw_gpu_pipeline *known = gpu->pipelines; known; known = known->next) {
        *handle = known->handle;
        if (known->shader.code == shader->code &&
            memcmp(known->shader.constants, shader->constants, sizeof shader->constants) == 0)
            return VK_SUCCESS;
    }
    dw_gpu_pipeline *added = malloc(sizeof *added);
    VkResult result = added ? compile(gpu, shader, handle) : VK_ERROR_OUT_OF_HOST_MEMORY;
    if (result != VK_SUCCESS) {
        free(added);
        return result;
    }
    *added = (dw_gpu_pipeline){*shader, *handle, gpu->pipelines};
    gpu->pipelines = added;
    return VK_SUCCESS;
}

VkResult dw_gpu_pipeline_for(dw_gpu *gpu, const dw_gpu_shader *shader, VkPipeline *pipeline) {
    pthread_mutex_lock(&gpu->cache_lock);
    VkResult result = find_or_add(gpu, shader, pipeline);
    pthread_mutex_unlock(&gpu->cache_lock);
    return result;
}
