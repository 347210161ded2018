/* Images between the host and the GPU.
 *
 * A large image's own memory is mapped into the GPU where the driver allows it, once for each
 * pooled buffer. Any other goes through a staging buffer in pieces, so that the host copies one
 * while the GPU copies another. */
#pragma once

#include "common/filter/device.h"

extern const dw_device_memory_type dw_gpu_transfer;
