/* Moving rows of samples to a staging buffer and back, for kernels. */
#pragma once

#include "common/codec/native/lanes.h"
#include "common/codec/native/palette.h"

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

/* Two entries of a table. The second is loaded in its place, with the entry before it, which the
 * first then replaces: that takes no shift. */
DW_INLINE uint32_t look_up_pair(const uint16_t *table, uint32_t indexes) {
    uint32_t both = dw_load32((const uint8_t *)table + 2 * (size_t)(indexes >> 16) - 2);
#if defined(__x86_64__)
    __asm__("movw %1, %w0" : "+r"(both) : "m"(table[indexes & 0xffff]));
#else
    both = (both & 0xffff0000U) | table[indexes & 0xffff];
    HIDE(both); /* a store for each pair is quicker than filling a vector */
#endif
    return both;
}

/* `table` must have an entry for every word, and be readable one entry early. `ahead` is only
 * prefetched. */
DW_INLINE void look_up_words(uint8_t *restrict to, const uint8_t *restrict from, size_t size,
                             const uint16_t *table, const uint8_t *ahead) {
    size_t i = 0;
    for (; i + 32 <= size; i += 32) {
        __builtin_prefetch(ahead + i);
        EACH (j, 8)
            dw_store32(to + i + 4 * j, look_up_pair(table, dw_load32(from + i + 4 * j)));
    }
    for (; i < size; i += 2)
        dw_store16(to + i, table[dw_load16(from + i)]);
}

/* An evenly spaced palette. */
typedef struct grid {
    vu16 first, spacing, inverse, last_number, hole, hole_level;
} grid;

DW_INLINE grid grid_of(const dw_palette *palette) {
    const uint16_t hole_level = palette->wide ? DW_WIDE_HOLE_LEVEL : DW_HOLE_LEVEL;
    return (grid){vu16_splat(palette->values[1]),
                  vu16_splat(palette->spacing),
                  vu16_splat(DW_DIVIDE_UP(65536, palette->spacing)),
                  vu16_splat(palette->count - 1),
                  vu16_splat(palette->values[hole_level]),
                  vu16_splat(hole_level)};
}

DW_INLINE vu16 levels_on(const grid *even, vu16 values) {
    const vu16 offsets = values - even->first;
    const vu16 numbers = vu16_min(vu16_multiply_high(offsets, even->inverse), even->last_number);
    return ((vu16)(numbers * even->spacing == offsets) & (numbers + 1)) |
           ((vu16)(values == even->hole) & even->hole_level);
}

DW_INLINE vu16 values_on(const grid *even, vu16 levels) {
    return DW_SELECT(levels == even->hole_level, even->hole,
                     (levels - 1) * even->spacing + even->first);
}

typedef enum direction { TO_LEVELS, TO_VALUES } direction;

DW_INLINE vu16 through_grid(const grid *even, vu16 words, direction way) {
    return way == TO_LEVELS ? levels_on(even, words) : values_on(even, words);
}

DW_INLINE void convey_by_grid(uint8_t *restrict to, const uint8_t *restrict from, size_t size,
                              const dw_palette *palette, direction way) {
    const grid even = grid_of(palette);
    if (size < LANES) {
        vu16 words = {0};
        __builtin_memcpy(&words, from, size);
        words = through_grid(&even, words, way);
        __builtin_memcpy(to, &words, size);
        return;
    }
    for (size_t i = 0; i < size; i += LANES) {
        const size_t at = DW_MIN(i, size - LANES);
        vu16_store(to + at, through_grid(&even, vu16_load(from + at), way));
    }
}

/* Copies `size` bytes, as words through the palette if there is one. A value that it lacks becomes
 * level 0. */
DW_INLINE void convey(uint8_t *restrict to, const uint8_t *restrict from, size_t size,
                      const dw_palette *palette, direction way) {
    if (!palette) {
        copy(to, from, size);
    } else if (!palette->spacing) {
        enum { IMAGE_PREFETCH = 2048 };
        if (way == TO_LEVELS)
            look_up_words(to, from, size, palette->levels, from + IMAGE_PREFETCH);
        else
            look_up_words(to, from, size, palette->values, to + IMAGE_PREFETCH);
    } else {
        convey_by_grid(to, from, size, palette, way);
    }
}

static inline bool has_zero(const uint8_t *levels, size_t size) {
    vu16 least = vu16_splat(1);
    size_t i = 0;
    for (; i + LANES <= size; i += LANES)
        least = vu16_min(least, vu16_load(levels + i));
    bool found = any_flag(equal_to((vu8)(least == 0), UINT8_MAX));
    for (; i < size; i += 2)
        found |= dw_load16(levels + i) == 0;
    return found;
}

/* For each addition to a palette, the greatest old level that is below it. */
typedef struct renumbering {
    vi16 below[DW_FEW_ADDITIONS];
    unsigned count;
} renumbering;

DW_INLINE void prepare_renumbering(const uint16_t *additions, unsigned count, renumbering *made) {
    made->count = count;
    for (unsigned i = 0; i < DW_FEW_ADDITIONS; i++)
        made->below[i] = vi16_splat(i < count ? additions[i] - i - 1 : INT16_MAX);
}

/* Moves a vector of levels up, past the additions. The hole's level stays. */
DW_INLINE void renumber_lanes(uint8_t *low_at, uint8_t *high_at, const renumbering *added,
                              uint16_t hole) {
    vu8 low = vu8_load(low_at), high = vu8_load(high_at);
    vi16 levels[2], moves[2] = {0};
    EACH (h, 2)
        levels[h] = (vi16)interleave(low, high, h);
    for (size_t first = 0; first < added->count; first += 4)
        EACH (i, 4)
            EACH (h, 2)
                moves[h] = OPAQUE(moves[h] - (levels[h] > added->below[first + i]));
    flags holes = equal_to(low, hole) & equal_to(high, hole >> 8);
    pairs moved = add_pairs((pairs){low, high}, (pairs){only_where(~holes, clamped_bytes(moves))});
    vu8_store(low_at, moved.low);
    vu8_store(high_at, moved.high);
}
