#include "common/filter/within_kernels.h"

#include "common/image/image.h"

#define DW_GENERIC_VECTORS
#include "common/simd/vector.h"

/* Chunks are looked up some at a time, so that the stores are done before the vectors load them. */
enum { BATCH = 8, PAIRS = DW_WITHIN_CHUNK / 2 };

/* A pixel's score is above 0 where the higher level is the better. It adds up how far the pixel is
 * from the middle of the two levels, times 2 OWN; how far its eight neighbours are from it; and
 * half the levels' distance towards the previous output, times 2 HOLD. */
enum { OWN = 5, HOLD = 5, PAIRS_AROUND = 4 };
_Static_assert((OWN + HOLD + 2 * PAIRS_AROUND) * DW_WITHIN_WIDEST_CHOICE <= INT16_MAX,
               "scores must fit");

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

/* The two levels that each pixel may take. */
typedef struct candidates {
    vu16 low, high;
    vi16 ties_go_up; /* a mask */
} candidates;

DW_INLINE candidates from_choices(const chunk_choices *found, size_t pixel) {
    vu32 even = vu32_load(found->even + pixel / 2), odd = vu32_load(found->odd + pixel / 2);
    vu16 first = (vu16)((even & 0xffff) | odd << 16);
    vu16 second = (vu16)(even >> 16 | (odd & 0xffff0000U));
    return (candidates){vu16_min(first, second), vu16_max(first, second), first >= second};
}

typedef struct grid_lanes {
    vu16 spacing, inverse, shift, inner_span;
    vi16 last_down, last_not_up; /* of the distances from the level below */
} grid_lanes;

DW_INLINE grid_lanes lanes_of(dw_within_grid grid) {
    return (grid_lanes){vu16_splat(grid.spacing),
                        vu16_splat(DW_DIVIDE_UP(65536, grid.spacing)),
                        vu16_splat(grid.spacing - grid.first),
                        vu16_splat(DW_DISPARITY_HOLE - 1 - 2 * grid.spacing),
                        vi16_splat(grid.allowance),
                        vi16_splat(grid.spacing - grid.allowance - 1)};
}

DW_INLINE candidates from_grid(const grid_lanes *grid, vu16 values) {
    vu16 inner = (vu16)(values - grid->spacing <= grid->inner_span), shifted = values + grid->shift;
    vu16 number = vu16_multiply_high(shifted, grid->inverse);
    vi16 rest = (vi16)((shifted - number * grid->spacing) & inner);
    vu16 below = values - (vu16)rest;
    return (candidates){below + (grid->spacing & (vu16)(rest > grid->last_down)),
                        below + (grid->spacing & (vu16)(rest > grid->last_not_up)),
                        -(vi16)(number & 1)};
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

DW_INLINE vu16 choose_levels(const uint16_t *at, neighbours near, candidates levels, vu16 held,
                             vu16 hold) {
    vu16 low = levels.low, high = levels.high, gap = high - low;
    vu16 twice = vu16_load(at) * 2, limit = gap * 2;
    vu16 score = (twice - low - high) * OWN + bend(at, near.across, twice, limit) +
                 bend(at, near.down, twice, limit) +
                 bend(at, near.down + near.across, twice, limit) +
                 bend(at, near.down - near.across, twice, limit);
    score += (vu16)((held == low) - (held == high)) * gap * hold;
    return DW_SELECT((vi16)score > levels.ties_go_up, high, low);
}

/* The first and last rows lack neighbours, and take the pixel itself for them. */
DW_INLINE neighbours neighbours_of(const dw_within_image *image, size_t start) {
    size_t reach = image->width + 1;
    bool inside = start >= reach && start + DW_WITHIN_CHUNK + reach <= image->pixels;
    return inside ? (neighbours){1, (ptrdiff_t)image->width} : (neighbours){0, 0};
}

/* One of `found` and `grid` is NULL. */
DW_INLINE void choose_in_chunk(const dw_within_image *image, size_t chunk,
                               const chunk_choices *found, const grid_lanes *grid) {
    size_t start = chunk * DW_WITHIN_CHUNK;
    neighbours near = neighbours_of(image, start);
    vu16 hold = vu16_splat(image->still[chunk] * HOLD);
#pragma GCC unroll 4
    for (size_t i = 0; i < DW_WITHIN_CHUNK; i += DW_LANES(uint16_t)) {
        const uint16_t *at = image->input + start + i;
        candidates levels = grid ? from_grid(grid, vu16_load(at)) : from_choices(found, i);
        vu16 held = vu16_load(image->previous + start + i);
        vu16_store(image->output + start + i, choose_levels(at, near, levels, held, hold));
    }
}

static void choose_on_grid(const dw_within_image image, size_t first_chunk, size_t end_chunk) {
    const grid_lanes grid = lanes_of(image.grid);
    for (size_t chunk = first_chunk; chunk < end_chunk; chunk++)
        choose_in_chunk(&image, chunk, NULL, &grid);
}

static void choose_by_table(const dw_within_image image, size_t first_chunk, size_t end_chunk) {
    for (size_t batch = first_chunk; batch < end_chunk; batch += BATCH) {
        chunk_choices found[BATCH];
        size_t count = DW_MIN(BATCH, end_chunk - batch);
        for (size_t i = 0; i < count; i++)
            look_up(image.choices, image.input + (batch + i) * DW_WITHIN_CHUNK, &found[i]);
        for (size_t i = 0; i < count; i++)
            choose_in_chunk(&image, batch + i, &found[i], NULL);
    }
}

static void choose(const dw_within_image *image, size_t first_chunk, size_t end_chunk) {
    if (image->grid.spacing)
        choose_on_grid(*image, first_chunk, end_chunk);
    else
        choose_by_table(*image, first_chunk, end_chunk);
}

const dw_within_kernels DW_KERNEL_TABLE(dw_within) = {choose};
