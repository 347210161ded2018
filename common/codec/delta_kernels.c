#include "common/codec/delta_kernels.h"

#include "common/simd/vector.h"

#if DW_VECTOR_BYTES

static void subtract(const uint8_t *input, const uint8_t *previous, uint8_t *output, size_t size) {
    for (size_t at = 0; at < size; at += DW_VECTOR_BYTES)
        vu8_store(output + at, vu8_load(input + at) - vu8_load(previous + at));
}

static void add(const uint8_t *input, const uint8_t *previous, uint8_t *output, size_t size) {
    for (size_t at = 0; at < size; at += DW_VECTOR_BYTES)
        vu8_store(output + at, vu8_load(input + at) + vu8_load(previous + at));
}

static void swap(const uint8_t *input, const uint8_t *previous, uint8_t *output, size_t size) {
    for (size_t at = 0; at < size; at += DW_VECTOR_BYTES) {
        vu16 now = vu16_load(input + at), old = vu16_load(previous + at);
        vu16_store(output + at, DW_SELECT(now == UINT16_MAX, old, now) | (vu16)(now == old));
    }
}

#else

static void subtract(const uint8_t *input, const uint8_t *previous, uint8_t *output, size_t size) {
    for (size_t i = 0; i < size; i++)
        output[i] = input[i] - previous[i];
}

static void add(const uint8_t *input, const uint8_t *previous, uint8_t *output, size_t size) {
    for (size_t i = 0; i < size; i++)
        output[i] = input[i] + previous[i];
}

static void swap(const uint8_t *input, const uint8_t *previous, uint8_t *output, size_t size) {
    for (size_t at = 0; at < size; at += 2) {
        uint16_t now = dw_load16(input + at), old = dw_load16(previous + at);
        uint16_t changed = now == UINT16_MAX ? old : now;
        dw_store16(output + at, now == old ? UINT16_MAX : changed);
    }
}

#endif

const dw_delta_kernels DW_KERNEL_TABLE(dw_delta) = {
    {[DW_DEPTH] = {.take = swap, .undo = swap}, [DW_COLOR] = {.take = subtract, .undo = add}}};
