#include "common/gpu/job.h"

/* Four planes through eight levels and their quantiser need 37. */
#define MAX_DISPATCHES 64

#define WORK (VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT)
#define WRITES (VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT)
#define READS (VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT)

dw_status dw_gpu_job_open(dw_gpu_job *job, dw_gpu *gpu, dw_error *error) {
    *job = (dw_gpu_job){gpu};
    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .queueFamilyIndex = gpu->queue_family};
    DW_VULKAN_TRY(gpu, CreateCommandPool(gpu->handle, &pool, NULL, &job->command_pool));
    VkCommandBufferAllocateInfo commands = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                            .commandPool = job->command_pool,
                                            .commandBufferCount = 1};
    DW_VULKAN_TRY(gpu, AllocateCommandBuffers(gpu->handle, &commands, &job->commands));
    VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                 MAX_DISPATCHES * DW_GPU_BINDINGS};
    VkDescriptorPoolCreateInfo descriptors = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                              .maxSets = MAX_DISPATCHES, .poolSizeCount = 1,
                                              .pPoolSizes = &size};
    DW_VULKAN_TRY(gpu,
                  CreateDescriptorPool(gpu->handle, &descriptors, NULL, &job->descriptor_pool));
    VkFenceCreateInfo fence = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    DW_VULKAN_TRY(gpu, CreateFence(gpu->handle, &fence, NULL, &job->fence));
    return DW_OK;
}

void dw_gpu_job_close(dw_gpu_job *job) {
    const dw_gpu *gpu = job->gpu;
    if (!gpu)
        return;
    dw_gpu_job_wait(job, NULL);
    gpu->vk.DestroyFence(gpu->handle, job->fence, NULL);
    gpu->vk.DestroyDescriptorPool(gpu->handle, job->descriptor_pool, NULL);
    gpu->vk.DestroyCommandPool(gpu->handle, job->command_pool, NULL);
    *job = (dw_gpu_job){0};
}

dw_status dw_gpu_job_wait(dw_gpu_job *job, dw_error *error) {
    const dw_gpu *gpu = job->gpu;
    if (!job->pending)
        return DW_OK;
    DW_VULKAN_TRY(gpu, WaitForFences(gpu->handle, 1, &job->fence, true, UINT64_MAX));
    DW_VULKAN_TRY(gpu, ResetFences(gpu->handle, 1, &job->fence));
    job->pending = false;
    return DW_OK;
}

dw_status dw_gpu_job_begin(dw_gpu_job *job, dw_error *error) {
    const dw_gpu *gpu = job->gpu;
    DW_TRY(dw_gpu_job_wait(job, error));
    DW_VULKAN_TRY(gpu, ResetCommandPool(gpu->handle, job->command_pool, 0));
    DW_VULKAN_TRY(gpu, ResetDescriptorPool(gpu->handle, job->descriptor_pool, 0));
    VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                      .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    DW_VULKAN_TRY(gpu, BeginCommandBuffer(job->commands, &begin));
    job->result = VK_SUCCESS;
    return DW_OK;
}

static void order_before(const dw_gpu_job *job, VkPipelineStageFlags stages, VkAccessFlags access) {
    VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, WRITES, access};
    job->gpu->vk.CmdPipelineBarrier(job->commands, WORK, stages, 0, 1, &barrier, 0, NULL, 0, NULL);
}

static VkResult bind_buffers(const dw_gpu_job *job, const dw_gpu_buffer *const *buffers) {
    const dw_gpu *gpu = job->gpu;
    VkDescriptorSetAllocateInfo wanted = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL,
                                          job->descriptor_pool, 1, &gpu->set_layout};
    VkDescriptorSet set;
    VkResult result = gpu->vk.AllocateDescriptorSets(gpu->handle, &wanted, &set);
    if (result != VK_SUCCESS)
        return result;
    VkDescriptorBufferInfo ranges[DW_GPU_BINDINGS];
    ranges[0] = (VkDescriptorBufferInfo){buffers[0]->handle, 0, VK_WHOLE_SIZE};
    for (size_t i = 1; i < DW_GPU_BINDINGS; i++) {
        ranges[i] = ranges[0];
        if (buffers[i])
            ranges[i].buffer = buffers[i]->handle;
    }
    VkWriteDescriptorSet write = {
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, .dstSet = set, .descriptorCount = DW_GPU_BINDINGS,
        .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, .pBufferInfo = ranges};
    gpu->vk.UpdateDescriptorSets(gpu->handle, 1, &write, 0, NULL);
    gpu->vk.CmdBindDescriptorSets(job->commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                                  gpu->pipeline_layout, 0, 1, &set, 0, NULL);
    return VK_SUCCESS;
}

void dw_gpu_job_dispatch(dw_gpu_job *job, const dw_gpu_dispatch *dispatch) {
    dw_gpu *gpu = job->gpu;
    VkPipeline pipeline = VK_NULL_HANDLE;
    if (job->result == VK_SUCCESS)
        job->result = dw_gpu_pipeline_for(gpu, &dispatch->shader, &pipeline);
    if (job->result == VK_SUCCESS)
        job->result = bind_buffers(job, dispatch->buffers);
    if (job->result != VK_SUCCESS)
        return;
    order_before(job, WORK, READS | WRITES);
    gpu->vk.CmdBindPipeline(job->commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    gpu->vk.CmdPushConstants(job->commands, gpu->pipeline_layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                             dispatch->parameter_size, dispatch->parameters);
    gpu->vk.CmdDispatch(job->commands, dispatch->groups[0], dispatch->groups[1], 1);
}

void dw_gpu_job_copy(dw_gpu_job *job, const dw_gpu_buffer *from, const dw_gpu_buffer *to,
                     size_t start, size_t size) {
    order_before(job, WORK, READS | WRITES);
    job->gpu->vk.CmdCopyBuffer(job->commands, from->handle, to->handle, 1,
                               &(VkBufferCopy){start, start, size});
}

dw_status dw_gpu_job_submit(dw_gpu_job *job, dw_error *error) {
    dw_gpu *gpu = job->gpu;
    DW_TRY(dw_vulkan_check(gpu, job->result, error));
    order_before(job, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
    DW_VULKAN_TRY(gpu, EndCommandBuffer(job->commands));
    VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                           .pCommandBuffers = &job->commands};
    pthread_mutex_lock(&gpu->queue_lock);
    VkResult result = gpu->vk.QueueSubmit(gpu->queue, 1, &submit, job->fence);
    pthread_mutex_unlock(&gpu->queue_lock);
    job->pending = result == VK_SUCCESS;
    return dw_vulkan_check(gpu, result, error);
}
