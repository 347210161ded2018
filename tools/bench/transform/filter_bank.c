/* With low-pass results at the even places and high-pass ones at the odd, both directions are the
 * same operation: one filter for the even outputs, and another for the odd. */
#include "tools/bench/transform/filter_bank.h"

#include "common/base/buffer.h"
#include "tools/bench/transform/row_kernels.h"

#define REACH DW_WAVELET_REACH
#define TAPS DW_FILTER_TAPS
#define SLICE_ROWS 32
#define MARGIN DW_WAVELET_MARGIN

typedef dw_filters filters;

static const filters analysis_filters[] = {
    [DW_WAVELET_HAAR] = {{{0, 0, 0, 0, 0.70710678F, 0.70710678F},
                          {0, 0, 0, 0.70710678F, -0.70710678F}}},
    [DW_WAVELET_CDF53] = {{{0, 0, -0.17677670F, 0.35355339F, 1.06066017F, 0.35355339F,
                            -0.17677670F},
                           {0, 0, 0, 0.35355339F, -0.70710678F, 0.35355339F}}},
    [DW_WAVELET_CDF97] = {{{0.03782846F, -0.02384947F, -0.11062440F, 0.37740286F, 0.85269868F,
                            0.37740286F, -0.11062440F, -0.02384947F, 0.03782846F},
                           {0, -0.06453888F, 0.04068942F, 0.41809227F, -0.78848562F, 0.41809227F,
                            0.04068942F, -0.06453888F}}},
};

struct dw_filter_bank {
    const dw_row_kernels *kernels;
    dw_workers *workers;
    dw_wavelet_family family;
    filters synthesis_filters;
    unsigned levels;
    uint32_t width, height;
    float *approximations[2]; /* levels take turns; the stride is the image's */
    size_t line_floats;
    float *lines; /* five for each thread */
};

typedef struct pass {
    const dw_filter_bank *bank;
    const filters *filters;
    bool synthesis;
    int width, height;
    const float *from, *from_approximation;
    float *to, *to_approximation;
} pass;

static int extend(const pass *work, int at, int length) {
    return dw_wavelet_extend(work->bank->family == DW_WAVELET_HAAR, work->synthesis, at, length);
}

/* Sums the rows that have a tap and are not NULL. */
static void convolve(const pass *work, int output, const float *rows[TAPS], float *to, int count) {
    float weights[TAPS];
    unsigned used = 0;
    for (int i = 0; i < TAPS; i++) {
        weights[used] = work->filters->taps[output % 2][i];
        rows[used] = rows[i];
        used += rows[i] && weights[used] != 0;
    }
    work->bank->kernels->weighted_sum(rows, weights, used, to, count);
}

/* Where one half of row `y` lies among the bands. */
static size_t band_at(const pass *work, int y, int odd) {
    return (size_t)(y / 2 + y % 2 * ((work->height + 1) / 2)) * work->bank->width +
           odd * ((work->width + 1) / 2);
}

static int half_width(const pass *work, int odd) {
    return (work->width + 1 - odd) / 2;
}

static void filter_along(const pass *work, float *const halves[2], float *const outputs[2]) {
    for (int i = 0; i < REACH; i++) {
        const int outside[] = {-1 - i, work->width + i};
        for (int side = 0; side < 2; side++) {
            int at = outside[side], twin = extend(work, at, work->width);
            halves[at & 1][at >> 1] = twin < 0 ? 0 : halves[twin & 1][twin >> 1];
        }
    }
    for (int odd = 0; odd < 2; odd++) {
        const float *rows[TAPS];
        for (int i = 0, at = odd - REACH; i < TAPS; i++, at++)
            rows[i] = halves[at & 1] + (at >> 1);
        convolve(work, odd, rows, outputs[odd], half_width(work, odd));
    }
}

static void analyse_row(const pass *work, int y, float *const lines[5]) {
    const float *rows[TAPS];
    for (int i = 0; i < TAPS; i++)
        rows[i] =
            work->from + (size_t)extend(work, y + i - REACH, work->height) * work->bank->width;
    convolve(work, y, rows, lines[2], work->width);
    work->bank->kernels->unzip(lines[2], half_width(work, 0), lines[0], lines[1]);
    float *low = y % 2 ? work->to : work->to_approximation;
    filter_along(work, lines,
                 (float *[]){low + band_at(work, y, 0), work->to + band_at(work, y, 1)});
}

static void synthesise_row(const pass *work, int y, float *const lines[5]) {
    for (int odd = 0; odd < 2; odd++) {
        const float *rows[TAPS];
        for (int i = 0; i < TAPS; i++) {
            int at = extend(work, y + i - REACH, work->height);
            const float *bands = odd || at % 2 ? work->from : work->from_approximation;
            rows[i] = at < 0 ? NULL : bands + band_at(work, at, odd);
        }
        convolve(work, y, rows, lines[odd], half_width(work, odd));
    }
    filter_along(work, lines, lines + 2);
    work->bank->kernels->zip(lines[2], lines[3], half_width(work, 0), lines[4]);
    work->bank->kernels->scale(lines[4], work->to + (size_t)y * work->bank->width, work->width, 1);
}

static void filter_slice(void *context, unsigned slice, unsigned thread) {
    const pass *work = context;
    float *lines[5];
    for (size_t i = 0; i < 5; i++)
        lines[i] = work->bank->lines + (5 * thread + i) * work->bank->line_floats + MARGIN;
    for (int y = slice * SLICE_ROWS, end = DW_MIN(y + SLICE_ROWS, work->height); y < end; y++)
        (work->synthesis ? synthesise_row : analyse_row)(work, y, lines);
}

static void run_level(pass *work, unsigned level) {
    work->width = dw_wavelet_side(work->bank->width, level);
    work->height = dw_wavelet_side(work->bank->height, level);
    dw_workers_run(work->bank->workers, DW_DIVIDE_UP(work->height, SLICE_ROWS), filter_slice, work);
}

void dw_filter_bank_forward(dw_filter_bank *bank, const float *samples, float *coefficients) {
    pass work = {bank, &analysis_filters[bank->family], .from = samples, .to = coefficients};
    for (unsigned level = 0; level < bank->levels; level++) {
        bool last = level + 1 == bank->levels;
        work.to_approximation = last ? coefficients : bank->approximations[level % 2];
        run_level(&work, level);
        work.from = work.to_approximation;
    }
}

void dw_filter_bank_inverse(dw_filter_bank *bank, const float *coefficients, float *samples) {
    pass work = {bank, &bank->synthesis_filters, .synthesis = true, .from = coefficients,
                 .from_approximation = coefficients};
    for (unsigned level = bank->levels; level-- > 0;) {
        work.to = level == 0 ? samples : bank->approximations[level % 2];
        run_level(&work, level);
        work.from_approximation = work.to;
    }
}

/* Each band is undone by the other band's filter with alternate signs. */
dw_filters dw_filters_of(dw_wavelet_family family, bool for_synthesis) {
    const filters *analysis = &analysis_filters[family];
    filters synthesis;
    for (int odd = 0; odd < 2; odd++)
        for (int i = 0; i < TAPS; i++)
            synthesis.taps[odd][i] = i % 2 ? analysis->taps[odd][i] : -analysis->taps[!odd][i];
    return for_synthesis ? synthesis : *analysis;
}

dw_filter_bank *dw_filter_bank_create(dw_wavelet_family family, unsigned levels, uint32_t width,
                                      uint32_t height, dw_workers *workers) {
    dw_filter_bank *bank = dw_scratch_create(sizeof *bank);
    if (!bank)
        return NULL;
    *bank = (dw_filter_bank){DW_KERNELS(dw_row),
                             workers,
                             family,
                             dw_filters_of(family, true),
                             levels,
                             width,
                             height,
                             .line_floats = DW_ROUND_UP(width, MARGIN) + 3 * MARGIN};
    bank->lines =
        dw_scratch_create(5 * dw_workers_count(workers) * bank->line_floats * sizeof(float));
    for (int i = 0; i < 2; i++)
        bank->approximations[i] = dw_scratch_create(sizeof(float) * width * ((height + 1) / 2));
    if (bank->lines && bank->approximations[0] && bank->approximations[1])
        return bank;
    dw_filter_bank_destroy(bank);
    return NULL;
}

void dw_filter_bank_destroy(dw_filter_bank *bank) {
    if (!bank)
        return;
    dw_scratch_destroy(bank->approximations[0]);
    dw_scratch_destroy(bank->approximations[1]);
    dw_scratch_destroy(bank->lines);
    dw_scratch_destroy(bank);
}
