#include "common/geometry/registration.h"

#include <math.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "common/geometry/registration_kernels.h"

/* In pixels. Footprints are found for far surfaces, and near ones that slope stretch a little. */
#define OVERLAP 0.08F
#define MAX_RUNS (DW_MAX_SIDE / DW_FOOTPRINT_RUN)

struct dw_registration {
    const dw_registration_kernels *kernels;
    dw_optics optics;
    dw_float_pose motion; /* in metres */
    dw_layers layers;
    uint16_t *layer_memory;
    dw_pending pending;

    /* The depth camera's rays along the other's three axes, each a row of `stride`. A pinhole has
     * only those of its first row, to which each further row adds `ray_steps`. */
    float *rays;
    size_t stride;
    bool distorted;
    float ray_steps[3];

    dw_footprint *footprints;
    size_t runs; /* of footprints in a row */
    bool large_rows[DW_MAX_SIDE];
    uint16_t padded_row[DW_MAX_SIDE];
};

/* ---- Footprints ---- */

/* Where a pixel of each run lands if it is far away, and so do its neighbours along both axes. */
typedef struct samples {
    float across[3 * MAX_RUNS + DW_FOOTPRINT_RUN], down[3 * MAX_RUNS + DW_FOOTPRINT_RUN];
    uint16_t depths[3 * MAX_RUNS];
    float seen[MAX_RUNS][3][2];
} samples;

static void take_samples(const dw_registration *self, dw_rays *rays, uint32_t y, samples *taken) {
    uint32_t next_y = y + 1 < (uint32_t)self->layers.height ? y + 1 : y - (y > 0);
    for (unsigned which = 0; which < 3; which++) {
        dw_depth_row row;
        dw_rays_select(rays, which == 2 ? next_y : y, &row);
        for (size_t run = 0; run < self->runs; run++) {
            size_t x = DW_MIN(run * DW_FOOTPRINT_RUN + DW_FOOTPRINT_RUN / 2, rays->width - 1);
            x -= which == 1 && x > 0;
            taken->across[3 * run + which] = row.across[x];
            taken->down[3 * run + which] = row.down[x];
            taken->depths[3 * run + which] = 1;
        }
    }
    dw_float_pose turn = self->motion;
    for (int axis = 0; axis < 3; axis++)
        turn.rows[axis][3] = 0;
    dw_depth_row row = {taken->depths, 3 * self->runs, 0, 1, taken->across, taken->down};
    DW_KERNELS(dw_lens)->project(&row, &turn, &self->optics, taken->seen[0][0]);
}

/* Adding 1 to the start makes rounding down round it up. */
static dw_reach reach_of(float seen[3][2], int axis, float centre) {
    float size = fabsf(seen[1][axis] - seen[0][axis]) + fabsf(seen[2][axis] - seen[0][axis]);
    size = size + OVERLAP > 1 ? DW_MIN(size + OVERLAP, DW_MAX_FOOTPRINT) : 1;
    return (dw_reach){centre + (1 - size / 2) + DW_FIXED_POINT_ZERO,
                      centre + size / 2 + DW_FIXED_POINT_ZERO};
}

static void find_footprints(dw_registration *self, dw_rays *rays) {
    samples taken = {0};
    dw_footprint *footprint = self->footprints;
    for (int32_t y = 0; y < self->layers.height; y++) {
        take_samples(self, rays, y, &taken);
        for (size_t run = 0; run < self->runs; run++) {
            dw_reach across = reach_of(taken.seen[run], 0, self->optics.cx);
            dw_reach down = reach_of(taken.seen[run], 1, self->optics.cy);
            *footprint++ = (dw_footprint){across, down};
            self->large_rows[y] |= across.last - across.first >= 1 || down.last - down.first >= 1;
        }
    }
}

/* ---- Setting up ---- */

/* What lies past the end of a row has no ray. */
static void turn_rays(dw_registration *self, dw_rays *rays, uint32_t rows) {
    float *turned = self->rays;
    for (uint32_t y = 0; y < rows; y++) {
        dw_depth_row row;
        dw_rays_select(rays, y, &row);
        for (int axis = 0; axis < 3; axis++, turned += self->stride) {
            const float *turn = self->motion.rows[axis];
            for (size_t x = 0; x < rays->width; x++)
                turned[x] = turn[0] * row.across[x] + turn[1] * row.down[x] + turn[2];
            for (size_t x = rays->width; x < self->stride; x++)
                turned[x] = NAN;
            self->ray_steps[axis] = rays->distorted ? 0 : (float)(turn[1] / rays->pinhole.fy);
        }
    }
}

static bool create_layers(dw_registration *self, uint32_t width, uint32_t height) {
    size_t stride = DW_ROUND_UP(width + 1, DW_LAYER_UNIT), row_size = DW_LAYER_COUNT * stride;
    self->layer_memory =
        dw_scratch_create((DW_LAYER_UNIT + (height + 1) * row_size) * sizeof(uint16_t));
    if (self->layer_memory)
        self->layers = (dw_layers){self->layer_memory + DW_LAYER_UNIT + row_size, (int32_t)width,
                                   (int32_t)height, (int32_t)stride, &self->pending};
    return self->layer_memory != NULL;
}

dw_status dw_registration_create(dw_rays *rays, uint32_t height, const dw_lens *lens,
                                 const dw_pose *pose, dw_registration **registration,
                                 dw_error *error) {
    dw_registration *self = dw_scratch_create(sizeof *self);
    if (!self)
        return dw_fail_memory(error);
    uint32_t ray_rows = rays->distorted ? height : 1;
    self->kernels = DW_KERNELS(dw_registration);
    self->optics = dw_optics_of(lens);
    self->motion = dw_float_pose_of(pose);
    self->stride = rays->stride;
    self->distorted = rays->distorted;
    self->rays = dw_scratch_create(3 * self->stride * ray_rows * sizeof *self->rays);
    self->runs = DW_DIVIDE_UP(rays->width, DW_FOOTPRINT_RUN);
    self->footprints = dw_scratch_create(self->runs * height * sizeof *self->footprints);
    if (!self->rays || !self->footprints || !create_layers(self, rays->width, height)) {
        dw_registration_destroy(self);
        return dw_fail_memory(error);
    }
    turn_rays(self, rays, ray_rows);
    find_footprints(self, rays);
    *registration = self;
    return DW_OK;
}

void dw_registration_destroy(dw_registration *registration) {
    if (!registration)
        return;
    dw_scratch_destroy(registration->layer_memory);
    dw_scratch_destroy(registration->rays);
    dw_scratch_destroy(registration->footprints);
    dw_scratch_destroy(registration);
}

/* ---- Registering ---- */

static dw_turned_row row_of(dw_registration *self, const dw_distances *depth,
                            double units_per_metre, int32_t y) {
    size_t width = self->layers.width, rows_left = self->layers.height - y;
    dw_turned_row row = {
        depth->values + y * width, depth->hole, (float)(depth->metres_per_unit * units_per_metre),
        .footprints = self->footprints + y * self->runs, .large = self->large_rows[y]};
    const float *rays = self->rays + (self->distorted ? 3 * self->stride * y : 0);
    row.next_rays = self->distorted ? rays + 3 * self->stride : rays;
    if (rows_left * width < self->stride)
        row.values = memcpy(self->padded_row, row.values, width * sizeof *row.values);
    for (int axis = 0; axis < 3; axis++) {
        row.rays[axis] = rays + axis * self->stride;
        row.turn[axis] = self->ray_steps[axis] * (float)y;
        row.shift[axis] = (float)(self->motion.rows[axis][3] * units_per_metre);
    }
    return row;
}

void dw_registration_apply(dw_registration *registration, const dw_distances *depth,
                           double units_per_metre, uint16_t *image) {
    for (int32_t y = 0; y < registration->layers.height; y++) {
        dw_turned_row row = row_of(registration, depth, units_per_metre, y);
        registration->kernels->scatter(&row, &registration->optics, &registration->layers);
    }
    registration->kernels->flatten(&registration->layers, image);
}
