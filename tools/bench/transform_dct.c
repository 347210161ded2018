#include <math.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "config.h"
#include "tools/bench/transform/dct_double.h"
#include "tools/bench/transform_images.h"

#if DW_HAVE_FFTW
#include <fftw3.h>
#endif

/* Also wipes the copy, so that the next subject must make its own. */
static bool doubles_match(large_images *work, double scale) {
    const double *original = work->original;
    double *copy = work->copy;
    bool close = true;
    for (size_t i = 0; i < LARGE_PIXELS; i++) {
        close &= fabs(copy[i] * scale - original[i]) <= 1e-12;
        copy[i] = 0;
    }
    return close;
}

static void dct_forward(void *context, dw_workers *workers) {
    large_images *work = context;
    dw_dct_forward(work->original, LARGE_WIDTH, LARGE_HEIGHT, work->coefficients, workers);
}

static void dct_inverse(void *context, dw_workers *workers) {
    large_images *work = context;
    dw_dct_inverse(work->coefficients, LARGE_WIDTH, LARGE_HEIGHT, work->copy, workers);
}

static bool dct_check(void *work) {
    return doubles_match(work, 1);
}

#if DW_HAVE_FFTW
/* One strip of blocks stays in the cache between FFTW's two passes, and is quick to tune. */
static fftw_plan plan_strip(double *from, double *to, fftw_r2r_kind kind) {
    fftw_iodim block[] = {{8, LARGE_WIDTH, LARGE_WIDTH}, {8, 1, 1}},
               blocks = {LARGE_WIDTH / 8, 8, 8};
    return fftw_plan_guru_r2r(2, block, 1, &blocks, from, to, (fftw_r2r_kind[]){kind, kind},
                              FFTW_MEASURE);
}

static bool fftw_open(void *context, dw_workers *workers) {
    (void)workers;
    large_images *work = context;
    work->transform = plan_strip(work->copy, work->coefficients, FFTW_REDFT10);
    work->inverse_transform = plan_strip(work->coefficients, work->copy, FFTW_REDFT01);
    return work->transform && work->inverse_transform;
}

static void fftw_close(void *context) {
    large_images *work = context;
    fftw_destroy_plan(work->transform);
    fftw_destroy_plan(work->inverse_transform);
    fftw_cleanup();
}

static void fftw_run(fftw_plan plan, double *from, double *to) {
    for (size_t at = 0; at < LARGE_PIXELS; at += 8 * LARGE_WIDTH)
        fftw_execute_r2r(plan, from + at, to + at);
}

static void fftw_forward(void *context, dw_workers *workers) {
    (void)workers;
    large_images *work = context;
    fftw_run(work->transform, work->original, work->coefficients);
}

static void fftw_inverse(void *context, dw_workers *workers) {
    (void)workers;
    large_images *work = context;
    fftw_run(work->inverse_transform, work->coefficients, work->copy);
}

/* FFTW leaves the scaling to its caller, and is not charged for it. */
static bool fftw_check(void *work) {
    return doubles_match(work, 1.0 / 256);
}
#endif

static void copy_forward(void *context, dw_workers *workers) {
    (void)workers;
    large_images *work = context;
    memcpy(work->coefficients, work->original, LARGE_PIXELS * sizeof(double));
}

static void copy_inverse(void *context, dw_workers *workers) {
    (void)workers;
    large_images *work = context;
    memcpy(work->copy, work->coefficients, LARGE_PIXELS * sizeof(double));
}

dw_status bench_compare_dct(transform_comparison *comparison, large_images *work, dw_error *error) {
    static const transform_subject subjects[] = {
#if DW_HAVE_FFTW
        {"peer:fftw", false, fftw_open, fftw_close, fftw_forward, fftw_inverse, fftw_check},
#endif
        {"floor:memcpy", false, NULL, NULL, copy_forward, copy_inverse, dct_check},
        {"butterflies", true, NULL, NULL, dct_forward, dct_inverse, dct_check},
    };
    uint64_t seed = 1;
    for (size_t i = 0; i < LARGE_PIXELS; i++)
        ((double *)work->original)[i] = dw_random(&seed) % 256;
    for (size_t i = 0; i < DW_COUNT(subjects); i++)
        DW_TRY(transform_trial(comparison, &subjects[i], error));
    return DW_OK;
}
