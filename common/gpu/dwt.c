/* The dwt stage on images in the GPU's memory. It follows common/filter/transform_stage.c, with
 * whole planes in place of rows. */
#include "common/filter/dwt.h"

#include <stdlib.h>

#include "common/gpu/color.spv.h"
#include "common/gpu/depth.spv.h"
#include "common/gpu/quantiser.spv.h"
#include "common/gpu/stages.h"
#include "common/gpu/wavelet.h"
#include "common/image/image.h"

#define MAX_PLANES 4
#define TILE DW_SURFACE_TILE

typedef struct gpu_dwt {
    const dw_transform_stage *base;
    dw_gpu_job job;
    dw_gpu_wavelet wavelet;
    dw_gpu_buffer planes[MAX_PLANES], coefficients, surfaces;
    dw_gpu_gains to_steps, from_steps;
    dw_quantiser_parameters quantiser;
} gpu_dwt;

/* The images of one call. */
typedef struct images {
    const dw_gpu_buffer *pixels, *carried, *previous;
} images;

/* The wavelet's passes do the scaling, so that coefficients lie in memory counted in steps. */
static void copy_quantisers(gpu_dwt *stage, const dw_dwt_stage *settings) {
    const dw_planes *planes = &stage->base->planes, *grid = &stage->base->grid;
    stage->quantiser = (dw_quantiser_parameters){planes->width, planes->height, settings->levels,
                                                 grid->width, grid->height};
    for (unsigned level = 0; level < settings->levels; level++) {
        for (unsigned i = 0; i < DW_WAVELET_BANDS; i++) {
            dw_band_row band = {.level = level + 1,
                                .approximation = i == 0,
                                .gain = dw_wavelet_gain(settings->family, level + 1, i)};
            dw_quantiser quantiser = dw_dwt_quantiser(settings, &band);
            stage->to_steps.levels[level][i] = quantiser.steps_per_unit;
            stage->from_steps.levels[level][i] = dw_dwt_units_per_step(settings, &band);
            if (!band.approximation)
                stage->quantiser.thresholds[level] = quantiser.threshold;
        }
    }
}

static dw_status create(dw_device *device, void *cpu_stage, void **state, dw_error *error) {
    gpu_dwt *stage = *state = calloc(1, sizeof *stage);
    if (!stage)
        return dw_fail_memory(error);
    const dw_dwt_stage *settings = cpu_stage;
    stage->base = &settings->base;
    copy_quantisers(stage, settings);

    dw_gpu *gpu = (dw_gpu *)device;
    const dw_planes *planes = &stage->base->planes;
    size_t size = (size_t)planes->width * planes->height * sizeof(float);
    size_t tiles = (size_t)DW_DIVIDE_UP(planes->width, TILE) * DW_DIVIDE_UP(planes->height, TILE);
    for (unsigned i = 0; i < planes->count; i++)
        DW_TRY(dw_gpu_buffer_open(&stage->planes[i], gpu, size, error));
    DW_TRY(dw_gpu_buffer_open(&stage->coefficients, gpu, size, error));
    DW_TRY(dw_gpu_buffer_open(&stage->surfaces, gpu, tiles * 2 * sizeof(int32_t), error));
    DW_TRY(dw_gpu_wavelet_open(&stage->wavelet, gpu, settings->family, settings->levels, planes,
                               error));
    return dw_gpu_job_open(&stage->job, gpu, error);
}

static void destroy(void *state) {
    gpu_dwt *stage = state;
    dw_gpu_job_close(&stage->job);
    dw_gpu_wavelet_close(&stage->wavelet);
    for (unsigned i = 0; i < MAX_PLANES; i++)
        dw_gpu_buffer_close(&stage->planes[i]);
    dw_gpu_buffer_close(&stage->coefficients);
    dw_gpu_buffer_close(&stage->surfaces);
    free(stage);
}

/* ---- Passes ---- */

static void run_over(gpu_dwt *stage, dw_gpu_dispatch *dispatch, uint32_t width, uint32_t height) {
    dispatch->groups[0] = DW_DIVIDE_UP(width, DW_GPU_GROUP_WIDTH);
    dispatch->groups[1] = DW_DIVIDE_UP(height, DW_GPU_GROUP_HEIGHT);
    dw_gpu_job_dispatch(&stage->job, dispatch);
}

static void run_color(gpu_dwt *stage, const images *work, uint32_t pass) {
    const dw_planes *planes = &stage->base->planes;
    dw_color_parameters parameters = {planes->width, planes->height};
    dw_gpu_dispatch dispatch = {DW_GPU_SHADER(color, pass, planes->count),
                                .buffers = {work->pixels}, .parameters = &parameters,
                                .parameter_size = sizeof parameters};
    for (unsigned i = 0; i < planes->count; i++)
        dispatch.buffers[1 + i] = &stage->planes[i];
    run_over(stage, &dispatch, planes->width, planes->height);
}

static dw_depth_parameters depth_parameters(const dw_transform_stage *base, const images *work) {
    return (dw_depth_parameters){
        .width = base->format.width,
        .height = base->format.height,
        .hole = base->scale.hole,
        .knee = base->scale.knee,
        .growth = base->scale.growth,
        .tolerance = base->scale.tolerance,
        .has_previous = work->previous != NULL,
        .patches = dw_transform_patches_at(base, 0),
        .holes = dw_transform_holes_at(base, 0),
        .hole_stride = dw_bit_row_size(base->format.width) / 2,
        .end = base->carried.width * base->carried.height,
    };
}

static void run_depth(gpu_dwt *stage, const images *work, uint32_t pass) {
    dw_depth_parameters given = depth_parameters(stage->base, work);
    dw_gpu_dispatch dispatch = {
        DW_GPU_SHADER(depth, pass, stage->base->scale.metric),
        .buffers = {work->pixels, stage->planes, &stage->surfaces, work->carried, work->previous},
        .parameters = &given,
        .parameter_size = sizeof given,
    };
    if (pass == DW_PASS_FIND_SURFACES)
        run_over(stage, &dispatch, DW_DIVIDE_UP(given.width, TILE),
                 DW_DIVIDE_UP(given.height, TILE));
    else if (pass == DW_PASS_FILL_TILES)
        run_over(stage, &dispatch, DW_DIVIDE_UP(given.height, TILE), 1);
    else if (pass == DW_PASS_MARK_HOLES)
        run_over(stage, &dispatch, given.hole_stride,
                 DW_DIVIDE_UP(given.end - given.holes, given.hole_stride));
    else
        run_over(stage, &dispatch, given.width, given.height);
}

static void run_quantiser(gpu_dwt *stage, const images *work, unsigned plane, bool restore) {
    dw_quantiser_parameters given = stage->quantiser;
    given.grid_start = (int)plane * given.grid_width * given.grid_height;
    given.has_previous = work->previous != NULL;
    dw_gpu_dispatch dispatch = {DW_GPU_SHADER(quantiser, restore),
                                .buffers = {&stage->coefficients, work->carried, work->previous},
                                .parameters = &given, .parameter_size = sizeof given};
    run_over(stage, &dispatch, given.width, given.height);
}

/* ---- The stage ---- */

static void analyse(gpu_dwt *stage, const images *work) {
    for (unsigned i = 0; i < stage->base->planes.count; i++) {
        dw_gpu_wavelet_analyse(&stage->wavelet, &stage->job, &stage->to_steps, &stage->planes[i],
                               &stage->coefficients);
        run_quantiser(stage, work, i, false);
    }
}

static void synthesise(gpu_dwt *stage, const images *work) {
    for (unsigned i = 0; i < stage->base->planes.count; i++) {
        run_quantiser(stage, work, i, true);
        dw_gpu_wavelet_synthesise(&stage->wavelet, &stage->job, &stage->from_steps,
                                  &stage->coefficients, &stage->planes[i]);
    }
}

static void forward_depth(gpu_dwt *stage, const images *work) {
    run_depth(stage, work, DW_PASS_FIND_SURFACES);
    if (!work->previous)
        run_depth(stage, work, DW_PASS_FILL_TILES);
    run_depth(stage, work, DW_PASS_TO_PLANES);
    analyse(stage, work);
    synthesise(stage, work);
    run_depth(stage, work, DW_PASS_PATCH);
    run_depth(stage, work, DW_PASS_MARK_HOLES);
}

static dw_status forward(void *state, const dw_image *input, const void *previous,
                         const void *output, dw_error *error) {
    gpu_dwt *stage = state;
    images work = {input->pixels, output, previous};
    DW_TRY(dw_gpu_job_begin(&stage->job, error));
    if (dw_pixel_is_depth(stage->base->format.pixel)) {
        forward_depth(stage, &work);
    } else {
        run_color(stage, &work, DW_PASS_TO_PLANES);
        analyse(stage, &work);
    }
    return dw_gpu_job_submit(&stage->job, error);
}

static dw_status inverse(void *state, const void *carried, const void *pixels, dw_error *error) {
    gpu_dwt *stage = state;
    images work = {pixels, carried};
    DW_TRY(dw_gpu_job_begin(&stage->job, error));
    synthesise(stage, &work);
    if (dw_pixel_is_depth(stage->base->format.pixel))
        run_depth(stage, &work, DW_PASS_FROM_PLANES);
    else
        run_color(stage, &work, DW_PASS_FROM_PLANES);
    return dw_gpu_job_submit(&stage->job, error);
}

const dw_device_stage_type dw_gpu_dwt = {
    .name = "dwt",
    .create = create,
    .destroy = destroy,
    .forward = forward,
    .inverse = inverse,
};
