/* Stands in for libvulkan.so.1, and passes calls on to the loader that REAL_VULKAN names.
 *   FAIL_ALLOCATION=N  device memory runs out after N allocations
 *   FAIL_SUBMISSION=N  the device is lost after N submissions
 *   FAIL_IMPORT=1      the device cannot use the host's memory in place
 *   FAIL_LIMITS=1      the device has only the least limits that Vulkan allows */
#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

static PFN_vkAllocateMemory real_allocate;
static PFN_vkQueueSubmit real_submit;
static PFN_vkGetPhysicalDeviceProperties2 real_describe;

static bool is_due(const char *variable, atomic_long *calls) {
    const char *allowed = getenv(variable);
    return allowed && atomic_fetch_add(calls, 1) >= strtol(allowed, NULL, 10);
}

static VkResult allocate(VkDevice device, const VkMemoryAllocateInfo *info,
                         const VkAllocationCallbacks *allocator, VkDeviceMemory *memory) {
    static atomic_long calls;
    if (info->pNext && getenv("FAIL_IMPORT"))
        return VK_ERROR_INVALID_EXTERNAL_HANDLE;
    return is_due("FAIL_ALLOCATION", &calls) ? VK_ERROR_OUT_OF_DEVICE_MEMORY
                                             : real_allocate(device, info, allocator, memory);
}

static VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo *infos, VkFence fence) {
    static atomic_long calls;
    return is_due("FAIL_SUBMISSION", &calls) ? VK_ERROR_DEVICE_LOST
                                             : real_submit(queue, count, infos, fence);
}

static void describe(VkPhysicalDevice device, VkPhysicalDeviceProperties2 *all) {
    real_describe(device, all);
    if (getenv("FAIL_LIMITS"))
        all->properties.limits.maxComputeWorkGroupInvocations = 128;
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char *name);

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char *name) {
    void *loader = dlopen(getenv("REAL_VULKAN"), RTLD_NOW | RTLD_LOCAL);
    PFN_vkVoidFunction real =
        ((PFN_vkGetInstanceProcAddr)dlsym(loader, "vkGetInstanceProcAddr"))(instance, name);
    if (strcmp(name, "vkAllocateMemory") == 0) {
        real_allocate = (PFN_vkAllocateMemory)real;
        return (PFN_vkVoidFunction)allocate;
    }
    if (strcmp(name, "vkQueueSubmit") == 0) {
        real_submit = (PFN_vkQueueSubmit)real;
        return (PFN_vkVoidFunction)submit;
    }
    if (strcmp(name, "vkGetPhysicalDeviceProperties2") == 0) {
        real_describe = (PFN_vkGetPhysicalDeviceProperties2)real;
        return (PFN_vkVoidFunction)describe;
    }
    return real;
}
