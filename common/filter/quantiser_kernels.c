#include "common/filter/quantiser_kernels.h"

#include "common/transform/lanes.h"

#define WORDS DW_LANES(uint16_t)

DW_INLINE vi16 unfold(vu16 folded) {
    return (vi16)(folded >> 1 ^ -(folded & 1));
}

DW_INLINE vf32 choose(vf32 steps, vf32 last, float threshold, float hold) {
    vf32 least = DW_SELECT(last == 0, vf32_splat(threshold), vf32_splat(threshold / 2));
    vf32 chosen = DW_SELECT(float_abs(steps - last) < hold, last, steps);
    return (vf32)((vi32)float_clamp(chosen, -DW_QUANTISER_MAX_STEPS, DW_QUANTISER_MAX_STEPS) &
                  (float_abs(steps) >= least));
}

/* Most words were 0 and stay so, which is quick to see. */
DW_INLINE vu16 choose_words(dw_quantiser quantiser, float_pair values, vu16 previous, float hold) {
    float_pair next = {
        {values.half[0] * quantiser.steps_per_unit, values.half[1] * quantiser.steps_per_unit}};
    vi32 large = (float_abs(next.half[0]) >= quantiser.threshold) |
                 (float_abs(next.half[1]) >= quantiser.threshold);
    if (is_all_zero((vu8)large | (vu8)previous))
        return previous;
    float_pair last = signed_words_to_floats(unfold(previous));
    for (int half = 0; half < 2; half++)
        next.half[half] = choose(next.half[half], last.half[half], quantiser.threshold, hold);
    vu16 steps = floats_to_words(next);
    return steps << 1 ^ (vu16)((vi16)steps >> 15);
}

static void quantise(dw_quantiser quantiser, const float *values, const uint16_t *previous,
                     uint16_t *words, size_t count, size_t stride) {
    float hold = previous ? DW_QUANTISER_HOLD : 0;
    for (size_t i = 0; i < count; i += WORDS) {
        __builtin_prefetch((previous ? previous : words) + i + stride, 0, 2);
        __builtin_prefetch(words + i + stride, 0, 2);
        vu16 last = previous ? vu16_load(previous + i) : (vu16){0};
        store_within(words + i,
                     (vu8)choose_words(quantiser, float_pair_load(values + i), last, hold),
                     (count - i) * sizeof *words);
    }
}

static void restore(float step, const uint16_t *words, float *values, size_t count, size_t stride) {
    for (size_t i = 0; i < count; i += WORDS) {
        __builtin_prefetch(words + i + stride, 0, 2);
        vu16 folded = (vu16)load_within(words + i, (count - i) * sizeof *words);
        float_pair steps = signed_words_to_floats(unfold(folded));
        float_pair_store(values + i, (float_pair){{steps.half[0] * step, steps.half[1] * step}});
    }
}

const dw_quantiser_kernels DW_KERNEL_TABLE(dw_quantiser) = {quantise, restore};
