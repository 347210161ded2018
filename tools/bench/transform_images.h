/* The DCT and the wavelets beside their peers, on one large random image. */
#pragma once

#include "tools/bench/transform_trial.h"

#define LARGE_WIDTH 2560
#define LARGE_HEIGHT 1440
#define LARGE_PIXELS ((size_t)LARGE_WIDTH * LARGE_HEIGHT)

#define BENCH_TEXT_(value) #value
#define BENCH_TEXT(value) BENCH_TEXT_(value)

typedef struct large_images {
    void *original, *coefficients, *copy;
    void *transform, *inverse_transform; /* the subject's own */
} large_images;

/* `work` is the comparison's, with room for doubles for the first and floats for the second. */
dw_status bench_compare_dct(transform_comparison *comparison, large_images *work, dw_error *error);
dw_status bench_compare_dwt(transform_comparison *comparison, large_images *work, dw_error *error);
