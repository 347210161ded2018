#include "tools/align/surface.h"

#include <stdlib.h>

#include "common/base/error.h"
#include "tools/align/linear.h"

/* Cells are a little under a degree wide, and cover 120 degrees each way. */
#define SIDE 256
#define CELL_COUNT ((size_t)SIDE * SIDE)
#define STEP 0.014
#define MIN_PIXELS_A_STEP 3

/* A normal is taken from the cells up to this far away. */
#define MAX_REACH 4

typedef struct sum {
    dw_vec3 point;
    unsigned count;
} sum;

/* False outside the cells, and on their rim, where a cell lacks neighbours. */
static bool find_cell(const align_surface *surface, dw_vec3 point, size_t *cell) {
    float column = point.x / point.z / surface->step + SIDE / 2.0F;
    float row = point.y / point.z / surface->step + SIDE / 2.0F;
    if (!(point.z > 0 && column >= MAX_REACH && column < SIDE - MAX_REACH && row >= MAX_REACH &&
          row < SIDE - MAX_REACH))
        return false;
    *cell = (size_t)row * SIDE + (size_t)column;
    return true;
}

static dw_vec3 mean_of(const sum *cell) {
    return align_scaled(cell->point, 1.0F / (float)cell->count);
}

static float bend(const align_patch *patch, dw_vec3 before, dw_vec3 after) {
    dw_vec3 between = align_scaled(dw_vec3_step(before, after, 1), 0.5F);
    return fabsf(dw_vec3_dot(align_difference(between, patch->point), patch->normal));
}

/* False at an edge, a crease or a hole, and for a surface that is seen almost edge-on. */
static bool make_patch(const sum *cell, ptrdiff_t reach, align_patch *patch) {
    const float min_facing = 0.15F;
    const sum *around[] = {cell - reach, cell + reach, cell - reach * SIDE, cell + reach * SIDE};
    if (!around[0]->count || !around[1]->count || !around[2]->count || !around[3]->count)
        return false;
    dw_vec3 left = mean_of(around[0]), right = mean_of(around[1]);
    dw_vec3 above = mean_of(around[2]), below = mean_of(around[3]);
    patch->point = mean_of(cell);
    patch->normal =
        align_unit(align_cross(align_difference(below, above), align_difference(right, left)));
    float limit = align_depth_error(patch->point.z);
    return bend(patch, left, right) < limit && bend(patch, above, below) < limit &&
           dw_vec3_dot(patch->normal, align_unit(patch->point)) < -min_facing;
}

/* Noise in the normals of a plane would seem to hold a camera that is free to slide along it. So
 * each is taken over as much as is flat. */
static bool make_widest_patch(const sum *cell, align_patch *patch) {
    if (!cell->count || !make_patch(cell, 1, patch))
        return false;
    align_patch wider;
    for (ptrdiff_t reach = 2; reach <= MAX_REACH && make_patch(cell, reach, &wider); reach *= 2)
        *patch = wider;
    return true;
}

static void fill(align_surface *surface, const align_cloud *cloud, sum *sums) {
    for (size_t i = 0, cell; i < cloud->count; i++)
        if (find_cell(surface, cloud->points[i], &cell))
            sums[cell] =
                (sum){dw_vec3_step(sums[cell].point, cloud->points[i], 1), sums[cell].count + 1};
    for (size_t cell = 0; cell < CELL_COUNT; cell++)
        if (make_widest_patch(&sums[cell], &surface->patches[surface->count]))
            surface->cells[cell] = ++surface->count;
}

dw_status align_surface_create(align_surface *surface, const align_cloud *cloud,
                               double focal_length, dw_error *error) {
    *surface = (align_surface){(float)fmax(STEP, MIN_PIXELS_A_STEP / focal_length),
                               calloc(CELL_COUNT, sizeof *surface->patches),
                               .cells = calloc(CELL_COUNT, sizeof *surface->cells)};
    sum *sums = calloc(CELL_COUNT, sizeof *sums);
    bool ready = sums && surface->patches && surface->cells;
    if (ready)
        fill(surface, cloud, sums);
    free(sums);
    return ready ? DW_OK : dw_fail_memory(error);
}

void align_surface_destroy(align_surface *surface) {
    free(surface->patches);
    free(surface->cells);
}

const align_patch *align_surface_towards(const align_surface *surface, dw_vec3 point) {
    size_t cell;
    if (!find_cell(surface, point, &cell) || !surface->cells[cell])
        return NULL;
    return &surface->patches[surface->cells[cell] - 1];
}
