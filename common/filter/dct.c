/* The dct stage. Its grid is 8 x 8 small pictures, one for each frequency, so that the zeros of the
 * high ones lie together; rows and columns of them that `keep` empties are left out. */
#include "common/transform/dct.h"

#include <string.h>

#include "common/base/error.h"
#include "common/filter/transform_stage.h"

enum { QUALITY, KEEP, TOLERANCE };

#define SIDE DW_DCT_SIDE
#define FREQUENCIES (SIDE * SIDE)

typedef struct dct_stage {
    dw_transform_stage base;
    const dw_dct_float_kernels *kernels;
    uint32_t across, down; /* blocks */
    bool kept[SIDE][SIDE];
    size_t row_stride, band_stride;
    float *scratch; /* for each thread: a strip's rows, then its bands */
} dct_stage;

typedef struct job {
    const dct_stage *stage;
    dw_row_reader *read;
    dw_row_writer *write;
    void *context;
    const uint16_t *known; /* the previous words when analysing, and these when synthesising */
    uint16_t *words;
} job;

static size_t scratch_floats(const dct_stage *stage) {
    return dw_thread_floats(SIDE * stage->row_stride + FREQUENCIES * stage->band_stride);
}

static size_t band_at(const dct_stage *stage, size_t plane, size_t u, size_t v, size_t strip) {
    const dw_planes *grid = &stage->base.grid;
    return (plane * grid->height + u * stage->down + strip) * grid->width + v * stage->across;
}

static void quantise_bands(const job *work, const float *bands, size_t plane, size_t strip) {
    const dct_stage *stage = work->stage;
    dw_quantiser quantiser = {1 / (stage->base.step * DW_SAMPLE_UNIT)};
    for (size_t u = 0; u * stage->down < stage->base.grid.height; u++) {
        for (size_t v = 0; v * stage->across < stage->base.grid.width; v++) {
            size_t at = band_at(stage, plane, u, v, strip);
            quantiser.threshold = u + v > 0 ? DW_QUANTISER_DEAD_ZONE : 0;
            if (stage->kept[u][v])
                stage->base.quantiser->quantise(
                    quantiser, bands + (SIDE * u + v) * stage->band_stride,
                    work->known ? work->known + at : NULL, work->words + at, stage->across,
                    stage->base.grid.width);
            else
                memset(work->words + at, 0, stage->across * sizeof *work->words);
        }
    }
}

static void restore_bands(const job *work, float *bands, size_t plane, size_t strip) {
    const dct_stage *stage = work->stage;
    for (size_t u = 0; u < SIDE; u++) {
        for (size_t v = 0; v < SIDE; v++, bands += stage->band_stride) {
            if (stage->kept[u][v])
                stage->base.quantiser->restore(stage->base.step * DW_SAMPLE_UNIT,
                                               work->known + band_at(stage, plane, u, v, strip),
                                               bands, stage->across, stage->base.grid.width);
            else
                memset(bands, 0, stage->across * sizeof *bands);
        }
    }
}

static void analyse_strip(void *context, dw_slice slice, unsigned thread) {
    const uint32_t strip = slice.index;
    const job *work = context;
    const dct_stage *stage = work->stage;
    const dw_planes *planes = &stage->base.planes;
    float *rows = stage->scratch + thread * scratch_floats(stage);
    float *bands = rows + SIDE * stage->row_stride;

    for (uint32_t y = 0; y < SIDE; y++)
        work->read(work->context, DW_MIN(strip * SIDE + y, planes->height - 1),
                   rows + y * stage->row_stride, thread);
    for (size_t plane = 0; plane < planes->count; plane++, rows += dw_planes_stride(planes)) {
        for (size_t x = planes->width; x % SIDE; x++)
            for (size_t y = 0; y < SIDE; y++)
                rows[y * stage->row_stride + x] = rows[y * stage->row_stride + x - 1];
        stage->kernels->forward(rows, stage->row_stride, bands, stage->band_stride, planes->width);
        quantise_bands(work, bands, plane, strip);
    }
}

static void synthesise_strip(void *context, dw_slice slice, unsigned thread) {
    const uint32_t strip = slice.index;
    const job *work = context;
    const dct_stage *stage = work->stage;
    const dw_planes *planes = &stage->base.planes;
    float *rows = stage->scratch + thread * scratch_floats(stage);
    float *bands = rows + SIDE * stage->row_stride;

    for (size_t plane = 0; plane < planes->count; plane++) {
        restore_bands(work, bands, plane, strip);
        stage->kernels->inverse(bands, stage->band_stride, rows + plane * dw_planes_stride(planes),
                                stage->row_stride, planes->width);
    }
    for (uint32_t y = 0; y < SIDE && strip * SIDE + y < planes->height; y++)
        work->write(work->context, strip * SIDE + y, rows + y * stage->row_stride, thread);
}

static void analyse(void *state, dw_row_reader *read, void *context, const uint16_t *previous,
                    uint16_t *words) {
    const dct_stage *stage = state;
    job work = {stage, .read = read, .context = context, .known = previous, .words = words};
    dw_strips_run(stage->base.workers, stage->down, analyse_strip, &work);
}

static void synthesise(void *state, const uint16_t *words, dw_row_writer *write, void *context) {
    const dct_stage *stage = state;
    job work = {stage, .write = write, .context = context, .known = words};
    dw_strips_run(stage->base.workers, stage->down, synthesise_strip, &work);
}

/* Keeps the first frequencies in JPEG's zigzag order, and sizes the grid to hold them. */
static void choose_frequencies(dct_stage *stage, unsigned keep) {
    dw_planes *grid = &stage->base.grid;
    for (unsigned diagonal = 0; keep > 0; diagonal++) {
        for (unsigned i = 0; i <= diagonal && keep > 0; i++) {
            unsigned u = diagonal % 2 ? i : diagonal - i, v = diagonal - u;
            if (u >= SIDE || v >= SIDE)
                continue;
            stage->kept[u][v] = true;
            grid->width = DW_MAX(grid->width, (v + 1) * stage->across);
            grid->height = DW_MAX(grid->height, (u + 1) * stage->down);
            keep--;
        }
    }
}

static dw_status create(const dw_stage_setup *setup, void **state, dw_stage_traits *traits,
                        dw_error *error) {
    static const dw_transform transform = {analyse, synthesise};
    const double *values = setup->values;
    dct_stage *stage = *state = dw_scratch_create(sizeof *stage);
    if (!stage)
        return dw_fail_memory(error);
    dw_planes planes = dw_transform_planes(&setup->format);
    stage->base = (dw_transform_stage){&transform, .planes = planes, .grid.count = planes.count};
    stage->kernels = DW_KERNELS(dw_dct_float);
    stage->across = DW_DIVIDE_UP(planes.width, SIDE);
    stage->down = DW_DIVIDE_UP(planes.height, SIDE);
    choose_frequencies(stage, values[KEEP]);

    stage->row_stride = dw_planes_stride(&planes) * planes.count;
    stage->band_stride = DW_ROUND_UP(stage->across, 32);
    stage->scratch = dw_scratch_create(dw_workers_count(setup->workers) * scratch_floats(stage) *
                                       sizeof *stage->scratch);
    /* Whole coefficients would only be a dearer way to send the very same picture. */
    traits->idle = values[QUALITY] == 100 && values[KEEP] == FREQUENCIES;
    bool opened =
        dw_transform_stage_open(&stage->base, setup, values[QUALITY], values[TOLERANCE], traits);
    return opened && stage->scratch ? DW_OK : dw_fail_memory(error);
}

static void destroy(void *state) {
    dct_stage *stage = state;
    dw_transform_stage_close(&stage->base);
    dw_scratch_destroy(stage->scratch);
    dw_scratch_destroy(stage);
}

const dw_stage_type dw_stage_dct = {
    .syntax = {"dct",
               "sends quantised cosine coefficients of 8x8 blocks",
               {
                   [QUALITY] = DW_QUALITY_OPTION,
                   [KEEP] = {"keep", "coefficients of each block, lowest frequencies first",
                             FREQUENCIES, 1, FREQUENCIES},
                   [TOLERANCE] = DW_TOLERANCE_OPTION,
               }},
    .create = create,
    .destroy = destroy,
    .forward = dw_transform_stage_forward,
    .inverse = dw_transform_stage_inverse,
};
