#include "common/gpu/memory.h"

#include <unistd.h>

#include "common/base/util.h"

#define MAPPED (VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)

typedef struct memory_request {
    uint32_t types; /* a bit for each that is allowed */
    VkMemoryPropertyFlags needed, preferred;
    const void *buffer_extension, *memory_extension;
} memory_request;

static int find_type(const dw_gpu *gpu, uint32_t types, VkMemoryPropertyFlags flags) {
    for (uint32_t i = 0; i < gpu->memory.memoryTypeCount; i++)
        if (types >> i & 1 && (gpu->memory.memoryTypes[i].propertyFlags & flags) == flags)
            return (int)i;
    return -1;
}

static dw_status allocate(dw_gpu_buffer *buffer, const memory_request *request, dw_error *error) {
    const dw_gpu *gpu = buffer->gpu;
    VkMemoryRequirements needs;
    gpu->vk.GetBufferMemoryRequirements(gpu->handle, buffer->handle, &needs);
    uint32_t types = request->types & needs.memoryTypeBits;
    int type = find_type(gpu, types, request->needed | request->preferred);
    if (type < 0)
        type = find_type(gpu, types, request->needed);
    /* A driver may want room after a buffer, which memory of ours does not have. */
    if (type < 0 || (request->memory_extension && needs.size != buffer->size))
        return dw_vulkan_check(gpu, VK_ERROR_OUT_OF_DEVICE_MEMORY, error);
    VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, request->memory_extension,
                                 needs.size, type};
    VkDeviceMemory memory;
    DW_VULKAN_TRY(gpu, AllocateMemory(gpu->handle, &info, NULL, &memory));
    buffer->memory = memory;
    DW_VULKAN_TRY(gpu, BindBufferMemory(gpu->handle, buffer->handle, memory, 0));
    return DW_OK;
}

static dw_status create(dw_gpu_buffer *buffer, dw_gpu *gpu, size_t size,
                        const memory_request *request, dw_error *error) {
    *buffer = (dw_gpu_buffer){gpu, .size = DW_ROUND_UP(size, 16)};
    uint32_t limit = gpu->properties.limits.maxStorageBufferRange;
    if (buffer->size > limit)
        return dw_fail(error, DW_ERROR_LIMIT,
                       "the image needs a buffer of %zu MiB, and %s allows %u; use --device cpu",
                       DW_DIVIDE_UP(size, 1U << 20), gpu->name, limit >> 20);
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, request->buffer_extension,
                               .size = buffer->size, .usage = DW_GPU_BUFFER_USAGE};
    VkBuffer handle;
    DW_VULKAN_TRY(gpu, CreateBuffer(gpu->handle, &info, NULL, &handle));
    buffer->handle = handle;
    return allocate(buffer, request, error);
}

dw_status dw_gpu_buffer_open(dw_gpu_buffer *buffer, dw_gpu *gpu, size_t size, dw_error *error) {
    memory_request request = {UINT32_MAX, .preferred = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT};
    return create(buffer, gpu, size, &request, error);
}

dw_status dw_gpu_buffer_open_mapped(dw_gpu_buffer *buffer, dw_gpu *gpu, size_t size,
                                    dw_error *error) {
    memory_request request = {UINT32_MAX, MAPPED, VK_MEMORY_PROPERTY_HOST_CACHED_BIT};
    DW_TRY(create(buffer, gpu, size, &request, error));
    DW_VULKAN_TRY(gpu,
                  MapMemory(gpu->handle, buffer->memory, 0, VK_WHOLE_SIZE, 0, &buffer->mapped));
    return DW_OK;
}

/* The size is rounded up to the device's unit, which must not reach into another page. */
bool dw_gpu_buffer_import(dw_gpu_buffer *buffer, dw_gpu *gpu, void *data, size_t size) {
    *buffer = (dw_gpu_buffer){0};
    size_t unit = gpu->import_unit;
    VkMemoryHostPointerPropertiesEXT allowed = {
        VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT};
    if (unit == 0 || unit > (size_t)getpagesize() || (uintptr_t)data % unit != 0 ||
        gpu->vk.GetMemoryHostPointerPropertiesEXT(gpu->handle, DW_GPU_HOST_POINTER, data,
                                                  &allowed) != VK_SUCCESS)
        return false;
    VkExternalMemoryBufferCreateInfo external = {
        VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, NULL, DW_GPU_HOST_POINTER};
    VkImportMemoryHostPointerInfoEXT import = {
        VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT, NULL, DW_GPU_HOST_POINTER, data};
    memory_request request = {allowed.memoryTypeBits, MAPPED, 0, &external, &import};
    if (create(buffer, gpu, DW_ROUND_UP(size, unit), &request, NULL) == DW_OK)
        buffer->mapped = data;
    else
        dw_gpu_buffer_close(buffer);
    return buffer->mapped != NULL;
}

void dw_gpu_buffer_close(dw_gpu_buffer *buffer) {
    dw_gpu *gpu = buffer->gpu;
    if (!gpu)
        return;
    pthread_mutex_lock(&gpu->queue_lock);
    gpu->vk.QueueWaitIdle(gpu->queue);
    pthread_mutex_unlock(&gpu->queue_lock);
    gpu->vk.DestroyBuffer(gpu->handle, buffer->handle, NULL);
    gpu->vk.FreeMemory(gpu->handle, buffer->memory, NULL);
    *buffer = (dw_gpu_buffer){0};
}
