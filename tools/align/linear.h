/* The small linear algebra of alignment. */
#pragma once

#include <math.h>

#include "common/geometry/pose.h"
#include "common/geometry/vec3.h"

static inline dw_vec3 align_difference(dw_vec3 a, dw_vec3 b) {
    return dw_vec3_step(a, b, -1);
}

static inline dw_vec3 align_scaled(dw_vec3 vector, float factor) {
    return dw_vec3_step((dw_vec3){0}, vector, factor);
}

static inline dw_vec3 align_cross(dw_vec3 a, dw_vec3 b) {
    return (dw_vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline float align_length(dw_vec3 vector) {
    return sqrtf(dw_vec3_dot(vector, vector));
}

static inline dw_vec3 align_unit(dw_vec3 vector) {
    return align_scaled(vector, 1 / align_length(vector));
}

/* Weighted linear least squares, by its normal equations. */
typedef struct align_system {
    size_t size;
    double *matrix; /* `size` rows of `size` + 1, of which the last is the right side */
} align_system;

/* False when out of memory. Free the matrix with free(). */
bool align_system_create(align_system *system, size_t size);

/* Adds the equation that the sum of factors[i] × unknown[columns[i]] is `value`. NULL for `columns`
 * stands for 0, 1, 2 and so on. */
void align_system_add(align_system *system, size_t count, const size_t *columns,
                      const double *factors, double value, double weight);

/* Leaves the system empty. False if the equations do not settle every unknown. */
bool align_system_solve(align_system *system, double *unknowns);

/* Both sort the values, of which there is at least one. `share` is less than 1. */
float align_quantile(float *values, size_t count, double share);
static inline float align_median(float *values, size_t count) {
    return align_quantile(values, count, 0.5);
}
