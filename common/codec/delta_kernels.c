#include "common/codec/delta_kernels.h"

#include "common/simd/vector.h"

#if DW_VECTOR_BYTES

#define DELTA(name, bits)                                                                          \
    static void name(const uint8_t *input, const uint8_t *previous, uint8_t *output,               \
                     size_t size) {                                                                \
        for (size_t at = 0; at < size; at += DW_VECTOR_BYTES) {                                    \
            vu##bits now = vu##bits##_load(input + at), old = vu##bits##_load(previous + at);      \
            vu##bits changed = DW_SELECT(now == UINT##bits##_MAX, old, now);                       \
            vu##bits##_store(output + at, changed | (vu##bits)(now == old));                       \
        }                                                                                          \
    }

#else

#define DELTA(name, bits)                                                                          \
    static void name(const uint8_t *input, const uint8_t *previous, uint8_t *output,               \
                     size_t size) {                                                                \
        for (size_t i = 0; i < size / sizeof(uint##bits##_t); i++) {                               \
            uint##bits##_t now = ((const uint##bits##_t *)input)[i];                               \
            uint##bits##_t old = ((const uint##bits##_t *)previous)[i];                            \
            uint##bits##_t changed = now == UINT##bits##_MAX ? old : now;                          \
            ((uint##bits##_t *)output)[i] = now == old ? UINT##bits##_MAX : changed;               \
        }                                                                                          \
    }

#endif

DELTA(bytes, 8)
DELTA(words, 16)

const dw_delta_kernels DW_KERNEL_TABLE(dw_delta) = {.bytes = bytes, .words = words};
