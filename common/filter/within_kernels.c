#include "common/filter/within_kernels.h"

#define DW_GENERIC_VECTORS
#include "common/simd/vector.h"

/* Chunks are looked up some at a time, so that the stores are done before the vectors load them. */
enum { BATCH = 8, PAIRS = DW_WITHIN_CHUNK / 2 };

/* A score is eight times the neighbours' mean less the middle of the two levels. The previous
 * output counts for this many times their distance. */
enum { HOLD = 5 };

typedef struct chunk_choices {
    uint32_t even[PAIRS], odd[PAIRS];
} chunk_choices;

DW_INLINE void look_up(const uint32_t *choices, const uint16_t *input, chunk_choices *found) {
#pragma GCC unroll 32
    for (size_t i = 0; i < PAIRS; i++) {
        uint32_t pair = dw_load32(input + 2 * i);
        found->even[i] = choices[pair & 0xffff];
        found->odd[i] = choices[pair >> 16];
        /* Keeps the compiler from building vectors lane by lane, which is slower. */
        __asm__("" ::: "memory");
    }
}

/* How far two opposite neighbours lie from the pixel together, which is 0 on any plane. A pair with
 * a hole or another surface in it is beyond `limit`, and counts for nothing. */
DW_INLINE vu16 bend(const uint16_t *at, ptrdiff_t step, vu16 twice, vu16 limit) {
    vu16 sum = vu16_load(at - step) + vu16_load(at + step) - twice;
    vu16 bias = limit + 0x8000;
    return sum & ~(vu16)((vi16)(sum + bias) > (vi16)(limit + bias));
}

typedef struct neighbours {
    ptrdiff_t across, down;
} neighbours;

DW_INLINE vu16 choose_levels(const uint16_t *at, neighbours near, vu16 first, vu16 second,
                             vu16 held, vu16 hold) {
    vu16 low = vu16_min(first, second), high = vu16_max(first, second), gap = high - low;
    vu16 twice = vu16_load(at) * 2, limit = gap * 2;
    vu16 score = (twice - low - high) * 4 + bend(at, near.across, twice, limit) +
                 bend(at, near.down, twice, limit) +
                 bend(at, near.down + near.across, twice, limit) +
                 bend(at, near.down - near.across, twice, limit);
    score += (vu16)((held == low) - (held == high)) * gap * hold;
    return DW_SELECT((vi16)score > (first == high), high, low);
}

/* The first and last rows lack neighbours, and take the pixel itself for them. */
DW_INLINE neighbours neighbours_of(const dw_within_image *image, size_t start) {
    size_t reach = image->width + 1;
    bool inside = start >= reach && start + DW_WITHIN_CHUNK + reach <= image->pixels;
    return inside ? (neighbours){1, (ptrdiff_t)image->width} : (neighbours){0, 0};
}

DW_INLINE void choose_in_chunk(const dw_within_image *image, size_t chunk,
                               const chunk_choices *found) {
    size_t start = chunk * DW_WITHIN_CHUNK;
    neighbours near = neighbours_of(image, start);
    vu16 hold = vu16_splat(image->still[chunk] ? HOLD : 0);
    for (size_t i = 0; i < DW_WITHIN_CHUNK; i += DW_LANES(uint16_t)) {
        vu32 even = vu32_load(found->even + i / 2), odd = vu32_load(found->odd + i / 2);
        vu16 first = (vu16)((even & 0xffff) | odd << 16);
        vu16 second = (vu16)(even >> 16 | (odd & 0xffff0000U));
        vu16 held = vu16_load(image->previous + start + i);
        vu16_store(image->output + start + i,
                   choose_levels(image->input + start + i, near, first, second, held, hold));
    }
}

static void choose(const dw_within_image *shared, size_t first_chunk, size_t end_chunk) {
    const dw_within_image image = *shared;
    for (size_t batch = first_chunk; batch < end_chunk; batch += BATCH) {
        chunk_choices found[BATCH];
        size_t count = DW_MIN(BATCH, end_chunk - batch);
        for (size_t i = 0; i < count; i++)
            look_up(image.choices, image.input + (batch + i) * DW_WITHIN_CHUNK, &found[i]);
        for (size_t i = 0; i < count; i++)
            choose_in_chunk(&image, batch + i, &found[i]);
    }
}

const dw_within_kernels DW_KERNEL_TABLE(dw_within) = {choose};
