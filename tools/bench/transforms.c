#include "tools/bench/transforms.h"

#include <math.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "common/filter/chain.h"
#include "tools/bench/clip.h"
#include "tools/bench/transform_images.h"

/* US Letter at 1200 dots an inch. */
#define PAGE_WIDTH 10200
#define PAGE_HEIGHT 13200
#define PAGE_SIZE BENCH_TEXT(PAGE_WIDTH) ", " BENCH_TEXT(PAGE_HEIGHT)

#define BY(width, height) BENCH_TEXT(width) "x" BENCH_TEXT(height)
#define LARGE_TITLE                                                                                \
    "Transforms of " BY(LARGE_WIDTH, LARGE_HEIGHT) " doubles and floats, and of a " BY(            \
        PAGE_WIDTH, PAGE_HEIGHT) " page"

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
        sum +=
            size == 2 ? ((const uint16_t *)image->pixels)[i] : ((const uint8_t *)image->pixels)[i];
    return (double)sum / count;
}

/* The stages are lossy, but all keep an image's mean, apart from what falls off its edges. */
static bool stage_check(void *context) {
    const stage_work *work = context;
    if (work->failed)
        return false;
    const dw_format *format = &work->clip->format;
    double mean = mean_of(&work->clip->images[(work->next - 1) % work->clip->count]);
    double at_edges = (256 + mean) / DW_MIN(format->width, format->height);
    return fabs(mean_of(&work->shown) - mean) <= 4 + mean / 20 + at_edges;
}

static dw_status time_stage(transform_comparison *comparison, const char *codec,
                            const bench_clip *clip, dw_error *error) {
    transform_subject subject = {codec,         true,          stage_open, stage_close,
                                 stage_forward, stage_inverse, stage_check};
    stage_work work = {comparison->row.filter, clip};
    comparison->work = &work;
    dw_status status = transform_trial(comparison, &subject, error);
    comparison->work = NULL;
    return status;
}

static dw_status time_stages(const bench_plan *plan, dw_stream stream, dw_error *error) {
    static const char *const filters[] = {"dct:quality=50", "dwt:quality=50",
                                          "dwt:wavelet=cdf97:quality=50", "dither"};
    const bench_clip *clip = &plan->clips[stream];
    for (size_t i = 0; clip->count > 0 && i < DW_COUNT(filters); i++) {
        transform_comparison comparison = {
            plan,
            {dw_stream_name(stream), filters[i], .input_bytes = dw_format_size(&clip->format)}};
        DW_TRY(time_stage(&comparison, "stage-alone", clip, error));
    }
    return DW_OK;
}

/* Pillow writes a byte for each pixel, so our time includes unpacking the bits to bytes. Both get
 * a ramp, on which Pillow's branches go better than on noise, and both reuse their memory. */
static dw_status compare_dither(const bench_plan *plan, dw_error *error) {
    static const char pillow[] = "from PIL import Image\n"
                                 "Image.core.set_blocks_max(32)\n"
                                 "width, height = " PAGE_SIZE "\n"
                                 "row = bytes(256 * x // width for x in range(width))\n"
                                 "page = Image.frombytes('L', (width, height), row * height)\n"
                                 "def forward(): return page.convert('1')";
    dw_image page;
    bench_clip clip = {{DW_PIXEL_GRAY, PAGE_WIDTH, PAGE_HEIGHT}, .count = 1, .images = &page};
    transform_comparison comparison = {
        plan, {"page", "dither", .input_bytes = dw_format_size(&clip.format)}};
    DW_TRY(transform_trial_python(&comparison, "peer:pillow", pillow, error));
    if (!bench_report_wants(plan->report, "wavefront"))
        return DW_OK;

    dw_pool *pool = dw_pool_create();
    uint8_t *pixels = pool ? dw_image_take(&page, pool, &clip.format) : NULL;
    dw_pool_destroy(pool);
    if (!pixels)
        return dw_fail_memory(error);
    for (size_t x = 0; x < PAGE_WIDTH; x++)
        pixels[x] = 256 * x / PAGE_WIDTH;
    for (size_t y = 1; y < PAGE_HEIGHT; y++)
        memcpy(pixels + y * PAGE_WIDTH, pixels, PAGE_WIDTH);
    dw_status status = time_stage(&comparison, "wavefront", &clip, error);
    dw_image_release(&page);
    return status;
}

static dw_status run_on_images(dw_status (*run)(transform_comparison *, large_images *, dw_error *),
                               transform_comparison comparison, dw_error *error) {
    size_t size = comparison.row.input_bytes;
    large_images work = {dw_scratch_create(size), dw_scratch_create(size), dw_scratch_create(size)};
    comparison.work = &work;
    dw_status status = work.original && work.coefficients && work.copy
                           ? run(&comparison, &work, error)
                           : dw_fail_memory(error);
    dw_scratch_destroy(work.original);
    dw_scratch_destroy(work.coefficients);
    dw_scratch_destroy(work.copy);
    return status;
}

dw_status bench_transforms(const bench_plan *plan, dw_error *error) {
    bench_report_section(plan->report, "transforms", "Stages with no codec, forward and inverse");
    for (dw_stream stream = 0; stream <= DW_COLOR; stream++)
        DW_TRY(time_stages(plan, stream, error));

    bench_report_section(plan->report, "transforms", LARGE_TITLE);
    bench_row dct = {"double", "dct", .input_bytes = LARGE_PIXELS * sizeof(double)};
    bench_row dwt = {"float", "dwt:wavelet=cdf97", .input_bytes = LARGE_PIXELS * sizeof(float)};
    DW_TRY(run_on_images(bench_compare_dct, (transform_comparison){plan, dct}, error));
    DW_TRY(run_on_images(bench_compare_dwt, (transform_comparison){plan, dwt}, error));
    return compare_dither(plan, error);
}
