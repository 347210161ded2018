#include "common/transform/wavelet_kernels.h"

#include "common/transform/lanes.h"

#define LANES DW_LANES(float)
#define MAX_STEPS DW_WAVELET_REACH

typedef dw_lifting_scheme scheme;

DW_INLINE bool changes_odd(bool undo, int turn) {
    return turn % 2 == undo;
}

/* The product by a power of two is exact, so it does not matter whether this is fused. */
DW_INLINE vf32 scale_and_add(vf32 value, float power_of_two, float addend) {
#if defined(DW_X86)
    return DW_X86(fmadd_ps)(value, vf32_splat(power_of_two), vf32_splat(addend));
#else
    return value * power_of_two + addend;
#endif
}

DW_INLINE vf32 lift(const scheme *by, bool undo, int turn, vf32 target, vf32 before, vf32 after) {
    int step = undo ? by->steps - 1 - turn : turn;
    if (by->paired)
        before = after = changes_odd(undo, turn) ? before : after;
    vf32 sum = before + after;
    vf32 change = by->rounded ? float_round(scale_and_add(sum, by->weights[step], by->biases[step]))
                              : sum * by->weights[step];
    return undo ? target - change : target + change;
}

DW_INLINE void lift_down(const scheme *by, bool undo, float *const *shared, size_t count) {
    float *rows[MAX_STEPS + 2];
    __builtin_memcpy(rows, shared, (by->steps + 2) * sizeof *rows);
    for (size_t i = 0; i < count; i += LANES) {
        vf32 below = vf32_load(rows[by->steps + 1] + i), target = vf32_load(rows[by->steps] + i);
        DW_UNROLLED
        for (int turn = 0; turn < by->steps; turn++) {
            vf32 above = vf32_load(rows[by->steps - turn - 1] + i);
            below = lift(by, undo, turn, target, above, below);
            vf32_store(rows[by->steps - turn] + i, below);
            target = above;
        }
    }
}

/* Along a row, each step is a pass of its own over the two halves: taking a vector through all the
 * steps would need shuffles, and makes too long a chain for the processor to overlap. */
DW_INLINE vf32 lift_at(const scheme *by, bool undo, int turn, const float *even, const float *odd) {
    const float *target = changes_odd(undo, turn) ? odd : even;
    const float *before = changes_odd(undo, turn) ? even : odd - 1;
    return lift(by, undo, turn, vf32_load(target), vf32_load(before), vf32_load(before + 1));
}

/* A pass starts a vector early, for the samples before the row. */
#define EACH_VECTOR_OF_PAIRS(i, pairs)                                                             \
    for (ptrdiff_t i = -(ptrdiff_t)LANES; i < (ptrdiff_t)(pairs) + MAX_STEPS / 2; i += LANES)

DW_INLINE void lift_halves(const scheme *by, bool undo, int turn, float *even, float *odd,
                           size_t pairs) {
    EACH_VECTOR_OF_PAIRS(i, pairs)
    vf32_store((changes_odd(undo, turn) ? odd : even) + i,
               lift_at(by, undo, turn, even + i, odd + i));
}

DW_INLINE void lift_along(const scheme *by, const float *row, size_t pairs, float *even,
                          float *odd) {
    EACH_VECTOR_OF_PAIRS(i, pairs) {
        float_pair next = float_pair_unzip(float_pair_load(row + 2 * i));
        vf32 after = float_pair_unzip(float_pair_load(row + 2 * i + 2)).half[0];
        vf32_store(even + i, next.half[0]);
        vf32_store(odd + i, lift(by, false, 0, next.half[1], next.half[0], after));
    }
    DW_UNROLLED
    for (int turn = 1; turn < by->steps; turn++)
        lift_halves(by, false, turn, even, odd, pairs);
}

DW_INLINE void undo_along(const scheme *by, float *even, float *odd, size_t pairs, float *row) {
    DW_UNROLLED
    for (int turn = 0; turn < by->steps - 1; turn++)
        lift_halves(by, true, turn, even, odd, pairs);
    for (size_t i = 0; i < pairs; i += LANES) {
        vf32 lifted = lift_at(by, true, by->steps - 1, even + i, odd + i);
        float_pair_store(row + 2 * i, float_pair_zip(vf32_load(even + i), lifted));
    }
}

#define DEFINE_FAMILY(name, family)                                                                \
    static void name##_lift_down(float *const *rows, size_t count) {                               \
        lift_down(&dw_lifting_schemes[family], false, rows, count);                                \
    }                                                                                              \
    static void name##_undo_down(float *const *rows, size_t count) {                               \
        lift_down(&dw_lifting_schemes[family], true, rows, count);                                 \
    }                                                                                              \
    static void name##_lift_along(const float *row, size_t pairs, float *even, float *odd) {       \
        lift_along(&dw_lifting_schemes[family], row, pairs, even, odd);                            \
    }                                                                                              \
    static void name##_undo_along(float *even, float *odd, size_t pairs, float *row) {             \
        undo_along(&dw_lifting_schemes[family], even, odd, pairs, row);                            \
    }
#define KERNELS_OF(name) name##_lift_down, name##_undo_down, name##_lift_along, name##_undo_along

DEFINE_FAMILY(haar, DW_WAVELET_HAAR)
DEFINE_FAMILY(cdf53, DW_WAVELET_CDF53)
DEFINE_FAMILY(cdf97, DW_WAVELET_CDF97)

const dw_wavelet_kernels DW_KERNEL_TABLE(dw_wavelet) = {
    .families =
        {
            [DW_WAVELET_HAAR] = {KERNELS_OF(haar)},
            [DW_WAVELET_CDF53] = {KERNELS_OF(cdf53)},
            [DW_WAVELET_CDF97] = {KERNELS_OF(cdf97)},
        },
};
