/* What the dct and dwt stages share: everything between pixels and planes of floats.
 *
 * No linear transform can keep a depth edge sharp or a hole empty. So on depth the transform sees
 * only the main surface of each tile. The sender then inverts it, and adds the holes as a mask and
 * a patch for each reading that came out wrong. proto/carried-forms.md has the layout. */
#pragma once

#include "common/filter/depth_tiles.h"
#include "common/filter/quantiser_kernels.h"
#include "common/filter/stage.h"
#include "common/transform/rows.h"

#define DW_QUALITY_OPTION                                                                          \
    { "quality", "lower is coarser; 100 changes nothing", 100, 1, 100 }
#define DW_TOLERANCE_OPTION                                                                        \
    { "tolerance", "depth: the steps that a reading may move", 2, 1, 16 }

/* Each call gets the stage's state. `previous` may be NULL. */
typedef struct dw_transform {
    void (*analyse)(void *state, dw_row_reader *read, void *context, const uint16_t *previous,
                    uint16_t *words);
    void (*synthesise)(void *state, const uint16_t *words, dw_row_writer *write, void *context);
} dw_transform;

/* The first member of such a stage's state. */
typedef struct dw_transform_stage {
    const dw_transform *transform;
    dw_workers *workers;
    dw_format format, carried;
    dw_planes planes; /* of samples */
    dw_planes grid;   /* of coefficients, with which the carried form starts */
    float step;       /* the quantiser's, in steps of a pixel */

    const dw_quantiser_kernels *quantiser;
    const dw_color_kernels *color;
    const dw_depth_kernels *depth;
    dw_depth_scale scale;
    dw_depth_tiles tiles;
} dw_transform_stage;

/* The planes that stand for an image of this format. */
dw_planes dw_transform_planes(const dw_format *format);

/* `transform`, `planes` and `grid` must be set. False when out of memory. */
bool dw_transform_stage_open(dw_transform_stage *stage, const dw_stage_setup *setup, double quality,
                             double tolerance, dw_stage_traits *traits);
void dw_transform_stage_close(dw_transform_stage *stage);

/* Where row `y` of depth's patches and holes lies in the carried form, in words. */
size_t dw_transform_patches_at(const dw_transform_stage *stage, uint32_t y);
size_t dw_transform_holes_at(const dw_transform_stage *stage, uint32_t y);

void dw_transform_stage_forward(void *state, const dw_image *input, const void *previous,
                                void *output);
void dw_transform_stage_inverse(void *state, const void *carried, void *pixels);
