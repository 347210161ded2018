/* Moving rows of samples to a staging buffer and back, for kernels. */
#pragma once

#include "common/codec/native/lanes.h"

/* Quicker than memcpy for a row, which is short and seldom aligned. */
DW_INLINE void copy(uint8_t *to, const uint8_t *from, size_t size) {
    if (size < LANES) {
        __builtin_memcpy(to, from, size);
        return;
    }
    for (size_t i = 0; i < size - LANES; i += LANES)
        vu8_store(to + i, opaque(vu8_load(from + i)));
    vu8_store(to + size - LANES, vu8_load(from + size - LANES));
}

/* Copies `size` bytes, as words through `table` if there is one. */
DW_INLINE void convey(uint8_t *restrict to, const uint8_t *restrict from, size_t size,
                      const uint16_t *table, uint16_t mask) {
    if (!table) {
        copy(to, from, size);
        return;
    }
    size_t i = 0;
    for (; i + 32 <= size; i += 32)
        EACH (j, 16) {
            uint16_t word = table[dw_load64(from + i + j / 4 * 8) >> j % 4 * 16 & mask];
            HIDE(word); /* a store for each is quicker than putting them together */
            dw_store16(to + i + 2 * j, word);
        }
    for (; i < size; i += 2)
        dw_store16(to + i, table[dw_load16(from + i) & mask]);
}

static inline bool has_zero(const uint8_t *levels, size_t size) {
    uint16_t least = 1;
    for (size_t i = 0; i < size; i += 2)
        least = DW_MIN(least, dw_load16(levels + i));
    return least == 0;
}

/* Moves a vector of levels up, past the additions to a palette. The hole's level stays. */
DW_INLINE void renumber_lanes(uint8_t *low_at, uint8_t *high_at, const uint16_t *additions,
                              unsigned count, uint16_t hole) {
    vu8 low = vu8_load(low_at), high = vu8_load(high_at);
    vu16 levels[2], moved[2];
    EACH (h, 2)
        moved[h] = levels[h] = widen(low, h) | widen(high, h) << 8;
    for (unsigned i = 0; i < count; i++)
        EACH (h, 2)
            moved[h] -= (vu16)((vi16)levels[h] > (int16_t)(additions[i] - i - 1));
    vu16 even = vu16_min(moved[0], vu16_splat(hole)), odd = vu16_min(moved[1], vu16_splat(hole));
    vu8_store(low_at, narrow(even & 255, odd & 255));
    vu8_store(high_at, narrow(even >> 8, odd >> 8));
}
