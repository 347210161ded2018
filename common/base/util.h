/* Small helpers that need no libc. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define DW_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define DW_MIN(a, b) ((a) < (b) ? (a) : (b))
#define DW_MAX(a, b) ((a) > (b) ? (a) : (b))
#define DW_CLAMP(value, low, high) DW_MIN(DW_MAX(value, low), high)
#define DW_DIVIDE_UP(value, unit) (((value) + (unit)-1) / (unit))
#define DW_ROUND_UP(value, unit) (DW_DIVIDE_UP(value, unit) * (unit))

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "wire and memory order must agree");

/* dw_load16, dw_store16 and so on: little-endian, at any alignment. */
#define DW_UNALIGNED_ACCESS(bits)                                                                  \
    static inline uint##bits##_t dw_load##bits(const void *from) {                                 \
        uint##bits##_t value;                                                                      \
        __builtin_memcpy(&value, from, sizeof value);                                              \
        return value;                                                                              \
    }                                                                                              \
    static inline void dw_store##bits(void *to, uint##bits##_t value) {                            \
        __builtin_memcpy(to, &value, sizeof value);                                                \
    }
DW_UNALIGNED_ACCESS(16)
DW_UNALIGNED_ACCESS(32)
DW_UNALIGNED_ACCESS(64)

/* SplitMix64: repeatable, and not for secrets. */
static inline uint64_t dw_random(uint64_t *state) {
    uint64_t mixed = (*state += 0x9e3779b97f4a7c15U);
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111ebU;
    return mixed ^ (mixed >> 31);
}
