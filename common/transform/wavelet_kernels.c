/* The weights and the order of operations are part of the format (proto/carried-forms.md). */
#include "common/transform/wavelet_kernels.h"

#include "common/transform/lanes.h"

#define LANES DW_LANES(float)
#define MAX_STEPS DW_WAVELET_REACH

/* Each step adds its weight times the sum of the two neighbours to every other sample. */
typedef struct scheme {
    int steps;
    float weights[MAX_STEPS];
    bool paired;  /* both neighbours are the other sample of the pair */
    bool rounded; /* with these biases, rounding to nearest gives the floors of JPEG 2000 */
    float biases[MAX_STEPS];
} scheme;

static const scheme haar = {2, {-0.5F, 0.25F}, .paired = true};
static const scheme cdf53 = {2, {-0.5F, 0.25F}, .rounded = true, .biases = {0.25F, 0.125F}};
static const scheme cdf97 = {4, {-1.586134342F, -0.052980119F, 0.882911076F, 0.443506852F}};

DW_INLINE bool changes_odd(bool undo, int turn) {
    return turn % 2 == undo;
}

DW_INLINE vf32 lift(const scheme *by, bool undo, int turn, vf32 target, vf32 before, vf32 after) {
    int step = undo ? by->steps - 1 - turn : turn;
    if (by->paired)
        before = after = changes_odd(undo, turn) ? before : after;
    vf32 change = (before + after) * by->weights[step];
    if (by->rounded)
        change = float_round(change + by->biases[step]);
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

typedef struct halves {
    vf32 even, odd;
} halves;

DW_INLINE halves load_unzipped(const float *row) {
    float_pair run = float_pair_load(row);
    return (halves){DW_SHUFFLE(32, run.half[0], run.half[1], DW_EVEN_LANES),
                    DW_SHUFFLE(32, run.half[0], run.half[1], DW_ODD_LANES)};
}

DW_INLINE void store_zipped(float *row, halves pairs) {
    float_pair_store(row, (float_pair){{DW_SHUFFLE(32, pairs.even, pairs.odd, DW_ZIP_LOW),
                                        DW_SHUFFLE(32, pairs.even, pairs.odd, DW_ZIP_HIGH)}});
}

/* Takes the next pairs of a row through all the steps; `last` has what each step got before. A step
 * that needs the pair to the right works one pair late instead, so the results lag by steps / 2. */
DW_INLINE halves lift_pairs(const scheme *by, bool undo, halves next, halves *last) {
    DW_UNROLLED
    for (int turn = 0; turn < by->steps; turn++) {
        halves left = {DW_SHUFFLE(32, last[turn].even, next.even, DW_ONE_LANE_BACK),
                       DW_SHUFFLE(32, last[turn].odd, next.odd, DW_ONE_LANE_BACK)};
        last[turn] = next;
        if (changes_odd(undo, turn))
            next = (halves){left.even, lift(by, undo, turn, left.odd, left.even, next.even)};
        else
            next.even = lift(by, undo, turn, next.even, left.odd, next.odd);
    }
    return next;
}

DW_INLINE void lift_along(const scheme *by, const float *row, size_t pairs, float *even,
                          float *odd) {
    halves last[MAX_STEPS] = {0};
    for (size_t i = 0; i < pairs + by->steps; i += LANES) {
        halves lifted = lift_pairs(by, false, load_unzipped(row + 2 * i - by->steps), last);
        vf32_store(even + i - by->steps, lifted.even);
        vf32_store(odd + i - by->steps, lifted.odd);
    }
}

DW_INLINE void undo_along(const scheme *by, const float *even, const float *odd, size_t pairs,
                          float *row) {
    halves last[MAX_STEPS] = {0};
    for (size_t i = 0; i < pairs + by->steps; i += LANES) {
        halves next = {vf32_load(even + i - by->steps / 2), vf32_load(odd + i - by->steps / 2)};
        store_zipped(row + 2 * i - 2 * by->steps, lift_pairs(by, true, next, last));
    }
}

#define DEFINE_FAMILY(name)                                                                        \
    static void name##_lift_down(float *const *rows, size_t count) {                               \
        lift_down(&name, false, rows, count);                                                      \
    }                                                                                              \
    static void name##_undo_down(float *const *rows, size_t count) {                               \
        lift_down(&name, true, rows, count);                                                       \
    }                                                                                              \
    static void name##_lift_along(const float *row, size_t pairs, float *even, float *odd) {       \
        lift_along(&name, row, pairs, even, odd);                                                  \
    }                                                                                              \
    static void name##_undo_along(const float *even, const float *odd, size_t pairs, float *row) { \
        undo_along(&name, even, odd, pairs, row);                                                  \
    }
#define KERNELS_OF(name) name##_lift_down, name##_undo_down, name##_lift_along, name##_undo_along

DEFINE_FAMILY(haar)
DEFINE_FAMILY(cdf53)
DEFINE_FAMILY(cdf97)

static void unzip(const float *row, size_t pairs, float *even, float *odd) {
    for (size_t i = 0; i < pairs; i += LANES) {
        halves next = load_unzipped(row + 2 * i);
        vf32_store(even + i, next.even);
        vf32_store(odd + i, next.odd);
    }
}

static void zip(const float *even, const float *odd, size_t pairs, float *row) {
    for (size_t i = 0; i < pairs; i += LANES)
        store_zipped(row + 2 * i, (halves){vf32_load(even + i), vf32_load(odd + i)});
}

static void scale(const float *from, float *to, size_t count, float factor) {
    for (size_t i = 0; i < count; i += LANES)
        store_within(to + i, (vu8)(vf32_load(from + i) * factor), (count - i) * sizeof *to);
}

static void weighted_sum(const float *const *rows, const float *weights, unsigned row_count,
                         float *to, size_t count) {
    for (size_t i = 0; i < count; i += LANES) {
        vf32 sum = {0};
        for (unsigned row = 0; row < row_count; row++)
            sum += vf32_load(rows[row] + i) * weights[row];
        store_within(to + i, (vu8)sum, (count - i) * sizeof *to);
    }
}

const dw_wavelet_kernels DW_KERNEL_TABLE(dw_wavelet) = {
    .families =
        {
            [DW_WAVELET_HAAR] = {2, 1.41421356F, -0.70710678F, KERNELS_OF(haar)},
            [DW_WAVELET_CDF53] = {2, 1.41421356F, -0.70710678F, KERNELS_OF(cdf53)},
            [DW_WAVELET_CDF97] = {4, 1.149604399F, -0.869864452F, KERNELS_OF(cdf97)},
        },
    .unzip = unzip,
    .zip = zip,
    .scale = scale,
    .weighted_sum = weighted_sum,
};
