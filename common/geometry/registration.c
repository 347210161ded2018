#include "common/geometry/registration.h"

#include <math.h>

#include "common/base/error.h"
#include "common/base/util.h"

/* In pixels. Footprints are found for far surfaces, and near ones that slope stretch a little. */
#define OVERLAP 0.04F
/* Bounds the work for a pixel, whatever the lenses are. */
#define MAX_REACH 16.0F
#define MAX_RUNS (DW_MAX_SIDE / DW_FOOTPRINT_RUN)

struct dw_registration {
    const dw_lens_kernels *kernels;
    dw_optics optics;
    dw_pose pose;
    dw_layers layers;
    size_t runs; /* in a row */
    dw_footprint footprints[];
};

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
    dw_motion turn = dw_motion_of(&self->pose, 0);
    dw_depth_row row = {taken->depths, 3 * self->runs, 0, 1, taken->across, taken->down};
    self->kernels->project(&row, &turn, &self->optics, taken->seen[0][0]);
}

static float reach_of(float seen[3][2], int axis) {
    float size = fabsf(seen[1][axis] - seen[0][axis]) + fabsf(seen[2][axis] - seen[0][axis]);
    float reach = size / 2 + OVERLAP;
    return reach > 0.5F ? DW_MIN(reach, MAX_REACH) : 0.5F;
}

static void find_footprints(dw_registration *self, dw_rays *rays) {
    samples taken = {0};
    dw_footprint *footprint = self->footprints;
    for (int32_t y = 0; y < self->layers.height; y++) {
        take_samples(self, rays, y, &taken);
        for (size_t run = 0; run < self->runs; run++)
            *footprint++ =
                (dw_footprint){reach_of(taken.seen[run], 0), reach_of(taken.seen[run], 1)};
    }
}

dw_status dw_registration_create(dw_rays *rays, uint32_t height, const dw_lens *lens,
                                 const dw_pose *pose, dw_registration **registration,
                                 dw_error *error) {
    size_t runs = rays->stride / DW_FOOTPRINT_RUN, stride = rays->stride + 2 * DW_FOOTPRINT_RUN;
    dw_registration *self = dw_scratch_create(sizeof *self + runs * height * sizeof(dw_footprint));
    uint16_t *values = dw_scratch_create(DW_LAYER_COUNT * stride * height * sizeof *values);
    if (!self || !values) {
        dw_scratch_destroy(self);
        dw_scratch_destroy(values);
        return dw_fail_memory(error);
    }
    *self = (dw_registration){DW_KERNELS(dw_lens),
                              dw_optics_of(lens),
                              *pose,
                              {values, (int32_t)rays->width, (int32_t)height, (int32_t)stride},
                              runs};
    find_footprints(self, rays);
    *registration = self;
    return DW_OK;
}

void dw_registration_destroy(dw_registration *registration) {
    if (registration)
        dw_scratch_destroy(registration->layers.values);
    dw_scratch_destroy(registration);
}

void dw_registration_add(dw_registration *registration, uint32_t y, const dw_depth_row *row,
                         double units_per_metre) {
    dw_motion motion = dw_motion_of(&registration->pose, units_per_metre);
    registration->kernels->scatter(row, &motion, &registration->optics,
                                   registration->footprints + y * registration->runs,
                                   &registration->layers);
}

void dw_registration_finish(dw_registration *registration, uint16_t *image) {
    registration->kernels->flatten(&registration->layers, image);
}
