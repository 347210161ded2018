/* The transforms of common/transform/wavelet.h on one plane of floats in the GPU's memory. */
#pragma once

#include "common/gpu/job.h"
#include "common/gpu/shaders/parameters.h"
#include "common/transform/wavelet.h"

/* What each level's bands are multiplied by: analysis does it last, and synthesis first. They are
 * numbered as for dw_wavelet_gain. Only the last level has a band 0. */
typedef struct dw_gpu_gains {
    float levels[DW_MAX_WAVELET_LEVELS][DW_WAVELET_BANDS];
} dw_gpu_gains;

/* Zeroed, it is closed. */
typedef struct dw_gpu_wavelet {
    dw_wavelet_family family;
    unsigned levels;
    uint32_t width, height;
    dw_gpu_buffer approximations[2]; /* levels take turns */

    /* Lifting's, unless the caller puts in another shader that is built on wavelet_pass.glsl. */
    dw_gpu_shader shader;
    float analysis_weights[DW_GPU_WAVELET_WEIGHTS], synthesis_weights[DW_GPU_WAVELET_WEIGHTS];
} dw_gpu_wavelet;

/* Close it even if this fails. */
dw_status dw_gpu_wavelet_open(dw_gpu_wavelet *wavelet, dw_gpu *gpu, dw_wavelet_family family,
                              unsigned levels, const dw_planes *plane, dw_error *error);
void dw_gpu_wavelet_close(dw_gpu_wavelet *wavelet);

/* Both add their commands to the job. */
void dw_gpu_wavelet_analyse(const dw_gpu_wavelet *wavelet, dw_gpu_job *job,
                            const dw_gpu_gains *gains, const dw_gpu_buffer *samples,
                            const dw_gpu_buffer *coefficients);
void dw_gpu_wavelet_synthesise(const dw_gpu_wavelet *wavelet, dw_gpu_job *job,
                               const dw_gpu_gains *gains, const dw_gpu_buffer *coefficients,
                               const dw_gpu_buffer *samples);
