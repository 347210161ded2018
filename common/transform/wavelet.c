#include "common/transform/wavelet.h"

#include <string.h>

#include "common/base/buffer.h"
#include "common/transform/wavelet_kernels.h"

#define REACH DW_WAVELET_REACH
#define MARGIN DW_WAVELET_MARGIN
#define MIN_SLICE_ROWS 32U /* slices overlap, so thin ones mostly repeat each other's work */

typedef struct level {
    dw_planes planes; /* of its input */
    float *image;     /* that input, a row of each plane in turn; NULL for the first level */
    float gains[DW_WAVELET_BANDS];
} level;

struct dw_wavelet {
    const dw_lifting_scheme *scheme;
    const dw_lifting *lifting;
    dw_workers *workers;
    unsigned level_count;
    level levels[DW_MAX_WAVELET_LEVELS];
    float *scratch;
    size_t scratch_floats; /* for each thread */
};

/* One level of one transform. */
typedef struct pass {
    const dw_wavelet *wavelet;
    bool synthesis;
    dw_row_reader *read_row;
    dw_row_writer *write_row;
    dw_band_reader *read_band;
    dw_band_writer *write_band;
    void *row_context, *band_context;

    unsigned level, slices;
    struct {
        int at, twin;
    } outside[2 * REACH]; /* the samples beyond a row's ends */
} pass;

/* What one thread works in. */
typedef struct slice {
    const pass *pass;
    const level *level;
    unsigned thread;
    size_t stride, row_floats;
    float *halves[2]; /* the even and the odd samples of one row */
} slice;

static size_t row_floats(const dw_planes *planes) {
    return dw_planes_stride(planes) * planes->count;
}

static size_t half_floats(const dw_planes *planes) {
    return DW_ROUND_UP(planes->width / 2 + 1, MARGIN) + 2 * MARGIN;
}

/* ---- Along a row ---- */

/* Describes the half of row `y` that holds its even or its odd samples. */
static dw_band_row band_of(const slice *part, uint32_t y, bool odd) {
    const dw_planes *planes = &part->level->planes;
    uint32_t evens = dw_wavelet_side(planes->width, 1);
    return (dw_band_row){
        .x = odd ? evens : 0,
        .y = y / 2 + (y % 2 ? dw_wavelet_side(planes->height, 1) : 0),
        .count = odd ? planes->width - evens : evens,
        .level = part->pass->level + 1,
        .approximation = !odd && y % 2 == 0,
        .gain = part->level->gains[y % 2 * 2 + odd],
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

static void split_row(const slice *part, uint32_t y, float *row) {
    const pass *work = part->pass;
    dw_band_row low = band_of(part, y, false), high = band_of(part, y, true);
    for (; low.plane < part->level->planes.count; low.plane++, high.plane++, row += part->stride) {
        for (size_t i = 0; i < DW_COUNT(work->outside); i++)
            row[work->outside[i].at] = row[work->outside[i].twin];
        work->wavelet->lifting->lift_along(row, low.count, part->halves[0], part->halves[1]);
        float *next = next_input(part, &low);
        if (next)
            memcpy(next, part->halves[0], low.count * sizeof *next);
        else
            work->write_band(work->band_context, &low, part->halves[0]);
        work->write_band(work->band_context, &high, part->halves[1]);
    }
}

static void merge_row(const slice *part, uint32_t y, float *row) {
    const pass *work = part->pass;
    dw_band_row low = band_of(part, y, false), high = band_of(part, y, true);
    for (; low.plane < part->level->planes.count; low.plane++, high.plane++, row += part->stride) {
        const float *next = next_input(part, &low);
        if (next)
            memcpy(part->halves[0], next, low.count * sizeof *next);
        else
            work->read_band(work->band_context, &low, part->halves[0]);
        work->read_band(work->band_context, &high, part->halves[1]);
        for (size_t i = 0; i < DW_COUNT(work->outside); i++) {
            int at = work->outside[i].at, twin = work->outside[i].twin;
            part->halves[at & 1][at >> 1] = twin < 0 ? 0 : part->halves[at & 1][twin >> 1];
        }
        work->wavelet->lifting->undo_along(part->halves[0], part->halves[1], low.count, row);
    }
}

/* ---- Down the columns ---- */

static void take_row(const slice *part, int at, float *row) {
    const pass *work = part->pass;
    int y = dw_wavelet_extend(work->wavelet->scheme->paired, work->synthesis, at,
                              part->level->planes.height);
    if (y < 0)
        memset(row, 0, part->row_floats * sizeof *row);
    else if (work->synthesis)
        merge_row(part, y, row);
    else if (part->level->image)
        memcpy(row, part->level->image + y * part->row_floats, part->row_floats * sizeof *row);
    else
        work->read_row(work->row_context, y, row, part->thread);
}

static void give_row(const slice *part, uint32_t y, float *row) {
    const pass *work = part->pass;
    if (!work->synthesis)
        split_row(part, y, row);
    else if (part->level->image)
        memcpy(part->level->image + y * part->row_floats, row, part->row_floats * sizeof *row);
    else
        work->write_row(work->row_context, y, row, part->thread);
}

/* Rows pass through a window, in which each step trails the one before by a row. A slice starts as
 * many rows early as there are steps, so its results do not depend on where it is cut. */
static void transform_slice(void *context, dw_slice strip, unsigned thread) {
    const pass *work = context;
    const dw_wavelet *wavelet = work->wavelet;
    const level *input = &wavelet->levels[work->level];
    int height = input->planes.height, steps = wavelet->scheme->steps;
    int top = height * strip.index / work->slices, end = height * (strip.index + 1) / work->slices;

    float *scratch = wavelet->scratch + thread * wavelet->scratch_floats + MARGIN;
    size_t half = half_floats(&input->planes);
    slice part = {work,
                  input,
                  thread,
                  dw_planes_stride(&input->planes),
                  row_floats(&input->planes),
                  {scratch, scratch + half}};
    float *window[REACH + 2];
    for (int i = 0; i < REACH + 2; i++)
        window[i] = scratch + 2 * half + i * part.row_floats;

    for (int y = top - steps; y < end + steps; y++) {
        float *oldest = window[0];
        for (int i = 0; i <= steps; i++)
            window[i] = window[i + 1];
        window[steps + 1] = oldest;
        take_row(&part, y, oldest);
        size_t count = part.row_floats - part.stride + input->planes.width;
        if (work->synthesis && y % 2 != 0)
            wavelet->lifting->undo_down(window, count);
        else if (!work->synthesis && y % 2 == 0)
            wavelet->lifting->lift_down(window, count);
        if (y - steps >= top)
            give_row(&part, y - steps, window[1]);
    }
}

static void run_level(pass *work) {
    const dw_wavelet *wavelet = work->wavelet;
    const dw_planes *planes = &wavelet->levels[work->level].planes;
    for (int i = 0; i < 2 * REACH; i++) {
        int at = work->outside[i].at = i - REACH + (i < REACH ? 0 : (int)planes->width);
        work->outside[i].twin =
            dw_wavelet_extend(wavelet->scheme->paired, work->synthesis, at, planes->width);
    }
    work->slices = DW_CLAMP(planes->height / MIN_SLICE_ROWS, 1, dw_workers_count(wavelet->workers));
    dw_strips_run(wavelet->workers, work->slices, transform_slice, work);
}

void dw_wavelet_analyse(dw_wavelet *wavelet, dw_row_reader *read, void *read_context,
                        dw_band_writer *write, void *write_context) {
    pass work = {wavelet, .read_row = read, .row_context = read_context, .write_band = write,
                 .band_context = write_context};
    for (work.level = 0; work.level < wavelet->level_count; work.level++)
        run_level(&work);
}

void dw_wavelet_synthesise(dw_wavelet *wavelet, dw_band_reader *read, void *read_context,
                           dw_row_writer *write, void *write_context) {
    pass work = {wavelet,
                 .synthesis = true,
                 .read_band = read,
                 .band_context = read_context,
                 .write_row = write,
                 .row_context = write_context};
    for (work.level = wavelet->level_count; work.level-- > 0;)
        run_level(&work);
}

/* ---- Setting up ---- */

float dw_wavelet_gain(dw_wavelet_family family, unsigned number, unsigned band) {
    float low = dw_lifting_schemes[family].low_gain, high = dw_lifting_schemes[family].high_gain;
    float gain = 1;
    for (unsigned finer = 1; finer < number; finer++)
        gain = gain * low * low;
    return gain * (band & 2 ? high : low) * (band & 1 ? high : low);
}

static bool take_memory(dw_wavelet *wavelet) {
    const dw_planes *planes = &wavelet->levels[0].planes;
    wavelet->scratch_floats =
        dw_thread_floats(MARGIN + 2 * half_floats(planes) + (REACH + 2) * row_floats(planes));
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
    *wavelet = (dw_wavelet){&dw_lifting_schemes[family], &DW_KERNELS(dw_wavelet)->families[family],
                            workers, levels};
    for (unsigned i = 0; i < levels; i++) {
        dw_planes input = {dw_wavelet_side(planes->width, i), dw_wavelet_side(planes->height, i),
                           planes->count};
        wavelet->levels[i] = (level){input};
        for (unsigned band = 0; band < DW_WAVELET_BANDS; band++)
            wavelet->levels[i].gains[band] = dw_wavelet_gain(family, i + 1, band);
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
