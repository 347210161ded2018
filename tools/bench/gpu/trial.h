/* What the parts of the section `gpu` share. */
#pragma once

#include "common/gpu/job.h"
#include "tools/bench/report.h"

/* The rows of one size. */
typedef struct gpu_trial {
    const bench_plan *plan;
    dw_gpu *gpu;
    uint32_t width, height;
    dw_gpu_job job;
    double copy_ms; /* of the image on the device, from the last gpu_trial_add_copy */
} gpu_trial;

/* The milliseconds of the two directions. */
typedef struct gpu_times {
    double forward, inverse;
} gpu_times;

double gpu_trial_now_ms(void);

/* Whether a loop that began at `start_ms` should run another pass. */
bool gpu_trial_goes_on(const gpu_trial *trial, unsigned pass, double start_ms);

/* The best time that the device takes for the commands that `record` adds to the trial's job. */
dw_status gpu_trial_time(gpu_trial *trial, void (*record)(void *), void *context, double *ms,
                         dw_error *error);

/* Each adds one row, of which the caller has set the stream, the filter and the input's size. The
 * last also needs the codec. */
dw_status gpu_trial_add_copy(gpu_trial *trial, bench_row row, dw_error *error);
dw_status gpu_trial_add_cpu(const gpu_trial *trial, bench_row row, gpu_times cpu, dw_error *error);
dw_status gpu_trial_add(const gpu_trial *trial, bench_row row, gpu_times cpu, gpu_times resident,
                        gpu_times with_transfers, dw_error *error);

dw_status bench_gpu_wavelets(gpu_trial *trial, dw_error *error);
dw_status bench_gpu_pipelines(gpu_trial *trial, dw_error *error);
