/* The frame delta.
 *
 * Colour drifts by small amounts, so bytes are subtracted. Depth moves in patches of one value,
 * which a difference would break up: a 16-bit sample that equals the previous frame's becomes all
 * ones, and a changed one keeps its value (or, if that is all ones, takes the previous frame's). */
#pragma once

#include "common/simd/cpu.h"

/* `output` may be `input`. It may overrun the `size` bytes to a whole vector. */
typedef void dw_delta_kernel(const uint8_t *input, const uint8_t *previous, uint8_t *output,
                             size_t size);

typedef struct dw_delta {
    dw_delta_kernel *take, *undo;
} dw_delta;

typedef struct dw_delta_kernels {
    dw_delta streams[DW_STREAM_COUNT];
} dw_delta_kernels;

DW_DECLARE_KERNELS(dw_delta);
