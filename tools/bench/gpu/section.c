#include "tools/bench/gpu/section.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/util.h"
#include "tools/bench/gpu/trial.h"

#define MIN_PASSES 3

/* Short work is repeated within one job, so that the time to submit it hardly counts. */
#define JOB_MS 2.0
#define MAX_REPEATS 20

double gpu_trial_now_ms(void) {
    return (double)dw_clock_monotonic_ns() / DW_NS_PER_MS;
}

bool gpu_trial_goes_on(const gpu_trial *trial, unsigned pass, double start_ms) {
    return pass < MIN_PASSES || gpu_trial_now_ms() - start_ms < 1000 * trial->plan->seconds;
}

dw_status gpu_trial_time(gpu_trial *trial, void (*record)(void *), void *context, double *ms,
                         dw_error *error) {
    double start = gpu_trial_now_ms();
    *ms = INFINITY;
    for (unsigned pass = 0; gpu_trial_goes_on(trial, pass, start); pass++) {
        int repeats = (int)DW_CLAMP(JOB_MS / *ms, 1, MAX_REPEATS);
        DW_TRY(dw_gpu_job_begin(&trial->job, error));
        for (int i = 0; i < repeats; i++)
            record(context);
        double submitted = gpu_trial_now_ms();
        DW_TRY(dw_gpu_job_submit(&trial->job, error));
        DW_TRY(dw_gpu_job_wait(&trial->job, error));
        *ms = fmin(*ms, (gpu_trial_now_ms() - submitted) / repeats);
    }
    return DW_OK;
}

/* ---- Rows ---- */

static dw_status add_row(const gpu_trial *trial, bench_row row, gpu_times times, dw_error *error) {
    row.threads = 1;
    row.encode_ms = times.forward;
    row.decode_ms = times.inverse;
    if (!row.extra)
        row.extra = json_object();
    json_object_set_new(row.extra, "size", json_sprintf("%ux%u", trial->width, trial->height));
    return bench_report_add(trial->plan->report, &row, error);
}

typedef struct copy {
    dw_gpu_job *job;
    dw_gpu_buffer from, to;
} copy;

static void record_copy(void *context) {
    copy *work = context;
    dw_gpu_job_copy(work->job, &work->from, &work->to, 0, work->from.size);
}

dw_status gpu_trial_add_copy(gpu_trial *trial, bench_row row, dw_error *error) {
    copy work = {&trial->job};
    dw_status status = dw_gpu_buffer_open(&work.from, trial->gpu, (size_t)row.input_bytes, error);
    if (status == DW_OK)
        status = dw_gpu_buffer_open(&work.to, trial->gpu, (size_t)row.input_bytes, error);
    if (status == DW_OK)
        status = gpu_trial_time(trial, record_copy, &work, &trial->copy_ms, error);
    dw_gpu_buffer_close(&work.from);
    dw_gpu_buffer_close(&work.to);
    row.codec = "floor:copy";
    return status == DW_OK ? add_row(trial, row, (gpu_times){trial->copy_ms}, error) : status;
}

dw_status gpu_trial_add_cpu(const gpu_trial *trial, bench_row row, gpu_times cpu, dw_error *error) {
    row.codec = "peer:cpu";
    return add_row(trial, row, cpu, error);
}

static double total(gpu_times times) {
    return times.forward + times.inverse;
}

dw_status gpu_trial_add(const gpu_trial *trial, bench_row row, gpu_times cpu, gpu_times resident,
                        gpu_times with_transfers, dw_error *error) {
    row.extra = json_pack("{sf sf sf sf}", "copies", total(resident) / trial->copy_ms, "times_cpu",
                          total(cpu) / total(resident), "with_transfers_ms", total(with_transfers),
                          "times_cpu_with_transfers", total(cpu) / total(with_transfers));
    return add_row(trial, row, resident, error);
}

/* ---- The section ---- */

static dw_status next_size(const char **list, gpu_trial *trial, dw_error *error) {
    char *end;
    unsigned long width = strtoul(*list, &end, 10);
    unsigned long height = *end == 'x' || *end == 'X' ? strtoul(end + 1, &end, 10) : 0;
    if (!strchr(", ", *end) || DW_MIN(width, height) < 1 || DW_MAX(width, height) > DW_MAX_SIDE)
        return dw_fail(error, DW_ERROR_USAGE,
                       "--sizes takes sizes such as 640x480, with sides up to %d, not '%s'",
                       DW_MAX_SIDE, *list);
    trial->width = width;
    trial->height = height;
    *list = end + strspn(end, ", ");
    return DW_OK;
}

static dw_status run_sizes(gpu_trial *trial, const char *sizes,
                           dw_status (*run)(gpu_trial *, dw_error *), dw_error *error) {
    do {
        DW_TRY(next_size(&sizes, trial, error));
        DW_TRY(run(trial, error));
    } while (*sizes);
    return DW_OK;
}

dw_status bench_gpu(const bench_plan *plan, dw_gpu *gpu, const char *sizes, dw_error *error) {
    gpu_trial trial = {plan, gpu};
    dw_status status = dw_gpu_job_open(&trial.job, gpu, error);
    bench_report_section(plan->report, "gpu", "Three levels of each wavelet, and their inverse");
    if (status == DW_OK)
        status = run_sizes(&trial, sizes, bench_gpu_wavelets, error);
    bench_report_section(plan->report, "gpu",
                         "Pipelines, on the source's frames tiled to each size");
    if (status == DW_OK)
        status = run_sizes(&trial, sizes, bench_gpu_pipelines, error);
    dw_gpu_job_close(&trial.job);
    return status;
}
