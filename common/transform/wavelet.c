#include "common/transform/wavelet.h"

#include "common/buffer.h"
#include "common/transform/wavelet_kernels.h"

#define MAX_STEPS 4
#define MIN_SLICE_ROWS 32U /* slices overlap, so thin ones mostly repeat each other's work */
#define MARGIN 32

/* Adds weight * (the sum of its two neighbours) to each odd or each even sample. */
typedef struct lifting_step {
    bool odd;
    float weight, bias;
} lifting_step;

typedef struct scheme {
    unsigned count;
    lifting_step steps[MAX_STEPS];
    float low_gain, high_gain;
    bool paired;  /* both neighbours are the other sample of the pair */
    bool rounded; /* with these biases, rounding to nearest gives the floors of JPEG 2000 */
} scheme;

static const scheme schemes[] = {
    [DW_WAVELET_HAAR] = {2, {{true, -0.5F}, {false, 0.25F}}, 1.41421356F, -0.70710678F,
                         .paired = true},
    [DW_WAVELET_CDF53] = {2, {{true, -0.5F, 0.25F}, {false, 0.25F, 0.125F}}, 1.41421356F,
                          -0.70710678F, .rounded = true},
    [DW_WAVELET_CDF97] = {4, {{true, -1.586134342F}, {false, -0.052980119F}, {true, 0.882911076F},
                              {false, 0.443506852F}}, 1.149604399F, -0.869864452F},
};

typedef struct level {
    dw_planes planes; /* of its input */
    float *image;     /* that input, a row of each plane in turn; NULL for the first level */
    float gain;       /* of that input */
} level;

struct dw_wavelet {
    const dw_wavelet_kernels *kernels;
    dw_workers *workers;
    scheme forward, backward;
    unsigned level_count;
    level levels[DW_MAX_WAVELET_LEVELS];
    float *scratch;
    size_t scratch_floats; /* for each thread */
};

/* One level of one transform. */
typedef struct pass {
    const dw_wavelet *wavelet;
    const scheme *scheme;
    unsigned level, slices;
    bool synthesis;
    dw_row_reader *read_row;
    dw_row_writer *write_row;
    dw_band_reader *read_band;
    dw_band_writer *write_band;
    void *row_context, *band_context;
} pass;

/* What one thread works in. */
typedef struct slice {
    const pass *pass;
    const level *level;
    unsigned thread;
    uint32_t first, end; /* the rows that it reads, taken as a whole image */
    size_t stride, row_floats;
    float *window; /* the last few of them, in a ring */
    float *even, *odd;
} slice;

static size_t row_floats(const dw_planes *planes) {
    return dw_planes_stride(planes) * planes->count;
}

static void apply(const pass *work, const lifting_step *step, float *target, const float *a,
                  const float *b, size_t count) {
    const dw_wavelet_kernels *kernels = work->wavelet->kernels;
    if (work->scheme->rounded)
        kernels->lift_rounded(target, a, b, count, step->weight, step->bias);
    else
        kernels->lift(target, a, b, count, step->weight);
}

/* ---- Along a row ---- */

static void lift_halves(const slice *part) {
    const scheme *lifting = part->pass->scheme;
    float *even = part->even, *odd = part->odd;
    size_t odds = part->level->planes.width / 2, evens = part->level->planes.width - odds;
    ptrdiff_t reach = !lifting->paired;
    for (unsigned i = 0; odds > 0 && i < lifting->count; i++) {
        const lifting_step *step = &lifting->steps[i];
        if (step->odd) {
            even[evens] = even[evens - 1];
            apply(part->pass, step, odd, even, even + reach, odds);
        } else {
            odd[-1] = odd[0];
            odd[odds] = lifting->paired ? 0 : odd[odds - 1];
            apply(part->pass, step, even, odd - reach, odd, evens);
        }
    }
}

/* Describes the half of row `y` that holds its even or its odd samples. */
static dw_band_row band_of(const slice *part, uint32_t plane, uint32_t y, bool odd) {
    const dw_planes *planes = &part->level->planes;
    const scheme *lifting = part->pass->scheme;
    uint32_t evens = dw_wavelet_side(planes->width, 1);
    return (dw_band_row){
        .plane = plane,
        .x = odd ? evens : 0,
        .y = y / 2 + (y % 2 ? dw_wavelet_side(planes->height, 1) : 0),
        .count = odd ? planes->width - evens : evens,
        .level = part->pass->level + 1,
        .approximation = !odd && y % 2 == 0,
        .gain = part->level->gain * (y % 2 ? lifting->high_gain : lifting->low_gain) *
                (odd ? lifting->high_gain : lifting->low_gain),
    };
}

/* Where the next level keeps this half row, or NULL if it is a result. */
static float *next_input(const slice *part, const dw_band_row *band) {
    if (!band->approximation || band->level == part->pass->wavelet->level_count)
        return NULL;
    const level *next = part->level + 1;
    return next->image + band->y * row_floats(&next->planes) +
           band->plane * dw_planes_stride(&next->planes);
}

static void split_row(const slice *part, uint32_t y, const float *row) {
    const pass *work = part->pass;
    for (uint32_t plane = 0; plane < part->level->planes.count; plane++) {
        dw_band_row low = band_of(part, plane, y, false), high = band_of(part, plane, y, true);
        work->wavelet->kernels->unzip(row + plane * part->stride, part->even, part->odd, low.count);
        lift_halves(part);
        float *next = next_input(part, &low);
        if (next)
            __builtin_memcpy(next, part->even, low.count * sizeof *next);
        else
            work->write_band(work->band_context, &low, part->even);
        work->write_band(work->band_context, &high, part->odd);
    }
}

static void merge_row(const slice *part, uint32_t y, float *row) {
    const pass *work = part->pass;
    for (uint32_t plane = 0; plane < part->level->planes.count; plane++) {
        dw_band_row low = band_of(part, plane, y, false), high = band_of(part, plane, y, true);
        const float *next = next_input(part, &low);
        if (next)
            __builtin_memcpy(part->even, next, low.count * sizeof *next);
        else
            work->read_band(work->band_context, &low, part->even);
        work->read_band(work->band_context, &high, part->odd);
        lift_halves(part);
        work->wavelet->kernels->zip(part->even, part->odd, row + plane * part->stride, low.count);
    }
}

/* ---- Down the columns ---- */

static float *window_row(const slice *part, uint32_t y) {
    return part->window + y % (part->pass->scheme->count + 2) * part->row_floats;
}

static void take_row(const slice *part, uint32_t y) {
    const pass *work = part->pass;
    float *row = window_row(part, y);
    if (work->synthesis)
        merge_row(part, y, row);
    else if (part->level->image)
        __builtin_memcpy(row, part->level->image + y * part->row_floats,
                         part->row_floats * sizeof *row);
    else
        work->read_row(work->row_context, y, row, part->thread);
}

static void give_row(const slice *part, uint32_t y) {
    const pass *work = part->pass;
    const float *row = window_row(part, y);
    if (!work->synthesis)
        split_row(part, y, row);
    else if (part->level->image)
        __builtin_memcpy(part->level->image + y * part->row_floats, row,
                         part->row_floats * sizeof *row);
    else
        work->write_row(work->row_context, y, row, part->thread);
}

static void lift_row(const slice *part, const lifting_step *step, uint32_t y) {
    if (y < part->first || y >= part->end || y % 2 != step->odd)
        return;
    uint32_t above = y > part->first ? y - 1 : y + 1, below = y + 1 < part->end ? y + 1 : y - 1;
    if (part->pass->scheme->paired)
        above = below = y ^ 1;
    if (above >= part->first && above < part->end)
        apply(part->pass, step, window_row(part, y), window_row(part, above),
              window_row(part, below), part->row_floats);
}

/* Each step trails the one before by a row. A false edge spoils one more row with each step, so a
 * slice reads that many beyond those it gives, and its results do not depend on where it is cut. */
static void transform_slice(void *context, dw_slice strip, unsigned thread) {
    const pass *work = context;
    const level *input = &work->wavelet->levels[work->level];
    uint32_t height = input->planes.height, lag = work->scheme->count;
    uint32_t top = height * strip.index / work->slices, bottom = height * (strip.index + 1) / work->slices;

    slice part = {work, input, thread, top - DW_MIN(top, lag), DW_MIN(bottom + lag, height),
                  dw_planes_stride(&input->planes), row_floats(&input->planes)};
    part.even = work->wavelet->scratch + thread * work->wavelet->scratch_floats + MARGIN;
    part.odd = part.even + DW_ROUND_UP(part.stride / 2, MARGIN) + MARGIN;
    part.window = part.odd + (part.odd - part.even);

    for (uint32_t y = part.first; y < bottom + lag; y++) {
        if (y < part.end)
            take_row(&part, y);
        for (uint32_t i = 0; i < DW_MIN(lag, y); i++)
            lift_row(&part, &work->scheme->steps[i], y - 1 - i);
        if (y >= top + lag)
            give_row(&part, y - lag);
    }
}

static void run_level(pass *work) {
    const dw_wavelet *wavelet = work->wavelet;
    unsigned most = wavelet->levels[work->level].planes.height / MIN_SLICE_ROWS;
    work->slices = DW_CLAMP(most, 1, dw_workers_count(wavelet->workers));
    dw_strips_run(wavelet->workers, work->slices, transform_slice, work);
}

void dw_wavelet_analyse(dw_wavelet *wavelet, dw_row_reader *read, void *read_context,
                        dw_band_writer *write, void *write_context) {
    pass work = {wavelet, &wavelet->forward, .read_row = read, .row_context = read_context,
                 .write_band = write, .band_context = write_context};
    for (work.level = 0; work.level < wavelet->level_count; work.level++)
        run_level(&work);
}

void dw_wavelet_synthesise(dw_wavelet *wavelet, dw_band_reader *read, void *read_context,
                           dw_row_writer *write, void *write_context) {
    pass work = {wavelet, &wavelet->backward, .synthesis = true, .read_band = read,
                 .band_context = read_context, .write_row = write, .row_context = write_context};
    for (work.level = wavelet->level_count; work.level-- > 0;)
        run_level(&work);
}

/* ---- Setting up ---- */

static scheme undoing(const scheme *forward) {
    scheme backward = *forward;
    for (unsigned i = 0; i < forward->count; i++) {
        lifting_step step = forward->steps[forward->count - 1 - i];
        backward.steps[i] = (lifting_step){step.odd, -step.weight, -step.bias};
    }
    return backward;
}

static bool take_memory(dw_wavelet *wavelet) {
    const dw_planes *planes = &wavelet->levels[0].planes;
    wavelet->scratch_floats =
        dw_planes_stride(planes) + 5 * MARGIN + (MAX_STEPS + 2) * row_floats(planes);
    wavelet->scratch = dw_scratch_create(dw_workers_count(wavelet->workers) *
                                         wavelet->scratch_floats * sizeof(float));
    for (level *next = wavelet->levels + 1; next < wavelet->levels + wavelet->level_count; next++) {
        next->image =
            dw_scratch_create(next->planes.height * row_floats(&next->planes) * sizeof(float));
        if (!next->image)
            return false;
    }
    return wavelet->scratch != NULL;
}

dw_wavelet *dw_wavelet_create(dw_wavelet_family family, unsigned levels, const dw_planes *planes,
                              dw_workers *workers) {
    dw_wavelet *wavelet = dw_scratch_create(sizeof *wavelet);
    if (!wavelet)
        return NULL;
    const scheme *forward = &schemes[family];
    *wavelet = (dw_wavelet){DW_KERNELS(dw_wavelet), workers, *forward, undoing(forward), levels};
    float gain = 1;
    for (unsigned i = 0; i < levels; i++) {
        dw_planes input = {dw_wavelet_side(planes->width, i), dw_wavelet_side(planes->height, i),
                           planes->count};
        wavelet->levels[i] = (level){input, .gain = gain};
        gain = gain * forward->low_gain * forward->low_gain;
    }
    if (take_memory(wavelet))
        return wavelet;
    dw_wavelet_destroy(wavelet);
    return NULL;
}

void dw_wavelet_destroy(dw_wavelet *wavelet) {
    if (!wavelet)
        return;
    for (unsigned i = 0; i < wavelet->level_count; i++)
        dw_scratch_destroy(wavelet->levels[i].image);
    dw_scratch_destroy(wavelet->scratch);
    dw_scratch_destroy(wavelet);
}

const dw_planes *dw_wavelet_planes(const dw_wavelet *wavelet) {
    return &wavelet->levels[0].planes;
}
