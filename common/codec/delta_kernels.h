/* The frame delta: a sample that equals the previous frame's becomes all ones, and a changed sample
 * keeps its value (or, if that is all ones, takes the previous frame's). Unlike a difference, this
 * leaves the runs and repeats of a moving surface for the compressor to find. It is its own
 * inverse. */
#pragma once

#include "common/simd/cpu.h"

/* `output` may be `input`. It may overrun the `size` bytes to a whole vector. */
typedef void dw_delta_kernel(const uint8_t *input, const uint8_t *previous, uint8_t *output,
                             size_t size);

typedef struct dw_delta_kernels {
    dw_delta_kernel *bytes, *words;
} dw_delta_kernels;

DW_DECLARE_KERNELS(dw_delta);
