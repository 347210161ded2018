/* The median stage on images in the GPU's memory. */
#include "common/filter/median.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"
#include "common/gpu/job.h"
#include "common/gpu/median.spv.h"
#include "common/gpu/shaders/parameters.h"
#include "common/gpu/stages.h"

typedef struct gpu_median {
    dw_median *filter;
    dw_gpu_job job;
    dw_gpu_buffer pattern, offsets; /* of the noise, if there is any */
} gpu_median;

static size_t blocks_in_slice(const dw_median *filter) {
    return DW_DIVIDE_UP(filter->slices.step, DW_NOISE_BLOCK_BYTES);
}

static dw_status send_pattern(gpu_median *stage, dw_gpu_buffer *staging, dw_error *error) {
    size_t size = stage->filter->pattern_size;
    DW_TRY(dw_gpu_buffer_open(&stage->pattern, stage->job.gpu, size, error));
    DW_TRY(dw_gpu_buffer_open_mapped(staging, stage->job.gpu, size, error));
    memcpy(staging->mapped, stage->filter->pattern, size);
    DW_TRY(dw_gpu_job_begin(&stage->job, error));
    dw_gpu_job_copy(&stage->job, staging, &stage->pattern, 0, size);
    return dw_gpu_job_submit(&stage->job, error);
}

static dw_status create(dw_device *device, void *filter, void **state, dw_error *error) {
    gpu_median *stage = *state = calloc(1, sizeof *stage);
    if (!stage)
        return dw_fail_memory(error);
    stage->filter = filter;
    DW_TRY(dw_gpu_job_open(&stage->job, (dw_gpu *)device, error));
    if (!stage->filter->pattern)
        return DW_OK;
    size_t blocks = stage->filter->slices.count * blocks_in_slice(filter);
    DW_TRY(dw_gpu_buffer_open_mapped(&stage->offsets, stage->job.gpu, blocks * sizeof(uint32_t),
                                     error));
    dw_gpu_buffer staging = {0};
    dw_status status = send_pattern(stage, &staging, error);
    dw_gpu_buffer_close(&staging);
    return status;
}

static void destroy(void *state) {
    gpu_median *stage = state;
    dw_gpu_job_close(&stage->job);
    dw_gpu_buffer_close(&stage->pattern);
    dw_gpu_buffer_close(&stage->offsets);
    free(stage);
}

static void draw_offsets(const gpu_median *stage, uint64_t seed) {
    const dw_median *filter = stage->filter;
    uint32_t *offsets = stage->offsets.mapped;
    for (unsigned slice = 0; slice < filter->slices.count; slice++) {
        uint64_t random = seed + slice * filter->slices.step;
        for (size_t block = 0; block < blocks_in_slice(filter); block++)
            *offsets++ = dw_median_noise_offset(filter, &random);
    }
}

static void hold(gpu_median *stage, const dw_image *input, const void *held, const void *output) {
    const dw_median *filter = stage->filter;
    dw_pixel pixel = input->format.pixel;
    uint32_t samples = pixel == DW_PIXEL_METRIC      ? DW_SAMPLES_METRIC
                       : pixel == DW_PIXEL_DISPARITY ? DW_SAMPLES_DISPARITY
                                                     : DW_SAMPLES_BYTES;
    bool noise = filter->pattern != NULL;
    dw_median_parameters parameters = {(int)filter->slices.total, (int)filter->slices.step,
                                       filter->band.radius,       filter->band.hole,
                                       filter->band.growth,       filter->band.cap};
    dw_gpu_dispatch dispatch = {
        DW_GPU_SHADER(median, samples, noise),
        {DW_DIVIDE_UP(filter->slices.step, 16 * DW_GPU_GROUP), filter->slices.count},
        {input->pixels, held, output, noise ? &stage->pattern : NULL,
         noise ? &stage->offsets : NULL},
        &parameters,
        sizeof parameters,
    };
    dw_gpu_job_dispatch(&stage->job, &dispatch);
}

static dw_status forward(void *state, const dw_image *input, const void *previous,
                         const void *output, dw_error *error) {
    gpu_median *stage = state;
    DW_TRY(dw_gpu_job_begin(&stage->job, error));
    dw_median_frame frame = dw_median_next_frame(stage->filter, input, previous);
    if (stage->filter->pattern)
        draw_offsets(stage, frame.seed);
    if (frame.held)
        hold(stage, input, frame.held, output);
    else
        dw_gpu_job_copy(&stage->job, input->pixels, output, 0, stage->filter->slices.total);
    return dw_gpu_job_submit(&stage->job, error);
}

const dw_device_stage_type dw_gpu_median = {
    .name = "median",
    .reads_once = true,
    .create = create,
    .destroy = destroy,
    .forward = forward,
};
