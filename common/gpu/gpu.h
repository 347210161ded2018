/* A GPU, through Vulkan compute. The Vulkan loader is opened here and nowhere else, so a program
 * that never asks for a GPU runs without one. */
#pragma once

#include "common/filter/device.h"

typedef struct dw_gpu dw_gpu;

/* Takes the most capable device that has what the shaders need. One that is only software, such as
 * lavapipe, is the last choice. */
dw_status dw_gpu_open(dw_gpu **gpu, dw_error *error);
/* Every pipeline that used it, and every image that went through one, must be gone. */
void dw_gpu_close(dw_gpu *gpu);

/* For dw_device_use. Its name is the driver's, and for software adds that it is no GPU. */
dw_device *dw_gpu_device(dw_gpu *gpu);
