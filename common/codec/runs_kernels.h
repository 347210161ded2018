/* The inner loops of runs.h. Marks are one bit for each element, the first element's lowest. */
#pragma once

#include "common/codec/runs.h"
#include "common/simd/cpu.h"

/* Elements go through a byte shuffle in groups of this many. */
#define DW_RUNS_GROUP(element_size) ((element_size) == 4 ? 4U : 8U)

/* For one element size, what to do with a group that has each pattern of marks. */
typedef struct dw_runs_table {
    uint8_t gather[256][16]; /* moves the marked elements to the front */
    uint8_t spread[256][16]; /* from the value of the first element's run on, to the elements */
    uint8_t marked[256];     /* how many bits are set */
    unsigned element_size;
} dw_runs_table;

typedef struct dw_runs_kernels {
    /* Returns the number of runs. It may overrun `values` by a vector. */
    size_t (*find)(const dw_runs_table *table, const uint8_t *elements, size_t count,
                   uint8_t *marks, uint8_t *values);
    size_t (*count_marks)(const uint8_t *marks, size_t size);
    /* The first mark is set, and each has a value. */
    void (*fill)(const dw_runs_table *table, const uint8_t *marks, const uint8_t *values,
                 uint8_t *elements, size_t count);

    /* Between pixels and planes that lie `pitch` bytes apart. */
    void (*split)(const dw_runs_layout *layout, const uint8_t *pixels, size_t count,
                  uint8_t *planes, size_t pitch);
    void (*join)(const dw_runs_layout *layout, const uint8_t *planes, size_t pitch, uint8_t *pixels,
                 size_t count);
} dw_runs_kernels;

DW_DECLARE_KERNELS(dw_runs);
