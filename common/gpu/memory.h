/* Memory that shaders read and write. */
#pragma once

#include "common/gpu/context.h"

/* Zeroed, it is closed. The `pixels` of an image on the device point to one of these. */
typedef struct dw_gpu_buffer {
    dw_gpu *gpu;
    VkBuffer handle;
    VkDeviceMemory memory;
    size_t size;
    void *mapped; /* where the host sees it, if it does */
} dw_gpu_buffer;

/* Both round the size up to 16 bytes, and leave the content undefined. Close the buffer even if
 * they fail. The first is the device's own memory, and the second the host's. */
dw_status dw_gpu_buffer_open(dw_gpu_buffer *buffer, dw_gpu *gpu, size_t size, dw_error *error);
dw_status dw_gpu_buffer_open_mapped(dw_gpu_buffer *buffer, dw_gpu *gpu, size_t size,
                                    dw_error *error);

/* Lets the device use memory of ours in place. False, with the buffer closed, if it cannot. */
bool dw_gpu_buffer_import(dw_gpu_buffer *buffer, dw_gpu *gpu, void *data, size_t size);

/* Waits for all the work that has been submitted. */
void dw_gpu_buffer_close(dw_gpu_buffer *buffer);
