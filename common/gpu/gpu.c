#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"
#include "common/gpu/pipelines.h"
#include "common/gpu/shaders/parameters.h"
#include "common/gpu/stages.h"
#include "common/gpu/transfer.h"

#define REMEDY "install a Vulkan driver for your GPU, or use --device cpu"
#define MAX_LISTED 32

dw_status dw_vulkan_check(const dw_gpu *gpu, VkResult result, dw_error *error) {
    switch (result) {
    case VK_SUCCESS:
        return DW_OK;
    case VK_ERROR_OUT_OF_HOST_MEMORY:
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
        return dw_fail(error, DW_ERROR_MEMORY,
                       "%s has too little free memory; free some, or use --device cpu", gpu->name);
    case VK_ERROR_DEVICE_LOST:
        return dw_fail(error, DW_ERROR_IO,
                       "%s was reset or unplugged; start again, or use --device cpu", gpu->name);
    default:
        return dw_fail(error, DW_ERROR_IO, "%s failed with Vulkan error %d; use --device cpu",
                       gpu->name, result);
    }
}

/* The loader is never closed: drivers leave threads and exit handlers behind. */
static dw_status create_instance(dw_gpu *gpu, dw_error *error) {
    void *loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
    PFN_vkGetInstanceProcAddr find =
        loader ? (PFN_vkGetInstanceProcAddr)dlsym(loader, "vkGetInstanceProcAddr") : NULL;
    if (!find)
        return dw_fail(error, DW_ERROR_UNSUPPORTED, "libvulkan.so.1 is missing; " REMEDY);
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .pApplicationName = "depthwire",
                                     .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pApplicationInfo = &application};
    PFN_vkCreateInstance create = (PFN_vkCreateInstance)find(NULL, "vkCreateInstance");
    VkInstance instance;
    if (create(&info, NULL, &instance) != VK_SUCCESS)
        return dw_fail(error, DW_ERROR_UNSUPPORTED, "no Vulkan driver starts; " REMEDY);
    gpu->instance = instance;
#define LOAD(name) gpu->vk.name = (PFN_vk##name)find(instance, "vk" #name);
    DW_VULKAN_CALLS(LOAD)
    return DW_OK;
}

/* ---- Choosing a device ---- */

/* The shaders write single bytes and 16-bit words. */
static bool has_features(const dw_gpu *gpu, VkPhysicalDevice physical) {
    VkPhysicalDeviceVulkan12Features bytes = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
    VkPhysicalDeviceVulkan11Features words = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
                                              &bytes};
    VkPhysicalDeviceFeatures2 features = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &words};
    gpu->vk.GetPhysicalDeviceFeatures2(physical, &features);
    return bytes.storageBuffer8BitAccess && words.storageBuffer16BitAccess;
}

/* All of this is more than Vulkan promises. */
static bool has_properties(const dw_gpu *gpu, VkPhysicalDevice physical) {
    VkPhysicalDeviceFloatControlsProperties floats = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES};
    VkPhysicalDeviceProperties2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &floats};
    gpu->vk.GetPhysicalDeviceProperties2(physical, &all);
    const VkPhysicalDeviceLimits *limits = &all.properties.limits;
    return floats.shaderRoundingModeRTEFloat32 &&
           limits->maxComputeWorkGroupInvocations >= DW_GPU_GROUP &&
           limits->maxComputeWorkGroupSize[0] >= DW_GPU_GROUP &&
           limits->maxPerStageDescriptorStorageBuffers >= DW_GPU_BINDINGS;
}

static int find_compute_family(const dw_gpu *gpu, VkPhysicalDevice physical) {
    VkQueueFamilyProperties families[MAX_LISTED];
    uint32_t count = MAX_LISTED;
    gpu->vk.GetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    for (uint32_t i = 0; i < count; i++)
        if (families[i].queueFlags & VK_QUEUE_COMPUTE_BIT)
            return (int)i;
    return -1;
}

/* Higher is better, and 0 will not do. */
static unsigned rank_of(const dw_gpu *gpu, VkPhysicalDevice physical) {
    VkPhysicalDeviceProperties properties;
    gpu->vk.GetPhysicalDeviceProperties(physical, &properties);
    if (properties.apiVersion < VK_API_VERSION_1_2 || !has_features(gpu, physical) ||
        !has_properties(gpu, physical) || find_compute_family(gpu, physical) < 0)
        return 0;
    if (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU)
        return 1;
    return properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? 3 : 2;
}

static dw_status choose_device(const dw_gpu *gpu, VkPhysicalDevice *chosen, dw_error *error) {
    VkPhysicalDevice found[MAX_LISTED];
    uint32_t count = MAX_LISTED;
    if (gpu->vk.EnumeratePhysicalDevices(gpu->instance, &count, found) < 0 || count == 0)
        return dw_fail(error, DW_ERROR_UNSUPPORTED, "Vulkan finds no device; " REMEDY);
    unsigned best = 0;
    for (uint32_t i = 0; i < count; i++) {
        unsigned rank = rank_of(gpu, found[i]);
        if (rank > best)
            *chosen = found[i];
        best = DW_MAX(best, rank);
    }
    if (best == 0)
        return dw_fail(
            error, DW_ERROR_UNSUPPORTED,
            "no GPU here has Vulkan 1.2 with 8 and 16-bit storage, groups of 256 and IEEE "
            "rounding; update its driver, or use --device cpu");
    return DW_OK;
}

/* Having the extension does not mean that a buffer such as ours can use it. */
static bool imports_buffers(const dw_gpu *gpu, VkPhysicalDevice physical) {
    VkPhysicalDeviceExternalBufferInfo wanted = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_BUFFER_INFO, .usage = DW_GPU_BUFFER_USAGE,
        .handleType = DW_GPU_HOST_POINTER};
    VkExternalBufferProperties found = {VK_STRUCTURE_TYPE_EXTERNAL_BUFFER_PROPERTIES};
    gpu->vk.GetPhysicalDeviceExternalBufferProperties(physical, &wanted, &found);
    return found.externalMemoryProperties.externalMemoryFeatures &
           VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT;
}

static size_t find_import_unit(const dw_gpu *gpu, VkPhysicalDevice physical) {
    uint32_t count = 0;
    gpu->vk.EnumerateDeviceExtensionProperties(physical, NULL, &count, NULL);
    VkExtensionProperties *extensions = calloc(count + 1, sizeof *extensions);
    if (!extensions)
        return 0;
    gpu->vk.EnumerateDeviceExtensionProperties(physical, NULL, &count, extensions);
    VkPhysicalDeviceExternalMemoryHostPropertiesEXT host = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_MEMORY_HOST_PROPERTIES_EXT};
    VkPhysicalDeviceProperties2 properties = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                              &host};
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(extensions[i].extensionName, VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME) == 0)
            gpu->vk.GetPhysicalDeviceProperties2(physical, &properties);
    free(extensions);
    size_t unit = host.minImportedHostPointerAlignment;
    return unit && imports_buffers(gpu, physical) ? unit : 0;
}

static void describe(dw_gpu *gpu, VkPhysicalDevice physical) {
    gpu->vk.GetPhysicalDeviceProperties(physical, &gpu->properties);
    bool software = gpu->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    gpu->vk.GetPhysicalDeviceMemoryProperties(physical, &gpu->memory);
    gpu->queue_family = find_compute_family(gpu, physical);
    gpu->import_unit = find_import_unit(gpu, physical);
    snprintf(gpu->name, sizeof gpu->name, "%s%s", gpu->properties.deviceName,
             software ? " in software, not a GPU" : "");
}

/* ---- Opening it ---- */

static dw_status create_device(dw_gpu *gpu, VkPhysicalDevice physical, dw_error *error) {
    static const char *const import = VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME;
    static const float priority = 1;
    VkPhysicalDeviceVulkan12Features bytes = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                              .storageBuffer8BitAccess = true};
    VkPhysicalDeviceVulkan11Features words = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
                                              &bytes, .storageBuffer16BitAccess = true};
    /* Every driver has this. A stray index must not reach other memory, or hang the GPU. */
    VkPhysicalDeviceFeatures bounded = {.robustBufferAccess = true};
    VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = gpu->queue_family, .queueCount = 1,
                                     .pQueuePriorities = &priority};
    VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               &words,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue,
                               .enabledExtensionCount = gpu->import_unit > 0,
                               .ppEnabledExtensionNames = &import,
                               .pEnabledFeatures = &bounded};
    VkDevice handle;
    DW_VULKAN_TRY(gpu, CreateDevice(physical, &info, NULL, &handle));
    gpu->handle = handle;
    gpu->vk.GetDeviceQueue(handle, gpu->queue_family, 0, &gpu->queue);
    return DW_OK;
}

static dw_status set_up(dw_gpu *gpu, dw_error *error) {
    VkPhysicalDevice physical = NULL;
    DW_TRY(create_instance(gpu, error));
    DW_TRY(choose_device(gpu, &physical, error));
    describe(gpu, physical);
    DW_TRY(create_device(gpu, physical, error));
    return dw_gpu_pipelines_open(gpu, error);
}

dw_status dw_gpu_open(dw_gpu **gpu, dw_error *error) {
    static const dw_device_stage_type *const stages[] = {&dw_gpu_median, &dw_gpu_dwt, NULL};
    static const dw_codec_type *const codecs[] = {&dw_gpu_rle, NULL};
    dw_gpu *made = malloc(sizeof *made);
    if (!made)
        return dw_fail_memory(error);
    *made = (dw_gpu){{made->name, stages, codecs, &dw_gpu_transfer},
                     .queue_lock = PTHREAD_MUTEX_INITIALIZER,
                     .cache_lock = PTHREAD_MUTEX_INITIALIZER};
    dw_status status = set_up(made, error);
    if (status == DW_OK)
        *gpu = made;
    else
        dw_gpu_close(made);
    return status;
}

void dw_gpu_close(dw_gpu *gpu) {
    if (gpu && gpu->handle) {
        dw_gpu_pipelines_close(gpu);
        gpu->vk.DestroyDevice(gpu->handle, NULL);
    }
    if (gpu && gpu->instance)
        gpu->vk.DestroyInstance(gpu->instance, NULL);
    free(gpu);
}

dw_device *dw_gpu_device(dw_gpu *gpu) {
    return &gpu->device;
}
