/* The discrete median filter: a sample keeps its held value while the input stays near it. */
#include "common/filter/median.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/encoding.h"
#include "common/base/error.h"
#include "common/base/util.h"
#include "common/filter/bound.h"
#include "common/filter/stage.h"
#include "common/image/image.h"

enum { RADIUS, REFRESH, NOISE };

/* Noise is one fixed random pattern, laid over each block of each frame at a random offset. */
#define PATTERN_SAMPLES 100000

typedef struct frame_job {
    const dw_median *filter;
    const uint8_t *input, *held;
    uint8_t *output;
    uint64_t seed;
} frame_job;

/* The band is `radius` steps rounded up to a whole unit, since the sensor's values were themselves
 * rounded: rounding down would leave half of all single steps outside radius 1. The last factor
 * outweighs the kernels' float errors, so that they never round up a whole number. */
static float band_growth(double radius, const dw_format *format) {
    return (float)(radius * DW_KINECT_STEP * dw_format_unit(format) * (1 - 0x1p-21));
}

static uint8_t *make_pattern(double percent, unsigned sample_size) {
    size_t size = PATTERN_SAMPLES * sample_size;
    uint8_t *pattern = dw_scratch_create(size + DW_NOISE_BLOCK_BYTES);
    if (!pattern)
        return NULL;
    uint64_t random = 0, wanted = llround(percent / 100 * PATTERN_SAMPLES);
    for (size_t i = 0; i < PATTERN_SAMPLES; i++) {
        bool chosen = dw_random(&random) % (PATTERN_SAMPLES - i) < wanted;
        memset(pattern + i * sample_size, chosen ? 0xff : 0, sample_size);
        wanted -= chosen;
    }
    memcpy(pattern + size, pattern, DW_NOISE_BLOCK_BYTES);
    return pattern;
}

static dw_status create(const dw_stage_setup *setup, void **state, dw_stage_traits *traits,
                        dw_error *error) {
    dw_median *filter = *state = calloc(1, sizeof *filter);
    if (!filter)
        return dw_fail_memory(error);
    const dw_format *format = &setup->format;
    double radius = setup->values[RADIUS], noise = setup->values[NOISE];

    filter->kernels = DW_KERNELS(dw_median);
    filter->band = (dw_dead_band){.radius = (uint16_t)radius, .hole = format->hole};
    filter->hold = filter->kernels->hold_bytes;
    if (format->pixel == DW_PIXEL_DISPARITY)
        filter->hold = filter->kernels->hold_disparity;
    if (format->pixel == DW_PIXEL_METRIC) {
        filter->hold = filter->kernels->hold_metric;
        filter->band.growth = band_growth(radius, format);
        filter->band.cap = (float)(radius * DW_STEP_CAP);
    }
    filter->slices = dw_slices_of(format);
    filter->workers = dw_slices_light_workers(&filter->slices, setup->workers);
    filter->refresh_ns = llround(setup->values[REFRESH] * DW_NS_PER_SECOND);
    filter->sample_size = dw_pixel_is_depth(format->pixel) ? 2 : 1;
    if (noise > 0) {
        filter->pattern_size = PATTERN_SAMPLES * filter->sample_size + DW_NOISE_BLOCK_BYTES;
        filter->pattern = make_pattern(noise, filter->sample_size);
        if (!filter->pattern)
            return dw_fail_memory(error);
    }

    traits->lossy = false;
    traits->bound.steps = radius;
    traits->steady = true;
    traits->idle = radius == 0 || noise == 100;
    return DW_OK;
}

static void destroy(void *state) {
    dw_median *filter = state;
    dw_scratch_destroy(filter->pattern);
    free(filter);
}

size_t dw_median_noise_offset(const dw_median *filter, uint64_t *random) {
    return dw_random(random) % PATTERN_SAMPLES * filter->sample_size;
}

static void add_noise(const frame_job *job, size_t start, size_t end) {
    const dw_median *filter = job->filter;
    uint64_t random = job->seed + start;
    for (size_t at = start; at < end; at += DW_NOISE_BLOCK_BYTES) {
        size_t offset = dw_median_noise_offset(filter, &random);
        filter->kernels->let_through(filter->pattern + offset, job->input + at, job->output + at,
                                     DW_MIN(end - at, DW_NOISE_BLOCK_BYTES));
    }
}

static void filter_slice(void *context, dw_slice slice, unsigned thread) {
    (void)thread;
    const frame_job *job = context;
    const dw_median *filter = job->filter;
    size_t at = slice.start, size = slice.size;
    if (!job->held) {
        memcpy(job->output + at, job->input + at, size);
        return;
    }
    filter->hold(&filter->band, job->input + at, job->held + at, job->output + at, size);
    if (filter->pattern)
        add_noise(job, at, at + size);
}

/* The unsigned difference also counts a clock that went back, as after a seek. */
static bool refresh_is_due(const dw_median *filter, int64_t time_ns) {
    uint64_t elapsed = (uint64_t)time_ns - (uint64_t)filter->refreshed_ns;
    return filter->refresh_ns > 0 && elapsed >= (uint64_t)filter->refresh_ns;
}

dw_median_frame dw_median_next_frame(dw_median *filter, const dw_image *input,
                                     const void *previous) {
    dw_median_frame frame = {previous, dw_random(&filter->random)};
    if (!previous || refresh_is_due(filter, input->device_time_ns)) {
        filter->refreshed_ns = input->device_time_ns;
        frame.held = NULL;
    }
    return frame;
}

static void forward(void *state, const dw_image *input, const void *previous, void *output) {
    dw_median *filter = state;
    dw_median_frame frame = dw_median_next_frame(filter, input, previous);
    frame_job job = {filter, input->pixels, frame.held, output, frame.seed};
    dw_slices_run(&filter->slices, filter->workers, filter_slice, &job);
}

const dw_stage_type dw_stage_median = {
    .syntax = {"median",
               "holds each sample until the input moves by more than the radius",
               {
                   [RADIUS] = {"radius", "in the sensor's steps", 1, 0, 255},
                   [REFRESH] = {"refresh", "seconds between unfiltered frames; 0 for none", 1, 0,
                                3600, .fractional = true},
                   [NOISE] = {"noise", "percent of samples let through at random", 0, 0, 100,
                              .fractional = true},
               }},
    .create = create,
    .destroy = destroy,
    .forward = DW_IF_ENCODING(forward),
};
