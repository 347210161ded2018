#include "common/geometry/rays.h"

#include <math.h>

#include "common/base/error.h"
#include "common/base/util.h"

#define FIELD_SAMPLES 512
#define MAX_LANES 16

/* A polynomial that is fitted inside the image turns back somewhere outside it, and would bring
 * points from there into view. This walks outwards, in growing steps, until it does. */
static float find_field(const dw_optics *optics) {
    float radii[FIELD_SAMPLES], seen[FIELD_SAMPLES];
    for (unsigned i = 0; i < FIELD_SAMPLES; i++)
        seen[i] = radii[i] = (float)i / (float)(FIELD_SAMPLES - i);
    DW_KERNELS(dw_lens)->distort_axis(optics, seen, FIELD_SAMPLES);
    unsigned last = 0;
    while (last + 1 < FIELD_SAMPLES && seen[last + 1] > seen[last])
        last++;
    return radii[last] * radii[last];
}

dw_optics dw_optics_of(const dw_lens *lens) {
    const dw_intrinsics *pinhole = &lens->intrinsics;
    dw_optics optics = {.fx = (float)pinhole->fx,
                        .fy = (float)pinhole->fy,
                        .cx = (float)pinhole->cx,
                        .cy = (float)pinhole->cy,
                        .field = INFINITY};
    if (!dw_distorts(&lens->distortion))
        return optics;
    optics.model = lens->distortion.model;
    for (unsigned i = 0; i < dw_distortion_coefficient_count(optics.model); i++)
        optics.k[i] = (float)lens->distortion.coefficients[i];
    optics.rational = optics.k[5] != 0 || optics.k[6] != 0 || optics.k[7] != 0;
    optics.field = find_field(&optics);
    return optics;
}

dw_float_pose dw_float_pose_of(const dw_pose *pose) {
    dw_float_pose motion;
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++)
            motion.rows[row][column] = (float)pose->rotation[row][column];
        motion.rows[row][3] = (float)pose->translation[row];
    }
    return motion;
}

static void fill_table(dw_rays *rays, const dw_lens *lens, uint32_t height) {
    dw_optics optics = dw_optics_of(lens);
    const float *above = NULL;
    for (uint32_t y = 0; y < height; y++) {
        float *row = rays->table + 2 * y * rays->stride;
        DW_KERNELS(dw_lens)->find_rays(&optics, y, rays->width, above, row, rays->stride);
        above = row;
    }
}

dw_status dw_rays_create(dw_rays *rays, const dw_lens *lens, uint32_t width, uint32_t height,
                         dw_error *error) {
    *rays = (dw_rays){lens->intrinsics, dw_distorts(&lens->distortion), width,
                      DW_ROUND_UP(width, MAX_LANES)};
    size_t rows = rays->distorted ? 2 * (size_t)height : 3;
    if (!(rays->table = dw_scratch_create(rows * rays->stride * sizeof *rays->table)))
        return dw_fail_memory(error);
    if (rays->distorted)
        fill_table(rays, lens, height);
    else
        for (uint32_t x = 0; x < width; x++)
            rays->table[x] = (float)((x - rays->pinhole.cx) / rays->pinhole.fx);
    return DW_OK;
}

void dw_rays_destroy(dw_rays *rays) {
    dw_scratch_destroy(rays->table);
    *rays = (dw_rays){0};
}

void dw_rays_select_with_offset(const dw_rays *rays, uint32_t y, dw_depth_row *row) {
    row->across = rays->table + (rays->distorted ? 2 * y * rays->stride : 0);
    row->down = row->across + rays->stride;
    row->down_offset = rays->distorted ? 0 : (float)((y - rays->pinhole.cy) / rays->pinhole.fy);
}

void dw_rays_select(dw_rays *rays, uint32_t y, dw_depth_row *row) {
    dw_rays_select_with_offset(rays, y, row);
    if (rays->distorted)
        return;
    float *all = rays->table + 2 * rays->stride, down = row->down_offset;
    for (size_t x = 0, count = rays->stride; x < count; x++)
        all[x] = down;
    row->down = all;
    row->down_offset = 0;
}
