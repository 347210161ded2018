/* Lifting beside the filter bank, on one random plane of floats. */
#include <math.h>
#include <string.h>

#include "common/gpu/wavelet.h"
#include "common/image/image.h"
#include "tools/bench/gpu/filter_bank.spv.h"
#include "tools/bench/gpu/trial.h"
#include "tools/bench/transform/filter_bank.h"
#include "tools/bench/transform/wavelet_image.h"

#define LEVELS 3

/* A plane's samples, their coefficients, and the samples that come back. */
enum { SAMPLES, COEFFICIENTS, RESTORED, PLANE_COUNT };

typedef struct comparison {
    gpu_trial *trial;
    dw_planes plane;
    void *memory;
    dw_image cpu[PLANE_COUNT], host[PLANE_COUNT], device[PLANE_COUNT];
    dw_gpu_wavelet wavelet;
    dw_gpu_gains gains, inverse_gains;
} comparison;

static float *floats_of(const dw_image *image) {
    return dw_buffer_data(image->buffer);
}

static dw_status open_contest(comparison *work, dw_error *error) {
    dw_device *device = dw_gpu_device(work->trial->gpu);
    dw_format format = {DW_PIXEL_GRAY, work->plane.width * sizeof(float), work->plane.height};
    dw_pool *pool = dw_pool_create();
    bool taken = pool != NULL;
    for (int i = 0; taken && i < PLANE_COUNT; i++)
        taken = dw_image_take(&work->cpu[i], pool, &format) &&
                dw_image_take(&work->host[i], pool, &format);
    dw_pool_destroy(pool);
    if (!taken)
        return dw_fail_memory(error);
    uint64_t seed = 1;
    for (size_t i = 0; i < (size_t)work->plane.width * work->plane.height; i++)
        floats_of(&work->cpu[SAMPLES])[i] = floats_of(&work->host[SAMPLES])[i] =
            dw_random(&seed) % 256;
    return device->memory->create(device, &work->memory, error);
}

static void close_contest(comparison *work) {
    for (int i = 0; i < PLANE_COUNT; i++) {
        dw_image_release(&work->cpu[i]);
        dw_image_release(&work->host[i]);
        dw_image_release(&work->device[i]);
    }
    if (work->memory)
        work->trial->gpu->device.memory->destroy(work->memory);
}

static dw_status time_cpu(comparison *work, dw_wavelet_family family, gpu_times *best,
                          dw_error *error) {
    dw_wavelet *wavelet = dw_wavelet_create(family, LEVELS, &work->plane, NULL);
    if (!wavelet)
        return dw_fail_memory(error);
    *best = (gpu_times){INFINITY, INFINITY};
    double start = gpu_trial_now_ms();
    for (unsigned pass = 0; gpu_trial_goes_on(work->trial, pass, start); pass++) {
        double before = gpu_trial_now_ms();
        dw_wavelet_forward(wavelet, work->plane.width, work->cpu[SAMPLES].pixels,
                           floats_of(&work->cpu[COEFFICIENTS]), true);
        double between = gpu_trial_now_ms();
        dw_wavelet_inverse(wavelet, work->plane.width, work->cpu[COEFFICIENTS].pixels,
                           floats_of(&work->cpu[RESTORED]), true);
        best->forward = fmin(best->forward, between - before);
        best->inverse = fmin(best->inverse, gpu_trial_now_ms() - between);
    }
    dw_wavelet_destroy(wavelet);
    return DW_OK;
}

/* ---- On the GPU ---- */

static void choose_method(comparison *work, bool lifting) {
    dw_gpu_wavelet *wavelet = &work->wavelet;
    for (unsigned level = 0; level < LEVELS; level++) {
        for (unsigned band = 0; band < DW_WAVELET_BANDS; band++) {
            float gain = lifting ? dw_wavelet_gain(wavelet->family, level + 1, band) : 1;
            work->gains.levels[level][band] = gain;
            work->inverse_gains.levels[level][band] = 1 / gain;
        }
    }
    if (lifting)
        return;
    wavelet->shader.code = filter_bank_spv;
    wavelet->shader.size = sizeof filter_bank_spv;
    dw_filters analysis = dw_filters_of(wavelet->family, false);
    dw_filters synthesis = dw_filters_of(wavelet->family, true);
    memcpy(wavelet->analysis_weights, analysis.taps, sizeof analysis.taps);
    memcpy(wavelet->synthesis_weights, synthesis.taps, sizeof synthesis.taps);
}

static void record_forward(void *context) {
    comparison *work = context;
    dw_gpu_wavelet_analyse(&work->wavelet, &work->trial->job, &work->gains,
                           work->device[SAMPLES].pixels, work->device[COEFFICIENTS].pixels);
}

static void record_inverse(void *context) {
    comparison *work = context;
    dw_gpu_wavelet_synthesise(&work->wavelet, &work->trial->job, &work->inverse_gains,
                              work->device[COEFFICIENTS].pixels, work->device[RESTORED].pixels);
}

/* From one plane on the host to the next one there. */
static dw_status run_with_transfers(comparison *work, int from, dw_error *error) {
    const dw_device_memory_type *memory = work->trial->gpu->device.memory;
    dw_image_release(&work->device[from]);
    dw_image_release(&work->device[from + 1]);
    DW_TRY(memory->upload(work->memory, &work->host[from], false, &work->device[from], error));
    DW_TRY(memory->take(work->memory, &work->host[from].format, &work->device[from + 1], error));
    DW_TRY(dw_gpu_job_begin(&work->trial->job, error));
    if (from == SAMPLES)
        record_forward(work);
    else
        record_inverse(work);
    DW_TRY(dw_gpu_job_submit(&work->trial->job, error));
    return memory->download(work->memory, &work->device[from + 1], &work->host[from + 1], error);
}

static dw_status time_with_transfers(comparison *work, int from, double *best_ms, dw_error *error) {
    *best_ms = INFINITY;
    memset(floats_of(&work->host[from + 1]), 0xff, dw_format_size(&work->host[from].format));
    double start = gpu_trial_now_ms();
    for (unsigned pass = 0; gpu_trial_goes_on(work->trial, pass, start); pass++) {
        double before = gpu_trial_now_ms();
        DW_TRY(run_with_transfers(work, from, error));
        *best_ms = fmin(*best_ms, gpu_trial_now_ms() - before);
    }
    return DW_OK;
}

/* Lifting equals the CPU's exactly. The filter bank does not round 5/3, which moves a sample by up
 * to 1 in each level, and the gains double that. */
static bool agrees_with_cpu(const comparison *work, bool lifting) {
    bool rounded = dw_lifting_schemes[work->wavelet.family].rounded, close = true;
    float allowed = lifting ? 0 : (rounded ? 1 + LEVELS : 0.01F) * (1 << LEVELS);
    for (int plane = COEFFICIENTS; plane <= RESTORED; plane++) {
        const float *ours = work->host[plane].pixels, *theirs = work->cpu[plane].pixels;
        for (size_t i = 0; i < (size_t)work->plane.width * work->plane.height; i++)
            close &= fabsf(ours[i] - theirs[i]) <= allowed;
    }
    return close;
}

static dw_status add_method(comparison *work, bench_row row, bool lifting, gpu_times cpu,
                            dw_error *error) {
    gpu_times resident, with_transfers;
    row.codec = lifting ? "lifting" : "filter-bank";
    choose_method(work, lifting);
    DW_TRY(time_with_transfers(work, SAMPLES, &with_transfers.forward, error));
    DW_TRY(time_with_transfers(work, COEFFICIENTS, &with_transfers.inverse, error));
    if (!agrees_with_cpu(work, lifting))
        return dw_fail(error, DW_ERROR_DATA, "%s gave a wrong result for %s", row.codec,
                       row.filter);
    DW_TRY(gpu_trial_time(work->trial, record_forward, work, &resident.forward, error));
    DW_TRY(gpu_trial_time(work->trial, record_inverse, work, &resident.inverse, error));
    return gpu_trial_add(work->trial, row, cpu, resident, with_transfers, error);
}

static dw_status add_family(comparison *work, dw_wavelet_family family, bench_row row,
                            dw_error *error) {
    gpu_times cpu;
    DW_TRY(time_cpu(work, family, &cpu, error));
    DW_TRY(gpu_trial_add_cpu(work->trial, row, cpu, error));
    dw_status status =
        dw_gpu_wavelet_open(&work->wavelet, work->trial->gpu, family, LEVELS, &work->plane, error);
    if (status == DW_OK)
        status = add_method(work, row, true, cpu, error);
    if (status == DW_OK)
        status = add_method(work, row, false, cpu, error);
    dw_gpu_wavelet_close(&work->wavelet);
    return status;
}

dw_status bench_gpu_wavelets(gpu_trial *trial, dw_error *error) {
    static const char *const filters[] = {
        [DW_WAVELET_HAAR] = "dwt:wavelet=haar",
        [DW_WAVELET_CDF53] = "dwt:wavelet=cdf53",
        [DW_WAVELET_CDF97] = "dwt:wavelet=cdf97",
    };
    comparison work = {trial, {trial->width, trial->height, 1}};
    bench_row row = {"float", "none", .input_bytes = sizeof(float) * trial->width * trial->height};
    dw_status status = open_contest(&work, error);
    if (status == DW_OK)
        status = gpu_trial_add_copy(trial, row, error);
    for (dw_wavelet_family family = 0; status == DW_OK && family < DW_COUNT(filters); family++) {
        row.filter = filters[family];
        status = add_family(&work, family, row, error);
    }
    close_contest(&work);
    return status;
}
