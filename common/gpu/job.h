/* A list of commands for the GPU. Commands take effect one after another, also from job to job, in
 * the order of submission. So the host waits only when it needs a result. */
#pragma once

#include "common/gpu/memory.h"
#include "common/gpu/pipelines.h"

/* Zeroed, it is closed. It belongs to one thread at a time. */
typedef struct dw_gpu_job {
    dw_gpu *gpu;
    VkCommandPool command_pool;
    VkCommandBuffer commands;
    VkDescriptorPool descriptor_pool;
    VkFence fence;
    bool pending;
    VkResult result; /* the first failure while recording, which submitting reports */
} dw_gpu_job;

/* One run of a shader. */
typedef struct dw_gpu_dispatch {
    dw_gpu_shader shader;
    uint32_t groups[2];
    const dw_gpu_buffer *buffers[DW_GPU_BINDINGS]; /* the first stands in for any that is NULL */
    const void *parameters;
    size_t parameter_size;
} dw_gpu_dispatch;

/* Close the job even if this fails. */
dw_status dw_gpu_job_open(dw_gpu_job *job, dw_gpu *gpu, dw_error *error);
void dw_gpu_job_close(dw_gpu_job *job);

/* Waits for the job's last commands, and starts a new list. */
dw_status dw_gpu_job_begin(dw_gpu_job *job, dw_error *error);
void dw_gpu_job_dispatch(dw_gpu_job *job, const dw_gpu_dispatch *dispatch);
/* The bytes lie at the same place in both. */
void dw_gpu_job_copy(dw_gpu_job *job, const dw_gpu_buffer *from, const dw_gpu_buffer *to,
                     size_t start, size_t size);
dw_status dw_gpu_job_submit(dw_gpu_job *job, dw_error *error);

/* After this the host sees what the job wrote to mapped memory. */
dw_status dw_gpu_job_wait(dw_gpu_job *job, dw_error *error);
