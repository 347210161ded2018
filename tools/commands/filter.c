#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/filter/chain.h"
#include "io/output_file.h"
#include "source/folder/lines.h"
#include "tools/cli/command.h"
#include "tools/cli/console.h"
#include "tools/picture/coefficients.h"
#include "tools/picture/frame.h"

static bool report, as_json, force;
static const char *coefficients_path;
static uint32_t threads, units_per_metre = 1000;

typedef struct filtering {
    dw_pipeline spelt;
    dw_workers *workers;
    dw_pool *pool;
    picture image, coefficients;
    dw_image before, after;
    picture_errors errors;
    double milliseconds;
} filtering;

static dw_status check_output(const char *path, const char *in, dw_error *error) {
    const char *dot = strrchr(path, '.');
    if (dw_output_is_stdout(path) ||
        (dot && dw_image_extension_length(dot) == strlen(dot) && strcasecmp(dot, ".png") != 0))
        return dw_fail(error, DW_ERROR_USAGE, "%s would hold a PNG image; end its name in .png",
                       path);
    /* A chain is tuned by running one line again and again. */
    return dw_output_check(path, in, force || picture_is_disposable(path), error);
}

/* Two names for a file that is not there yet can be told only once it is. */
static dw_status write_coefficients(const filtering *job, const char *out, dw_error *error) {
    if (dw_output_check_distinct(coefficients_path, out, NULL) != DW_OK)
        return dw_fail(error, DW_ERROR_USAGE,
                       "%s holds the filtered image; name another file for the coefficients", out);
    return picture_write(coefficients_path, &job->coefficients, error);
}

/* A chain that changes nothing leaves even 16-bit colour as it is. */
static dw_status run_chain(filtering *job, dw_error *error) {
    dw_chain *chain;
    DW_TRY(dw_chain_create(job->spelt.filter, &job->before.format, false, job->workers, &chain,
                           error));
    int64_t start = dw_clock_monotonic_ns();
    dw_status status = dw_chain_run(chain, &job->before, &job->after, error);
    job->milliseconds = (double)(dw_clock_monotonic_ns() - start) / DW_NS_PER_MS;
    bool idle = dw_chain_traits(chain)->idle;
    dw_chain_destroy(chain);
    if (status != DW_OK)
        return status;
    if (report || as_json)
        job->errors = picture_compare(&job->image, idle ? NULL : &job->after);
    if (idle)
        return DW_OK;
    picture_from_frame(&job->image, &job->after);
    job->image.speckled = strstr(job->spelt.filter, "dither") && !picture_is_depth(&job->image);
    return DW_OK;
}

static dw_status print_report(const filtering *job, dw_error *error) {
    const picture_errors *errors = &job->errors;
    if (as_json)
        return cli_print_json(
            json_pack("{ss sI sI sf si sf so sf}", "filter", job->spelt.filter, "samples",
                      (json_int_t)errors->samples, "holes", (json_int_t)errors->holes, "mean_error",
                      errors->mean, "max_error", errors->max, "mse", errors->mean_square, "psnr_db",
                      isinf(errors->psnr) ? json_null() : json_real(errors->psnr), "filter_ms",
                      job->milliseconds),
            error);
    printf("filter      %s\n", job->spelt.filter);
    if (picture_is_depth(&job->image))
        printf("readings    %" PRIu64 ", and %" PRIu64 " holes\n", errors->samples, errors->holes);
    printf("mean error  %.4f\nmax error   %u\nMSE         %.4f\nPSNR        %.2f dB\n"
           "time        %.3f ms\n",
           errors->mean, errors->max, errors->mean_square, errors->psnr, job->milliseconds);
    return DW_OK;
}

static dw_status filter_file(filtering *job, const char *in, const char *out, dw_error *error) {
    DW_TRY(check_output(out, in, error));
    if (coefficients_path)
        DW_TRY(check_output(coefficients_path, in, error));
    DW_TRY(dw_workers_create(threads, &job->workers, error));
    DW_TRY(picture_read(in, &job->image, error));
    if (!(job->pool = dw_pool_create()))
        return dw_fail_memory(error);
    DW_TRY(picture_to_frame(&job->image, units_per_metre, job->pool, &job->before, error));
    if (coefficients_path)
        DW_TRY(picture_of_coefficients(job->spelt.filter, &job->before, job->workers,
                                       &job->coefficients, error));
    DW_TRY(run_chain(job, error));
    if (strstr(job->spelt.filter, "median"))
        cli_say("median works from one frame to the next, so it leaves a single image as it is");
    DW_TRY(picture_write(out, &job->image, error));
    if (coefficients_path)
        DW_TRY(write_coefficients(job, out, error));
    return report || as_json ? print_report(job, error) : DW_OK;
}

static dw_status run(char **operands, dw_error *error) {
    filtering job = {0};
    DW_TRY(dw_chain_spell(operands[0], job.spelt.filter, sizeof job.spelt.filter, error));
    dw_status status = filter_file(&job, operands[1], operands[2], error);
    dw_image_release(&job.after);
    dw_image_release(&job.before);
    picture_free(&job.coefficients);
    picture_free(&job.image);
    dw_pool_destroy(job.pool);
    dw_workers_destroy(job.workers);
    return status;
}

static const dw_named_option options[] = {
    {"report", NULL, "print the mean and maximum error, MSE and PSNR", DW_OPTION_VARIABLE(report)},
    {"json", NULL, "print that as one JSON object", DW_OPTION_VARIABLE(as_json)},
    {"coefficients", "FILE.png", "draw the coefficients of the last dct or dwt",
     DW_OPTION_VARIABLE(coefficients_path)},
    {"force", NULL, "replace even a file that this command did not write",
     DW_OPTION_VARIABLE(force)},
    {"depth-scale", "N", "units in a metre, for 16-bit grey (default: 1000)",
     DW_OPTION_VARIABLE(units_per_metre), .min = 1, .max = 1000000},
    {"threads", "N", "threads for the filters (default: one a core, up to 8)",
     DW_OPTION_VARIABLE(threads), .min = 1, .max = DW_MAX_THREADS},
    {0},
};

const cli_command cli_command_filter = {
    .name = "filter",
    .operands = "CHAIN IN.png OUT.png",
    .summary = "pass one image through a chain of filters",
    .details = "16-bit grey is depth, with 0 or 65535 for a hole. Alpha is left as it is.\n"
               "  depthwire filter dwt:wavelet=cdf97:threshold=12 noisy.png clean.png --report",
    .min_operands = 3,
    .max_operands = 3,
    .options = options,
    .lists_stages = true,
    .run = run,
};
