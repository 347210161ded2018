/* What runs on the GPU. Each gives the very bytes of its namesake on the CPU. */
#pragma once

#include "common/filter/device.h"

extern const dw_device_stage_type dw_gpu_median, dw_gpu_dwt;
extern const dw_codec_type dw_gpu_rle;
