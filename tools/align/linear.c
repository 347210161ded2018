#include "tools/align/linear.h"

#include <stdlib.h>
#include <string.h>

#include "io/array.h"

/* A pivot that elimination has shrunk by this much was only rounding error. */
#define MIN_PIVOT_SHARE 1e-12

bool align_system_create(align_system *system, size_t size) {
    *system = (align_system){size, calloc(size * (size + 1), sizeof(double))};
    return system->matrix;
}

static double *row_of(const align_system *system, size_t row) {
    return system->matrix + row * (system->size + 1);
}

void align_system_add(align_system *system, size_t count, const size_t *columns,
                      const double *factors, double value, double weight) {
    for (size_t i = 0; i < count; i++) {
        double *row = row_of(system, columns ? columns[i] : i), share = weight * factors[i];
        for (size_t j = 0; j < count; j++)
            row[columns ? columns[j] : j] += share * factors[j];
        row[system->size] += share * value;
    }
}

/* Normal equations are positive definite, so Gauss-Jordan elimination needs no pivoting. */
static void eliminate(align_system *system, size_t column) {
    const double *pivot_row = row_of(system, column);
    for (size_t i = 0; i < system->size; i++) {
        double *row = row_of(system, i), factor = row[column] / pivot_row[column];
        for (size_t j = column; i != column && j <= system->size; j++)
            row[j] -= factor * pivot_row[j];
    }
}

bool align_system_solve(align_system *system, double *unknowns) {
    size_t size = system->size;
    bool settled = true;
    for (size_t i = 0; i < size; i++)
        unknowns[i] = row_of(system, i)[i] * MIN_PIVOT_SHARE;
    for (size_t i = 0; settled && i < size; i++)
        if ((settled = row_of(system, i)[i] > unknowns[i]))
            eliminate(system, i);
    for (size_t i = 0; settled && i < size; i++)
        unknowns[i] = row_of(system, i)[size] / row_of(system, i)[i];
    memset(system->matrix, 0, size * (size + 1) * sizeof(double));
    return settled;
}

static int compare_floats(const void *a, const void *b) {
    return DW_COMPARE(*(const float *)a, *(const float *)b);
}

float align_quantile(float *values, size_t count, double share) {
    qsort(values, count, sizeof *values, compare_floats);
    return values[(size_t)(share * (double)count)];
}
