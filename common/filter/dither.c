/* The dither stage, which carries bit planes (proto/carried-forms.md).
 *
 * Levels spread over all of depth's range would put every point in the air, so each tile has its
 * own, from its nearest reading to its furthest. Diffusing to many even levels is the same as
 * diffusing the fraction above the level below to one bit, and that is how depth is done. */
#include <string.h>

#include "common/base/error.h"
#include "common/filter/depth_tiles.h"
#include "common/filter/stage.h"
#include "common/image/image.h"
#include "common/transform/diffusion.h"

enum { BITS, TOLERANCE };

#define TILE DW_RANGE_TILE
#define SLICE_ROWS 32

/* Rows that a thread may have read and not yet written. */
#define OPEN_ROWS DW_DIFFUSION_MAX_ROWS

typedef struct dither_stage {
    dw_workers *workers;
    dw_diffusion *diffusion;
    dw_diffusion_shape shape;
    dw_format carried;
    unsigned bits;
    size_t row_samples;
    const dw_color_kernels *color;

    /* Depth only. */
    const dw_depth_kernels *depth;
    dw_depth_scale scale;
    dw_depth_tiles tiles;
    size_t level_stride;
    uint16_t *levels; /* for each thread: its open rows, then one row as low and high bytes */
} dither_stage;

typedef struct job {
    const dither_stage *stage;
    const uint8_t *input;
    uint8_t *output;
} job;

static uint32_t slice_end(const dither_stage *stage, unsigned slice) {
    return DW_MIN((slice + 1) * SLICE_ROWS, stage->shape.height);
}

static size_t row_at(const dither_stage *stage, size_t y) {
    return y * stage->carried.width;
}

/* ---- Colour ---- */

static void read_color(void *context, uint32_t y, uint8_t *samples, unsigned thread) {
    (void)thread;
    const job *work = context;
    memcpy(samples, work->input + y * work->stage->row_samples, work->stage->row_samples);
}

static void pack_color(void *context, uint32_t y, const uint8_t *levels, unsigned thread) {
    (void)thread;
    const job *work = context;
    const dither_stage *stage = work->stage;
    stage->color->pack(levels, stage->row_samples, stage->bits, work->output + row_at(stage, y));
}

static void unpack_color(void *context, unsigned slice, unsigned thread) {
    (void)thread;
    const job *work = context;
    const dither_stage *stage = work->stage;
    for (size_t y = slice * SLICE_ROWS; y < slice_end(stage, slice); y++)
        stage->color->unpack_samples(work->input + row_at(stage, y), stage->row_samples,
                                     stage->bits, work->output + y * stage->row_samples);
}

/* ---- Depth ---- */

static unsigned top_level(const dither_stage *stage) {
    return (1U << stage->bits) - 1;
}

static size_t plane_at(const dither_stage *stage, size_t y, unsigned bit) {
    return row_at(stage, y) + bit * dw_bit_row_size(stage->row_samples);
}

/* A row of tiles is four runs of bytes: low and high of each range's start, then of its span. */
static size_t ranges_at(const dither_stage *stage, size_t tile_row) {
    return row_at(stage, stage->shape.height) + 4 * tile_row * stage->tiles.across;
}

static uint16_t *level_row(const dither_stage *stage, unsigned thread, unsigned row) {
    return stage->levels + (thread * (OPEN_ROWS + 1) + row) * stage->level_stride;
}

static uint8_t *byte_row(const dither_stage *stage, unsigned thread, unsigned byte) {
    return (uint8_t *)level_row(stage, thread, OPEN_ROWS) + byte * stage->level_stride;
}

static void carry_ranges(const job *work, uint32_t y, const uint16_t *rows) {
    const dither_stage *stage = work->stage;
    dw_tile_row tiles = dw_depth_tiles_at(&stage->tiles, y);
    stage->depth->find_ranges(&stage->scale, rows, DW_MIN(stage->shape.height - y, TILE),
                              top_level(stage), tiles);
    uint8_t *restrict bytes = work->output + ranges_at(stage, y / TILE);
    for (size_t tile = 0, across = stage->tiles.across; tile < across; tile++) {
        uint16_t start = tiles.low[tile * TILE], span = tiles.high[tile * TILE] - start;
        bytes[tile] = start;
        bytes[across + tile] = start >> 8;
        bytes[2 * across + tile] = span;
        bytes[3 * across + tile] = span >> 8;
    }
}

static void restore_ranges(const job *work, uint32_t y, dw_tile_row tiles) {
    const uint8_t *restrict bytes = work->input + ranges_at(work->stage, y / TILE);
    for (size_t tile = 0, across = work->stage->tiles.across; tile < across; tile++) {
        uint16_t start = bytes[tile] | bytes[across + tile] << 8;
        uint16_t span = bytes[2 * across + tile] | bytes[3 * across + tile] << 8;
        dw_tile_set(tiles, TILE, tile, start, start + span);
    }
}

static void read_depth(void *context, uint32_t y, uint8_t *fractions, unsigned thread) {
    const job *work = context;
    const dither_stage *stage = work->stage;
    const uint16_t *row = (const uint16_t *)work->input + y * stage->row_samples;
    if (y % TILE == 0)
        carry_ranges(work, y, row);
    stage->depth->mark_holes(&stage->scale, row, true,
                             work->output + plane_at(stage, y, stage->bits));
    stage->depth->to_levels(&stage->scale, row, dw_depth_tiles_at(&stage->tiles, y),
                            top_level(stage), level_row(stage, thread, y % OPEN_ROWS), fractions);
}

static void pack_depth(void *context, uint32_t y, const uint8_t *raises, unsigned thread) {
    const job *work = context;
    const dither_stage *stage = work->stage;
    size_t count = stage->row_samples;
    unsigned low_bits = DW_MIN(stage->bits, 8);
    uint8_t *low = byte_row(stage, thread, 0), *high = byte_row(stage, thread, 1);
    stage->depth->raise_levels(level_row(stage, thread, y % OPEN_ROWS), raises, count, low, high);
    stage->color->pack(low, count, low_bits, work->output + plane_at(stage, y, 0));
    stage->color->pack(high, count, stage->bits - low_bits,
                       work->output + plane_at(stage, y, low_bits));
}

static void unpack_depth(void *context, unsigned slice, unsigned thread) {
    const job *work = context;
    const dither_stage *stage = work->stage;
    dw_tile_row tiles = {level_row(stage, thread, 0), level_row(stage, thread, 1)};
    size_t count = stage->row_samples;
    unsigned low_bits = DW_MIN(stage->bits, 8);
    uint8_t *low = byte_row(stage, thread, 0), *high = byte_row(stage, thread, 1);
    for (size_t y = slice * SLICE_ROWS; y < slice_end(stage, slice); y++) {
        if (y % TILE == 0)
            restore_ranges(work, y, tiles);
        stage->color->unpack(work->input + plane_at(stage, y, 0), count, low_bits, low);
        stage->color->unpack(work->input + plane_at(stage, y, low_bits), count,
                             stage->bits - low_bits, high);
        stage->depth->from_levels(&stage->scale, low, high, tiles, top_level(stage),
                                  work->input + plane_at(stage, y, stage->bits),
                                  (uint16_t *)work->output + y * count);
    }
}

/* ---- The stage ---- */

static void forward(void *state, const dw_image *input, const void *previous, void *output) {
    (void)previous;
    const dither_stage *stage = state;
    job work = {stage, input->pixels, output};
    if (!stage->depth) {
        dw_diffusion_run(stage->diffusion, read_color, pack_color, &work);
        return;
    }
    dw_diffusion_run(stage->diffusion, read_depth, pack_depth, &work);
    size_t used = ranges_at(stage, stage->tiles.down);
    memset(work.output + used, 0, dw_format_size(&stage->carried) - used);
}

static void inverse(void *state, const void *carried, void *pixels) {
    const dither_stage *stage = state;
    job work = {stage, carried, pixels};
    dw_workers_run(stage->workers, DW_DIVIDE_UP(stage->shape.height, SLICE_ROWS),
                   stage->depth ? unpack_depth : unpack_color, &work);
}

/* A mosaic is two channels, with each pair of its rows laid end to end: then every sample has its
 * own colour to the left and above. */
static dw_diffusion_shape shape_of(const dw_format *format, unsigned bits) {
    if (dw_format_is_mosaic(format))
        return (dw_diffusion_shape){format->width, format->height / 2, 2, bits};
    return (dw_diffusion_shape){format->width, format->height, dw_pixel_channels(format->pixel),
                                dw_pixel_is_depth(format->pixel) ? 1 : bits};
}

static bool prepare_depth(dither_stage *stage, const dw_stage_setup *setup) {
    stage->depth = DW_KERNELS(dw_depth);
    stage->scale = dw_depth_scale_for(&setup->format, setup->values[TOLERANCE]);
    stage->tiles = dw_depth_tiles_create(&setup->format, TILE);
    stage->level_stride = DW_ROUND_UP(stage->row_samples, 64) + 64;
    stage->levels = dw_scratch_create(dw_workers_count(setup->workers) * (OPEN_ROWS + 1) *
                                      stage->level_stride * sizeof *stage->levels);
    stage->carried.width += dw_bit_row_size(stage->row_samples);
    stage->carried.height = DW_DIVIDE_UP(ranges_at(stage, stage->tiles.down), stage->carried.width);
    return stage->tiles.ranges && stage->levels;
}

static dw_status create(const dw_stage_setup *setup, void **state, dw_stage_traits *traits,
                        dw_error *error) {
    bool depth = dw_pixel_is_depth(setup->format.pixel);
    unsigned bits = setup->values[BITS];
    traits->idle = bits >= (depth ? 16 : 8);
    if (traits->idle)
        return DW_OK;
    dither_stage *stage = *state = dw_scratch_create(sizeof *stage);
    if (!stage)
        return dw_fail_memory(error);
    dw_diffusion_shape shape = shape_of(&setup->format, bits);
    size_t row_samples = (size_t)shape.width * shape.channels;
    *stage = (dither_stage){
        .workers = setup->workers,
        .diffusion = dw_diffusion_create(&shape, setup->workers),
        .shape = shape,
        .carried = {DW_PIXEL_GRAY, bits * dw_bit_row_size(row_samples), shape.height},
        .bits = bits,
        .row_samples = row_samples,
        .color = DW_KERNELS(dw_color),
    };
    if (!stage->diffusion || (depth && !prepare_depth(stage, setup)))
        return dw_fail_memory(error);
    traits->carried = stage->carried;
    return DW_OK;
}

static void destroy(void *state) {
    dither_stage *stage = state;
    dw_diffusion_destroy(stage->diffusion);
    dw_scratch_destroy(stage->tiles.ranges);
    dw_scratch_destroy(stage->levels);
    dw_scratch_destroy(stage);
}

const dw_stage_type dw_stage_dither = {
    .syntax = {"dither",
               "sends fewer bits, and spreads the error by Floyd-Steinberg",
               {
                   [BITS] = {"bits", "for each channel, or each depth reading", 1, 1, 16},
                   [TOLERANCE] = {"tolerance", "depth: the steps that a point may be off a surface",
                                  2, 1, 16},
               }},
    .create = create,
    .destroy = destroy,
    .forward = forward,
    .inverse = inverse,
};
