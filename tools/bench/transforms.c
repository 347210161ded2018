#include "tools/bench/transforms.h"

#include <math.h>
#include <string.h>

#include "common/error.h"
#include "common/filter/chain.h"
#include "common/transform/dct.h"
#include "common/transform/filter_bank.h"
#include "config.h"
#include "tools/bench/clip.h"
#include "tools/bench/transform_trial.h"

#if DW_HAVE_FFTW
#include <fftw3.h>
#endif

#define WIDTH 2560
#define HEIGHT 1440
#define PIXELS ((size_t)WIDTH * HEIGHT)
#define LEVELS 3

/* US Letter at 1200 dots an inch. */
#define PAGE_WIDTH 10200
#define PAGE_HEIGHT 13200

#define TEXT_(value) #value
#define TEXT(value) TEXT_(value)

typedef struct images {
    void *original, *coefficients, *copy;
    void *transform, *inverse_transform;
} images;

static dw_status run_on_images(dw_status (*run)(transform_contest *, images *, dw_error *),
                               transform_contest contest, dw_error *error) {
    size_t size = contest.row.input_bytes;
    images work = {dw_scratch_create(size), dw_scratch_create(size), dw_scratch_create(size)};
    contest.work = &work;
    dw_status status = work.original && work.coefficients && work.copy ? run(&contest, &work, error)
                                                                       : dw_fail_memory(error);
    dw_scratch_destroy(work.original);
    dw_scratch_destroy(work.coefficients);
    dw_scratch_destroy(work.copy);
    return status;
}

/* ---- DCT ---- */

/* Also wipes the copy, so that the next subject must make its own. */
static bool doubles_match(images *work, double scale) {
    const double *original = work->original;
    double *copy = work->copy;
    bool close = true;
    for (size_t i = 0; i < PIXELS; i++) {
        close &= fabs(copy[i] * scale - original[i]) <= 1e-12;
        copy[i] = 0;
    }
    return close;
}

static void dct_forward(void *context, dw_workers *workers) {
    images *work = context;
    dw_dct_forward(work->original, WIDTH, HEIGHT, work->coefficients, workers);
}

static void dct_inverse(void *context, dw_workers *workers) {
    images *work = context;
    dw_dct_inverse(work->coefficients, WIDTH, HEIGHT, work->copy, workers);
}

static bool dct_check(void *work) {
    return doubles_match(work, 1);
}

#if DW_HAVE_FFTW
/* One strip of blocks stays in the cache between FFTW's two passes, and is quick to tune. */
static fftw_plan plan_strip(double *from, double *to, fftw_r2r_kind kind) {
    fftw_iodim block[] = {{8, WIDTH, WIDTH}, {8, 1, 1}}, blocks = {WIDTH / 8, 8, 8};
    return fftw_plan_guru_r2r(2, block, 1, &blocks, from, to, (fftw_r2r_kind[]){kind, kind},
                              FFTW_MEASURE);
}

static bool fftw_open(void *context, dw_workers *workers) {
    (void)workers;
    images *work = context;
    work->transform = plan_strip(work->copy, work->coefficients, FFTW_REDFT10);
    work->inverse_transform = plan_strip(work->coefficients, work->copy, FFTW_REDFT01);
    return work->transform && work->inverse_transform;
}

static void fftw_close(void *context) {
    images *work = context;
    fftw_destroy_plan(work->transform);
    fftw_destroy_plan(work->inverse_transform);
    fftw_cleanup();
}

static void fftw_run(fftw_plan plan, double *from, double *to) {
    for (size_t at = 0; at < PIXELS; at += 8 * WIDTH)
        fftw_execute_r2r(plan, from + at, to + at);
}

static void fftw_forward(void *context, dw_workers *workers) {
    (void)workers;
    images *work = context;
    fftw_run(work->transform, work->original, work->coefficients);
}

static void fftw_inverse(void *context, dw_workers *workers) {
    (void)workers;
    images *work = context;
    fftw_run(work->inverse_transform, work->coefficients, work->copy);
}

/* FFTW leaves the scaling to its caller, and is not charged for it. */
static bool fftw_check(void *work) {
    return doubles_match(work, 1.0 / 256);
}
#endif

static void copy_forward(void *context, dw_workers *workers) {
    (void)workers;
    images *work = context;
    memcpy(work->coefficients, work->original, PIXELS * sizeof(double));
}

static void copy_inverse(void *context, dw_workers *workers) {
    (void)workers;
    images *work = context;
    memcpy(work->copy, work->coefficients, PIXELS * sizeof(double));
}

static dw_status compare_dct(transform_contest *contest, images *work, dw_error *error) {
    static const transform_subject subjects[] = {
#if DW_HAVE_FFTW
        {"peer:fftw", false, fftw_open, fftw_close, fftw_forward, fftw_inverse, fftw_check},
#endif
        {"floor:memcpy", false, NULL, NULL, copy_forward, copy_inverse, dct_check},
        {"butterflies", true, NULL, NULL, dct_forward, dct_inverse, dct_check},
    };
    uint64_t seed = 1;
    for (size_t i = 0; i < PIXELS; i++)
        ((double *)work->original)[i] = dw_random(&seed) % 256;
    for (size_t i = 0; i < DW_COUNT(subjects); i++)
        DW_TRY(transform_trial(contest, &subjects[i], error));
    return DW_OK;
}

/* ---- DWT ---- */

static bool floats_match(void *context) {
    images *work = context;
    const float *original = work->original;
    float *copy = work->copy;
    bool close = true;
    for (size_t i = 0; i < PIXELS; i++) {
        close &= fabsf(copy[i] - original[i]) < 0.01F;
        copy[i] = 0;
    }
    return close;
}

static bool lifting_open(void *context, dw_workers *workers) {
    images *work = context;
    work->transform =
        dw_wavelet_create(DW_WAVELET_CDF97, LEVELS, &(dw_planes){WIDTH, HEIGHT, 1}, workers);
    return work->transform != NULL;
}

static void lifting_close(void *work) {
    dw_wavelet_destroy(((images *)work)->transform);
}

static void lifting_forward(void *context, dw_workers *workers) {
    (void)workers;
    images *work = context;
    dw_wavelet_forward(work->transform, work->original, work->coefficients, true);
}

static void lifting_inverse(void *context, dw_workers *workers) {
    (void)workers;
    images *work = context;
    dw_wavelet_inverse(work->transform, work->coefficients, work->copy, true);
}

static bool bank_open(void *context, dw_workers *workers) {
    images *work = context;
    work->transform = dw_filter_bank_create(DW_WAVELET_CDF97, LEVELS, WIDTH, HEIGHT, workers);
    return work->transform != NULL;
}

static void bank_close(void *work) {
    dw_filter_bank_destroy(((images *)work)->transform);
}

static void bank_forward(void *context, dw_workers *workers) {
    (void)workers;
    images *work = context;
    dw_filter_bank_forward(work->transform, work->original, work->coefficients);
}

static void bank_inverse(void *context, dw_workers *workers) {
    (void)workers;
    images *work = context;
    dw_filter_bank_inverse(work->transform, work->coefficients, work->copy);
}

static dw_status compare_dwt(transform_contest *contest, images *work, dw_error *error) {
    static const char pywavelets[] =
        "import numpy, pywt\n"
        "image = numpy.random.default_rng(1).random((" TEXT(HEIGHT) ", " TEXT(WIDTH) "), 'float32')\n"
        "def forward(): return pywt.wavedec2(image, 'bior4.4', 'reflect', " TEXT(LEVELS) ")\n"
        "def inverse(bands): return pywt.waverec2(bands, 'bior4.4', 'reflect')";
    static const transform_subject subjects[] = {
        {"filter-bank", true, bank_open, bank_close, bank_forward, bank_inverse, floats_match},
        {"lifting", true, lifting_open, lifting_close, lifting_forward, lifting_inverse,
         floats_match},
    };
    uint64_t seed = 1;
    for (size_t i = 0; i < PIXELS; i++)
        ((float *)work->original)[i] = dw_random(&seed) % 256;
    DW_TRY(transform_trial_python(contest, "peer:pywavelets", pywavelets, error));
    for (size_t i = 0; i < DW_COUNT(subjects); i++)
        DW_TRY(transform_trial(contest, &subjects[i], error));
    return DW_OK;
}

/* ---- Stages, and with them the dither ---- */

typedef struct stage_work {
    const char *filter;
    const bench_clip *clip;
    size_t next;
    dw_chain *chain;
    dw_image carried, shown;
    bool failed;
} stage_work;

static bool stage_open(void *context, dw_workers *workers) {
    stage_work *work = context;
    return dw_chain_create(work->filter, &work->clip->format, true, workers, &work->chain, NULL) ==
           DW_OK;
}

static void stage_close(void *context) {
    stage_work *work = context;
    dw_image_release(&work->carried);
    dw_image_release(&work->shown);
    dw_chain_destroy(work->chain);
    work->chain = NULL;
}

static void stage_forward(void *context, dw_workers *workers) {
    (void)workers;
    stage_work *work = context;
    dw_image_release(&work->carried);
    const dw_image *image = &work->clip->images[work->next++ % work->clip->count];
    work->failed |= dw_chain_run(work->chain, image, &work->carried, NULL) != DW_OK;
}

static void stage_inverse(void *context, dw_workers *workers) {
    (void)workers;
    stage_work *work = context;
    dw_image_release(&work->shown);
    work->failed =
        work->failed || dw_chain_invert(work->chain, &work->carried, &work->shown, NULL) != DW_OK;
}

static double mean_of(const dw_image *image) {
    const size_t size = dw_pixel_is_depth(image->format.pixel) ? 2 : 1;
    const size_t count = dw_format_size(&image->format) / size;
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += size == 2 ? ((const uint16_t *)image->pixels)[i] : ((const uint8_t *)image->pixels)[i];
    return (double)sum / count;
}

/* The stages are lossy, but all keep an image's mean. */
static bool stage_check(void *context) {
    const stage_work *work = context;
    if (work->failed)
        return false;
    double mean = mean_of(&work->clip->images[(work->next - 1) % work->clip->count]);
    return fabs(mean_of(&work->shown) - mean) <= 4 + mean / 20;
}

static dw_status time_stage(transform_contest *contest, const char *codec, const bench_clip *clip,
                            dw_error *error) {
    transform_subject subject = {codec, true, stage_open, stage_close, stage_forward, stage_inverse,
                                 stage_check};
    stage_work work = {contest->row.filter, clip};
    contest->work = &work;
    dw_status status = transform_trial(contest, &subject, error);
    contest->work = NULL;
    return status;
}

static dw_status time_stages(const bench_plan *plan, dw_stream stream, dw_error *error) {
    static const char *const filters[] = {"dct:quality=50", "dwt:quality=50",
                                          "dwt:wavelet=cdf97:quality=50", "dither"};
    const bench_clip *clip = &plan->clips[stream];
    for (size_t i = 0; clip->count > 0 && i < DW_COUNT(filters); i++) {
        transform_contest contest = {plan, {dw_stream_name(stream), filters[i],
                                            .input_bytes = dw_format_size(&clip->format)}};
        DW_TRY(time_stage(&contest, "stage-alone", clip, error));
    }
    return DW_OK;
}

/* Pillow writes a byte for each pixel, so our time includes unpacking the bits to bytes. Both get
 * a ramp, on which Pillow's branches go better than on noise, and both reuse their memory. */
static dw_status compare_dither(const bench_plan *plan, dw_error *error) {
    static const char pillow[] =
        "from PIL import Image\n"
        "Image.core.set_blocks_max(32)\n"
        "width, height = " TEXT(PAGE_WIDTH) ", " TEXT(PAGE_HEIGHT) "\n"
        "row = bytes(256 * x // width for x in range(width))\n"
        "page = Image.frombytes('L', (width, height), row * height)\n"
        "def forward(): return page.convert('1')";
    dw_image page;
    bench_clip clip = {{DW_PIXEL_GRAY, PAGE_WIDTH, PAGE_HEIGHT}, .count = 1, .images = &page};
    transform_contest contest = {plan, {"page", "dither", .input_bytes = dw_format_size(&clip.format)}};
    DW_TRY(transform_trial_python(&contest, "peer:pillow", pillow, error));

    dw_pool *pool = dw_pool_create();
    uint8_t *pixels = pool ? dw_image_take(&page, pool, &clip.format) : NULL;
    dw_pool_destroy(pool);
    if (!pixels)
        return dw_fail_memory(error);
    for (size_t x = 0; x < PAGE_WIDTH; x++)
        pixels[x] = 256 * x / PAGE_WIDTH;
    for (size_t y = 1; y < PAGE_HEIGHT; y++)
        memcpy(pixels + y * PAGE_WIDTH, pixels, PAGE_WIDTH);
    dw_status status = time_stage(&contest, "wavefront", &clip, error);
    dw_image_release(&page);
    return status;
}

dw_status bench_transforms(const bench_plan *plan, dw_error *error) {
    bench_report_section(plan->report, "transforms", "Stages with no codec, forward and inverse");
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        DW_TRY(time_stages(plan, stream, error));

    bench_report_section(plan->report, "transforms",
                         "Transforms of " TEXT(WIDTH) "x" TEXT(HEIGHT) " doubles and floats, and "
                         "of a " TEXT(PAGE_WIDTH) "x" TEXT(PAGE_HEIGHT) " page");
    bench_row dct = {"double", "dct", .input_bytes = PIXELS * sizeof(double)};
    bench_row dwt = {"float", "dwt:wavelet=cdf97", .input_bytes = PIXELS * sizeof(float)};
    DW_TRY(run_on_images(compare_dct, (transform_contest){plan, dct}, error));
    DW_TRY(run_on_images(compare_dwt, (transform_contest){plan, dwt}, error));
    return compare_dither(plan, error);
}
