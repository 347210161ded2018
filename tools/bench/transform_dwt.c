#include <math.h>

#include "common/base/error.h"
#include "tools/bench/transform/filter_bank.h"
#include "tools/bench/transform/wavelet_image.h"
#include "tools/bench/transform_images.h"

#define LEVELS 3
#define PEER_ARGUMENTS BENCH_TEXT(LARGE_HEIGHT) ", " BENCH_TEXT(LARGE_WIDTH) ", " BENCH_TEXT(LEVELS)

static bool floats_match(void *context) {
    large_images *work = context;
    const float *original = work->original;
    float *copy = work->copy;
    bool close = true;
    for (size_t i = 0; i < LARGE_PIXELS; i++) {
        close &= fabsf(copy[i] - original[i]) < 0.01F;
        copy[i] = 0;
    }
    return close;
}

static bool lifting_open(void *context, dw_workers *workers) {
    large_images *work = context;
    work->transform = dw_wavelet_create(DW_WAVELET_CDF97, LEVELS,
                                        &(dw_planes){LARGE_WIDTH, LARGE_HEIGHT, 1}, workers);
    return work->transform != NULL;
}

static void lifting_close(void *work) {
    dw_wavelet_destroy(((large_images *)work)->transform);
}

static void lifting_forward(void *context, dw_workers *workers) {
    (void)workers;
    large_images *work = context;
    dw_wavelet_forward(work->transform, LARGE_WIDTH, work->original, work->coefficients, true);
}

static void lifting_inverse(void *context, dw_workers *workers) {
    (void)workers;
    large_images *work = context;
    dw_wavelet_inverse(work->transform, LARGE_WIDTH, work->coefficients, work->copy, true);
}

static bool bank_open(void *context, dw_workers *workers) {
    large_images *work = context;
    work->transform =
        dw_filter_bank_create(DW_WAVELET_CDF97, LEVELS, LARGE_WIDTH, LARGE_HEIGHT, workers);
    return work->transform != NULL;
}

static void bank_close(void *work) {
    dw_filter_bank_destroy(((large_images *)work)->transform);
}

static void bank_forward(void *context, dw_workers *workers) {
    (void)workers;
    large_images *work = context;
    dw_filter_bank_forward(work->transform, work->original, work->coefficients);
}

static void bank_inverse(void *context, dw_workers *workers) {
    (void)workers;
    large_images *work = context;
    dw_filter_bank_inverse(work->transform, work->coefficients, work->copy);
}

dw_status bench_compare_dwt(transform_comparison *comparison, large_images *work, dw_error *error) {
    static const char pywavelets[] =
        "import numpy, pywt\n"
        "rows, columns, levels = " PEER_ARGUMENTS "\n"
        "image = numpy.random.default_rng(1).random((rows, columns), 'float32')\n"
        "def forward(): return pywt.wavedec2(image, 'bior4.4', 'reflect', levels)\n"
        "def inverse(bands): return pywt.waverec2(bands, 'bior4.4', 'reflect')";
    static const transform_subject subjects[] = {
        {"filter-bank", true, bank_open, bank_close, bank_forward, bank_inverse, floats_match},
        {"lifting", true, lifting_open, lifting_close, lifting_forward, lifting_inverse,
         floats_match},
    };
    uint64_t seed = 1;
    for (size_t i = 0; i < LARGE_PIXELS; i++)
        ((float *)work->original)[i] = dw_random(&seed) % 256;
    DW_TRY(transform_trial_python(comparison, "peer:pywavelets", pywavelets, error));
    for (size_t i = 0; i < DW_COUNT(subjects); i++)
        DW_TRY(transform_trial(comparison, &subjects[i], error));
    return DW_OK;
}
