/* Moves each reading, by no more than a bound, to whatever a codec can tell in the fewest bits:
 * one of a few levels, on a smooth surface, and where the scene is still the one it had before. */
#include <stdlib.h>

#include "common/base/buffer.h"
#include "common/base/encoding.h"
#include "common/base/error.h"
#include "common/base/util.h"
#include "common/filter/bound.h"
#include "common/filter/stage.h"
#include "common/filter/within_kernels.h"
#include "common/filter/within_levels.h"
#include "common/filter/within_motion.h"
#include "common/geometry/kinect.h"
#include "common/image/image.h"
#include "common/image/slices.h"

enum { STEPS, MM, PERCENT };

/* The levels go wide when this percentage of the scene moves or is noisy, and overlap again below
 * the other. */
enum { MOSTLY_MOVING = 45, MOSTLY_STILL = 33 };

/* New levels cost a key packet, so the scene must call for them this many frames in a row. The
 * first levels are a guess, and go at once. */
enum { PATIENCE = 15 };

typedef struct within {
    const dw_within_kernels *kernels;
    dw_format format;
    dw_error_bound bound;
    dw_kinect_parameters kinect;
    dw_slices slices;
    dw_workers *workers;

    dw_within_levels *levels;
    dw_within_grid grid; /* used in place of the levels where it can be */
    dw_motion *motion;
    dw_level_spacing spacing;
    unsigned fits;         /* how often the levels have been made */
    unsigned frames;       /* since the first, up to PATIENCE */
    unsigned frames_unfit; /* in a row that called for the other spacing */
} within;

static bool moves_nothing(const dw_format *format, dw_error_bound bound) {
    return format->pixel == DW_PIXEL_METRIC ? dw_bound_allowance(format, bound, UINT16_MAX) == 0
                                            : dw_bound_is_zero(bound);
}

static dw_status create(const dw_stage_setup *setup, void **state, dw_stage_traits *traits,
                        dw_error *error) {
    if (!dw_pixel_is_depth(setup->format.pixel))
        return dw_fail(error, DW_ERROR_USAGE, "'within' filters only depth; use median or jpeg");
    within *filter = *state = calloc(1, sizeof *filter);
    if (!filter)
        return dw_fail_memory(error);
    filter->kernels = DW_IF_ENCODING(DW_KERNELS(dw_within));
    filter->format = setup->format;
    filter->bound =
        (dw_error_bound){setup->values[STEPS], setup->values[MM], setup->values[PERCENT]};
    filter->kinect = dw_kinect_nominal;
    filter->slices = dw_slices_of(&setup->format);
    filter->workers = setup->workers;
    filter->levels = dw_scratch_create(sizeof *filter->levels);
    filter->motion = dw_motion_create(&setup->format);
    if (!filter->levels || !filter->motion)
        return dw_fail_memory(error);

    traits->lossy = false;
    traits->bound = filter->bound;
    traits->steady = true;
    traits->idle = moves_nothing(&filter->format, filter->bound);
    return DW_OK;
}

static void destroy(void *state) {
    within *filter = state;
    dw_scratch_destroy(filter->levels);
    dw_motion_destroy(filter->motion);
    free(filter);
}

static void calibrate(void *state, const dw_calibration *calibration) {
    within *filter = state;
    if (dw_kinect_is_plausible(&calibration->kinect))
        filter->kinect = calibration->kinect;
}

/* ---- How far each value may move ---- */

static bool is_near(const within *filter, unsigned disparity, int millimetres) {
    int other = dw_kinect_millimetres(&filter->kinect, disparity);
    double reach = filter->bound.mm + filter->bound.percent / 100 * millimetres;
    return other > 0 && abs(other - millimetres) <= reach;
}

/* A disparity that stands for no distance stays as it is. */
static unsigned allowance_by_distance(const within *filter, unsigned disparity) {
    int millimetres = dw_kinect_millimetres(&filter->kinect, disparity);
    double most = DW_MIN(dw_bound_in_steps(&filter->format, filter->bound), disparity);
    unsigned steps = 0;
    while (millimetres > 0 && steps + 1 <= most &&
           is_near(filter, disparity + steps + 1, millimetres) &&
           is_near(filter, disparity - steps - 1, millimetres))
        steps++;
    return steps;
}

static void find_allowances(const within *filter) {
    dw_within_levels *levels = filter->levels;
    bool metric = filter->format.pixel == DW_PIXEL_METRIC;
    /* Metric data sets use both 0 and 65535 for holes. */
    levels->least = metric ? 1 : 0;
    levels->greatest = (metric ? UINT16_MAX : DW_DISPARITY_HOLE) - 1;
    levels->hole = filter->format.hole;
    for (unsigned value = levels->least; value <= levels->greatest; value++)
        levels->allowance[value] = metric || filter->bound.steps > 0
                                       ? dw_bound_allowance(&filter->format, filter->bound, value)
                                       : allowance_by_distance(filter, value);
    levels->allowance[levels->hole] = 0;
}

/* ---- Frames ---- */

static bool spacing_must_change(within *filter, unsigned percent_moving) {
    bool unfit = filter->spacing == DW_LEVELS_WIDE ? percent_moving < MOSTLY_STILL
                                                   : percent_moving >= MOSTLY_MOVING;
    bool guessed = filter->fits == 1 && filter->frames < PATIENCE;
    filter->frames += filter->frames < PATIENCE;
    filter->frames_unfit = unfit ? filter->frames_unfit + 1 : 0;
    return unfit && (guessed || filter->frames_unfit == PATIENCE);
}

static bool suits_a_grid(const within *filter) {
    unsigned steps = (unsigned)filter->bound.steps;
    return filter->format.pixel == DW_PIXEL_DISPARITY && filter->format.hole >= DW_DISPARITY_HOLE &&
           steps > 0 && dw_within_grid_spacing(steps, DW_LEVELS_WIDE) <= DW_WITHIN_WIDEST_SPACING;
}

static void fit_levels(within *filter, dw_level_spacing spacing, const uint16_t *image) {
    unsigned steps = (unsigned)filter->bound.steps;
    size_t pixels = filter->slices.total / sizeof *image;
    filter->spacing = spacing;
    filter->frames_unfit = 0;
    if (!suits_a_grid(filter))
        dw_within_levels_fit(filter->levels, spacing, image, pixels);
    else if (filter->grid.spacing != dw_within_grid_spacing(steps, spacing))
        filter->grid = dw_within_grid_fit(steps, spacing, image, pixels);
    else
        return;
    filter->fits++;
}

typedef struct frame_job {
    const dw_within_kernels *kernels;
    dw_within_image image;
} frame_job;

static void filter_slice(void *context, dw_slice slice, unsigned thread) {
    (void)thread;
    const frame_job *job = context;
    size_t chunk_size = DW_WITHIN_CHUNK * sizeof(uint16_t);
    job->kernels->choose(&job->image, slice.start / chunk_size,
                         DW_DIVIDE_UP(slice.start + slice.size, chunk_size));
}

static void forward(void *state, const dw_image *input, const void *previous, void *output) {
    within *filter = state;
    const uint16_t *image = input->pixels;
    if (filter->fits == 0) {
        find_allowances(filter);
        fit_levels(filter, DW_LEVELS_OVERLAPPING, image);
    }
    unsigned moving = dw_motion_update(filter->motion, image, filter->levels->allowance);
    if (spacing_must_change(filter, moving))
        fit_levels(filter, !filter->spacing, image);

    frame_job job = {filter->kernels,
                     {.grid = filter->grid,
                      .choices = filter->levels->choices,
                      .input = image,
                      .previous = previous ? previous : image,
                      .still = dw_motion_still_chunks(filter->motion),
                      .output = output,
                      .width = filter->format.width,
                      .pixels = filter->slices.total / sizeof *image}};
    dw_slices_run(&filter->slices, filter->workers, filter_slice, &job);
}

static unsigned restarts(const void *state) {
    return ((const within *)state)->fits;
}

const dw_stage_type dw_stage_within = {
    .syntax = {"within",
               "moves depth by no more than one of these, to what costs the fewest bits",
               {
                   [STEPS] = {"steps", "the bound in the sensor's steps", 0, 0, 255},
                   [MM] = {"mm", "the bound in millimetres", 0, 0, 1000, .fractional = true},
                   [PERCENT] = {"percent", "the bound as a share of the distance", 0, 0, 25,
                                .fractional = true},
               },
               .takes_one = true},
    .create = create,
    .destroy = destroy,
    .forward = DW_IF_ENCODING(forward),
    .calibrate = DW_IF_ENCODING(calibrate),
    .restarts = restarts,
};
