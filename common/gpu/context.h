/* What the files of this folder share: the Vulkan device, and the calls into its driver. */
#pragma once

#define VK_NO_PROTOTYPES
#include <pthread.h>
#include <vulkan/vulkan_core.h>

#include "common/base/error.h"
#include "common/gpu/gpu.h"

#define DW_VULKAN_CALLS(X)                                                                         \
    X(AllocateCommandBuffers)                                                                      \
    X(AllocateDescriptorSets)                                                                      \
    X(AllocateMemory)                                                                              \
    X(BeginCommandBuffer)                                                                          \
    X(BindBufferMemory)                                                                            \
    X(CmdBindDescriptorSets)                                                                       \
    X(CmdBindPipeline)                                                                             \
    X(CmdCopyBuffer)                                                                               \
    X(CmdDispatch)                                                                                 \
    X(CmdPipelineBarrier)                                                                          \
    X(CmdPushConstants)                                                                            \
    X(CreateBuffer)                                                                                \
    X(CreateCommandPool)                                                                           \
    X(CreateComputePipelines)                                                                      \
    X(CreateDescriptorPool)                                                                        \
    X(CreateDescriptorSetLayout)                                                                   \
    X(CreateDevice)                                                                                \
    X(CreateFence)                                                                                 \
    X(CreatePipelineLayout)                                                                        \
    X(CreateShaderModule)                                                                          \
    X(DestroyBuffer)                                                                               \
    X(DestroyCommandPool)                                                                          \
    X(DestroyDescriptorPool)                                                                       \
    X(DestroyDescriptorSetLayout)                                                                  \
    X(DestroyDevice)                                                                               \
    X(DestroyFence)                                                                                \
    X(DestroyInstance)                                                                             \
    X(DestroyPipeline)                                                                             \
    X(DestroyPipelineLayout)                                                                       \
    X(DestroyShaderModule)                                                                         \
    X(EndCommandBuffer)                                                                            \
    X(EnumerateDeviceExtensionProperties)                                                          \
    X(EnumeratePhysicalDevices)                                                                    \
    X(FreeMemory)                                                                                  \
    X(GetBufferMemoryRequirements)                                                                 \
    X(GetDeviceQueue)                                                                              \
    X(GetMemoryHostPointerPropertiesEXT)                                                           \
    X(GetPhysicalDeviceExternalBufferProperties)                                                   \
    X(GetPhysicalDeviceFeatures2)                                                                  \
    X(GetPhysicalDeviceMemoryProperties)                                                           \
    X(GetPhysicalDeviceProperties)                                                                 \
    X(GetPhysicalDeviceProperties2)                                                                \
    X(GetPhysicalDeviceQueueFamilyProperties)                                                      \
    X(MapMemory)                                                                                   \
    X(QueueSubmit)                                                                                 \
    X(QueueWaitIdle)                                                                               \
    X(ResetCommandPool)                                                                            \
    X(ResetDescriptorPool)                                                                         \
    X(ResetFences)                                                                                 \
    X(UpdateDescriptorSets)                                                                        \
    X(WaitForFences)

/* Every shader has the same layout: this many buffers, and parameters as push constants. */
#define DW_GPU_BINDINGS 6
#define DW_GPU_PARAMETER_BYTES 128

#define DW_GPU_BUFFER_USAGE                                                                        \
    (VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |                       \
     VK_BUFFER_USAGE_TRANSFER_DST_BIT)
#define DW_GPU_HOST_POINTER VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT

struct dw_gpu {
    dw_device device; /* first, so that each is the other */
    struct {
#define DW_VULKAN_MEMBER(name) PFN_vk##name name;
        DW_VULKAN_CALLS(DW_VULKAN_MEMBER)
    } vk;
    VkInstance instance;
    VkDevice handle;
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceMemoryProperties memory;
    size_t import_unit; /* the alignment of host memory that it can use in place; 0 if it cannot */
    uint32_t queue_family;
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout pipeline_layout;
    char name[VK_MAX_PHYSICAL_DEVICE_NAME_SIZE + 32];

    pthread_mutex_t queue_lock;
    VkQueue queue;
    pthread_mutex_t cache_lock; /* for `pipelines`, and for what is attached to host buffers */
    struct dw_gpu_pipeline *pipelines;
};

/* DW_OK for VK_SUCCESS, and otherwise the error in a user's words. */
dw_status dw_vulkan_check(const dw_gpu *gpu, VkResult result, dw_error *error);

/* Returns from the calling function, which has an `error`, unless the call succeeds. */
#define DW_VULKAN_TRY(gpu, call) DW_TRY(dw_vulkan_check(gpu, (gpu)->vk.call, error))
