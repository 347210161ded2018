#include <stdlib.h>
#include <string.h>

#include "common/base/buffer.h"
#include "common/base/util.h"
#include "common/codec/delta_kernels.h"
#include "common/codec/runs.h"
#include "tests/kernels/check.h"

#define UNTOUCHED 0x5a

/* One byte in `rarity` differs from the same byte of the pixel before. */
static uint8_t *make_pixels(size_t size, size_t pixel_size, unsigned rarity, uint64_t *random) {
    uint8_t *pixels = dw_scratch_create(size);
    for (size_t i = 0; i < size; i++)
        pixels[i] = i < pixel_size || dw_random(random) % rarity == 0 ? dw_random(random)
                                                                      : pixels[i - pixel_size];
    return pixels;
}

static void check_round_trip(const dw_runs_layout *layout, size_t count, unsigned rarity,
                             uint64_t *random) {
    size_t pixel_size = layout->element_size * layout->stride, size = count * pixel_size;
    size_t bound = dw_runs_bound(layout, count);
    uint8_t *pixels = make_pixels(size, pixel_size, rarity, random);
    uint8_t *packed = dw_scratch_create(bound), *back = memset(malloc(size), UNTOUCHED, size);
    dw_runs *runs = dw_runs_create(layout, count);

    size_t packed_size = dw_runs_encode(runs, pixels, count, packed, bound);
    CHECK(packed_size > 0);
    CHECK(bound <= layout->channels * (count * layout->element_size + count / 7 + 8));
    CHECK_SAME_AS_SCALAR(packed, packed_size);
    CHECK(dw_runs_decode(runs, packed, packed_size, back, count));
    for (size_t i = 0; i < size; i++) {
        bool coded = i % pixel_size < layout->channels * layout->element_size;
        CHECK(back[i] == (coded ? pixels[i] : UNTOUCHED));
    }
    CHECK(!dw_runs_decode(runs, packed, packed_size - 1, back, count));
    CHECK(!dw_runs_decode(runs, packed, packed_size + 1, back, count));
    CHECK(dw_runs_encode(runs, pixels, count, packed, packed_size - 1) == 0);

    dw_runs_destroy(runs);
    free(back);
    dw_scratch_destroy(packed);
    dw_scratch_destroy(pixels);
}

KERNEL_TEST(runs_round_trip_in_every_layout) {
    static const size_t counts[] = {1, 7, 8, 63, 64, 65, 200, 513, 4099};
    static const unsigned rarities[] = {1, 6, 400};
    uint64_t random = 1;
    for (unsigned size = 1; size <= 4; size *= 2)
        for (unsigned stride = 1; stride <= DW_RUNS_MAX_STRIDE; stride++)
            for (unsigned channels = 1; channels <= stride; channels++)
                for (size_t i = 0; i < DW_COUNT(counts) * DW_COUNT(rarities); i++)
                    check_round_trip(&(dw_runs_layout){size, channels, stride},
                                     counts[i / DW_COUNT(rarities)],
                                     rarities[i % DW_COUNT(rarities)], &random);
}

KERNEL_TEST(delta_is_undone_even_for_its_own_marker) {
    enum { SIZE = 1002 };
    static const uint8_t awkward[] = {0, 1, 0xff, 0xff};
    uint8_t *memory = dw_scratch_create(3 * 1024);
    uint8_t *now = memory, *old = memory + 1024, *delta = memory + 2048;
    uint64_t random = 2;
    for (size_t i = 0; i < 2048; i++)
        memory[i] = awkward[dw_random(&random) % DW_COUNT(awkward)];
    for (dw_stream stream = 0; stream <= DW_COLOR; stream++) {
        const dw_delta *kernels = &DW_KERNELS(dw_delta)->streams[stream];
        kernels->take(now, old, delta, SIZE);
        CHECK_SAME_AS_SCALAR(delta, SIZE);
        kernels->undo(delta, old, delta, SIZE);
        CHECK(memcmp(delta, now, SIZE) == 0);
    }
    dw_scratch_destroy(memory);
}
