#include "common/filter/transform_stage.h"

#include <string.h>

#include "common/image/image.h"

#define TILE DW_SURFACE_TILE

/* The quantiser's step at quality 50. On depth, a coarser one costs more in patches. */
#define COLOR_STEP 24.0F
#define DEPTH_STEP_PER_TOLERANCE 4.0F

/* One image on its way through the stage, in either direction. */
typedef struct job {
    const dw_transform_stage *stage;
    const void *input;
    const uint16_t *previous;
    void *output;
} job;

/* ---- Colour ---- */

dw_planes dw_transform_planes(const dw_format *format) {
    if (dw_format_is_mosaic(format))
        return (dw_planes){format->width / 2, format->height / 2, 4};
    return (dw_planes){format->width, format->height, dw_pixel_channels(format->pixel)};
}

static void read_color(void *context, uint32_t y, float *row, unsigned thread) {
    (void)thread;
    const job *work = context;
    const dw_planes *planes = &work->stage->planes;
    const dw_color_kernels *kernels = work->stage->color;
    size_t width = planes->width, stride = dw_planes_stride(planes);
    const uint8_t *pixels = (const uint8_t *)work->input + y * width * planes->count;
    if (planes->count == 1) {
        kernels->from_gray(pixels, width, row);
    } else if (planes->count == 3) {
        kernels->from_rgb(pixels, width, row, stride);
    } else {
        kernels->from_pairs(pixels, width, row, stride);
        kernels->from_pairs(pixels + 2 * width, width, row + 2 * stride, stride);
    }
}

static void write_color(void *context, uint32_t y, const float *row, unsigned thread) {
    (void)thread;
    const job *work = context;
    const dw_planes *planes = &work->stage->planes;
    const dw_color_kernels *kernels = work->stage->color;
    size_t width = planes->width, stride = dw_planes_stride(planes);
    uint8_t *pixels = (uint8_t *)work->output + y * width * planes->count;
    if (planes->count == 1) {
        kernels->to_gray(row, width, pixels);
    } else if (planes->count == 3) {
        kernels->to_rgb(row, stride, width, pixels);
    } else {
        kernels->to_pairs(row, stride, width, pixels);
        kernels->to_pairs(row + 2 * stride, stride, width, pixels + 2 * width);
    }
}

/* ---- Depth ---- */

size_t dw_transform_patches_at(const dw_transform_stage *stage, uint32_t y) {
    return (size_t)stage->grid.width * stage->grid.height + (size_t)y * stage->format.width;
}

size_t dw_transform_holes_at(const dw_transform_stage *stage, uint32_t y) {
    return dw_transform_patches_at(stage, stage->format.height) +
           y * dw_bit_row_size(stage->format.width) / 2;
}

static const uint16_t *depth_row(const job *work, uint32_t y) {
    return (const uint16_t *)work->input + (size_t)y * work->stage->format.width;
}

/* Any values will do under holes, and the cheapest are those nearby. */
static void fill_empty_tiles(dw_tile_row row, size_t count) {
    size_t first = 0;
    while (first < count && row.low[first * TILE] > row.high[first * TILE])
        first++;
    uint16_t nearby = first < count ? row.low[first * TILE] : 0;
    for (size_t tile = 0; tile < count; tile++) {
        if (row.low[tile * TILE] > row.high[tile * TILE])
            dw_tile_set(row, TILE, tile, nearby, nearby);
        nearby = row.low[tile * TILE];
    }
}

/* After the first image an empty tile keeps its last range, so its coefficients stay too. */
static void find_surfaces(void *context, dw_slice strip, unsigned thread) {
    (void)thread;
    const job *work = context;
    const dw_transform_stage *stage = work->stage;
    uint32_t y = strip.index * TILE;
    dw_tile_row row = dw_depth_tiles_at(&stage->tiles, y);
    for (size_t tile = 0; !work->previous && tile < stage->tiles.across; tile++)
        dw_tile_set(row, TILE, tile, UINT16_MAX, 0);
    stage->depth->find_surfaces(&stage->scale, depth_row(work, y),
                                DW_MIN(stage->format.height - y, TILE), row);
    if (!work->previous)
        fill_empty_tiles(row, stage->tiles.across);
}

static void read_depth(void *context, uint32_t y, float *row, unsigned thread) {
    (void)thread;
    const job *work = context;
    const dw_transform_stage *stage = work->stage;
    stage->depth->to_floats(&stage->scale, depth_row(work, y), dw_depth_tiles_at(&stage->tiles, y),
                            row);
}

static void patch_depth(void *context, uint32_t y, const float *row, unsigned thread) {
    (void)thread;
    const job *work = context;
    const dw_transform_stage *stage = work->stage;
    uint16_t *words = work->output;
    size_t at = dw_transform_patches_at(stage, y);
    stage->depth->patch(&stage->scale, depth_row(work, y), row,
                        work->previous ? work->previous + at : NULL, words + at);
    stage->depth->mark_holes(&stage->scale, depth_row(work, y), false,
                             (uint8_t *)(words + dw_transform_holes_at(stage, y)));
}

static void write_depth(void *context, uint32_t y, const float *row, unsigned thread) {
    (void)thread;
    const job *work = context;
    const dw_transform_stage *stage = work->stage;
    const uint16_t *words = work->input;
    stage->depth->from_floats(&stage->scale, row, words + dw_transform_patches_at(stage, y),
                              (const uint8_t *)(words + dw_transform_holes_at(stage, y)),
                              (uint16_t *)work->output + (size_t)y * stage->format.width);
}

static void forward_depth(dw_transform_stage *stage, job *work) {
    uint16_t *words = work->output;
    dw_strips_run(stage->workers, stage->tiles.down, find_surfaces, work);
    stage->transform->analyse(stage, read_depth, work, work->previous, words);
    stage->transform->synthesise(stage, words, patch_depth, work);
    size_t used = dw_transform_holes_at(stage, stage->format.height);
    memset(words + used, 0, dw_format_size(&stage->carried) - used * sizeof *words);
}

/* ---- The stage ---- */

void dw_transform_stage_forward(void *state, const dw_image *input, const void *previous,
                                void *output) {
    dw_transform_stage *stage = state;
    job work = {stage, input->pixels, previous, output};
    if (dw_pixel_is_depth(stage->format.pixel))
        forward_depth(stage, &work);
    else
        stage->transform->analyse(stage, read_color, &work, previous, output);
}

void dw_transform_stage_inverse(void *state, const void *carried, void *pixels) {
    dw_transform_stage *stage = state;
    job work = {stage, .input = carried, .output = pixels};
    stage->transform->synthesise(
        stage, carried, dw_pixel_is_depth(stage->format.pixel) ? write_depth : write_color, &work);
}

/* Quality scales the step as it scales JPEG's tables. */
static float step_for(float quality, float middle) {
    float factor = quality < 50 ? 50 / quality : (100 - quality) / 50;
    return 1 + (middle - 1) * factor;
}

bool dw_transform_stage_open(dw_transform_stage *stage, const dw_stage_setup *setup, double quality,
                             double tolerance, dw_stage_traits *traits) {
    bool depth = dw_pixel_is_depth(setup->format.pixel);
    stage->workers = setup->workers;
    stage->format = setup->format;
    stage->step =
        step_for(quality, depth ? DEPTH_STEP_PER_TOLERANCE * (float)tolerance : COLOR_STEP);
    stage->quantiser = DW_KERNELS(dw_quantiser);
    stage->color = DW_KERNELS(dw_color);
    stage->carried = (dw_format){DW_PIXEL_METRIC, stage->grid.width,
                                 stage->grid.height * stage->grid.count, .units_per_metre = 1000};
    traits->sparse_rows = stage->carried.height;
    if (depth) {
        stage->depth = DW_KERNELS(dw_depth);
        stage->scale = dw_depth_scale_for(&setup->format, tolerance);
        stage->tiles = dw_depth_tiles_create(&setup->format, TILE);
        stage->carried.width = DW_ROUND_UP(setup->format.width, 8);
        stage->carried.height =
            DW_DIVIDE_UP(dw_transform_holes_at(stage, setup->format.height), stage->carried.width);
        traits->sparse_rows = DW_DIVIDE_UP(dw_transform_holes_at(stage, 0), stage->carried.width);
    }
    traits->carried = stage->carried;
    traits->steady = true;
    return !depth || stage->tiles.ranges;
}

void dw_transform_stage_close(dw_transform_stage *stage) {
    dw_scratch_destroy(stage->tiles.ranges);
}
