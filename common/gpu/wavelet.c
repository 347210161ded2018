#include "common/gpu/wavelet.h"

#include <string.h>

#include "common/gpu/lifting.spv.h"
#include "common/transform/lifting_schemes.h"

#define MIN_STRIP_ROWS 4
#define MAX_STRIP_ROWS 16
#define WANTED_STRIPS 65536

/* The constants of wavelet_pass.glsl. */
enum { STEPS, PAIRED, ROUNDED, UNDO, ALIGNED };

dw_status dw_gpu_wavelet_open(dw_gpu_wavelet *wavelet, dw_gpu *gpu, dw_wavelet_family family,
                              unsigned levels, const dw_planes *plane, dw_error *error) {
    const dw_lifting_scheme *scheme = &dw_lifting_schemes[family];
    *wavelet = (dw_gpu_wavelet){
        family, levels, plane->width, plane->height,
        .shader = DW_GPU_SHADER(lifting, scheme->steps, scheme->paired, scheme->rounded)};
    for (int step = 0; step < scheme->steps; step++) {
        int undone = scheme->steps - 1 - step;
        wavelet->analysis_weights[2 * step] = scheme->weights[step];
        wavelet->analysis_weights[2 * step + 1] = scheme->biases[step];
        wavelet->synthesis_weights[2 * step] = scheme->weights[undone];
        wavelet->synthesis_weights[2 * step + 1] = scheme->biases[undone];
    }
    for (unsigned i = 0; i < 2; i++) {
        size_t count =
            (size_t)dw_wavelet_side(plane->width, i + 1) * dw_wavelet_side(plane->height, i + 1);
        DW_TRY(dw_gpu_buffer_open(&wavelet->approximations[i], gpu, count * sizeof(float), error));
    }
    return DW_OK;
}

void dw_gpu_wavelet_close(dw_gpu_wavelet *wavelet) {
    for (unsigned i = 0; i < 2; i++)
        dw_gpu_buffer_close(&wavelet->approximations[i]);
}

/* Tall strips repeat less of each other's work, but a large GPU needs many to stay busy. */
static int strip_rows(int width, int height) {
    int rows = MAX_STRIP_ROWS;
    while (rows > MIN_STRIP_ROWS && width / 4 * (height / rows) < WANTED_STRIPS)
        rows /= 2;
    return rows;
}

/* The bands and samples of the whole plane, and the direction between them. */
typedef struct transform {
    const dw_gpu_wavelet *wavelet;
    const dw_gpu_gains *gains;
    const dw_gpu_buffer *samples, *coefficients;
    bool undo;
} transform;

static dw_wavelet_parameters parameters_of(const transform *work, unsigned level) {
    const dw_gpu_wavelet *wavelet = work->wavelet;
    bool last = level + 1 == wavelet->levels;
    dw_wavelet_parameters pass = {
        .width = dw_wavelet_side(wavelet->width, level),
        .height = dw_wavelet_side(wavelet->height, level),
        .stride = wavelet->width,
        .low_stride = dw_wavelet_side(wavelet->width, last ? 0 : level + 1),
    };
    pass.rows = strip_rows(pass.width, pass.height);
    memcpy(pass.gains, work->gains->levels[level], sizeof pass.gains);
    if (!last)
        pass.gains[0] = 1;
    memcpy(pass.weights, work->undo ? wavelet->synthesis_weights : wavelet->analysis_weights,
           sizeof pass.weights);
    return pass;
}

static bool is_aligned(const dw_wavelet_parameters *pass) {
    return pass->width % 4 == 0 && pass->height % 2 == 0 && pass->stride % 2 == 0 &&
           DW_MIN(pass->width, pass->height) >= 2 * DW_WAVELET_REACH;
}

static void run_level(const transform *work, dw_gpu_job *job, unsigned level) {
    const dw_gpu_wavelet *wavelet = work->wavelet;
    dw_wavelet_parameters pass = parameters_of(work, level);
    dw_gpu_dispatch dispatch = {
        wavelet->shader,
        {DW_DIVIDE_UP(pass.width, 4 * DW_GPU_STRIPS_ACROSS),
         DW_DIVIDE_UP(pass.height + work->undo, pass.rows * DW_GPU_STRIPS_DOWN)},
        {level == 0 ? work->samples : &wavelet->approximations[(level - 1) % 2], work->coefficients,
         level + 1 == wavelet->levels ? work->coefficients : &wavelet->approximations[level % 2]},
        &pass,
        sizeof pass,
    };
    dispatch.shader.constants[UNDO] = work->undo;
    dispatch.shader.constants[ALIGNED] = is_aligned(&pass);
    dw_gpu_job_dispatch(job, &dispatch);
}

void dw_gpu_wavelet_analyse(const dw_gpu_wavelet *wavelet, dw_gpu_job *job,
                            const dw_gpu_gains *gains, const dw_gpu_buffer *samples,
                            const dw_gpu_buffer *coefficients) {
    transform work = {wavelet, gains, samples, coefficients, .undo = false};
    for (unsigned level = 0; level < wavelet->levels; level++)
        run_level(&work, job, level);
}

void dw_gpu_wavelet_synthesise(const dw_gpu_wavelet *wavelet, dw_gpu_job *job,
                               const dw_gpu_gains *gains, const dw_gpu_buffer *coefficients,
                               const dw_gpu_buffer *samples) {
    transform work = {wavelet, gains, samples, coefficients, .undo = true};
    for (unsigned level = wavelet->levels; level-- > 0;)
        run_level(&work, job, level);
}
