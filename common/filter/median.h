/* The state of the median stage, which its form on the GPU shares. */
#pragma once

#include "common/filter/median_kernels.h"
#include "common/image/slices.h"

typedef struct dw_median {
    const dw_median_kernels *kernels;
    dw_hold_kernel *hold;
    dw_dead_band band;
    dw_slices slices;
    dw_workers *workers;
    int64_t refresh_ns, refreshed_ns;
    unsigned sample_size;
    uint8_t *pattern; /* NULL without noise */
    size_t pattern_size;
    uint64_t random;
} dw_median;

typedef struct dw_median_frame {
    const void *held; /* NULL if this frame passes unfiltered */
    uint64_t seed;
} dw_median_frame;

/* Call it once for each frame, with the last output or NULL. */
dw_median_frame dw_median_next_frame(dw_median *filter, const dw_image *input,
                                     const void *previous);

/* Where in the pattern the noise of a slice's next block starts. `random` begins as the frame's
 * seed plus the start of the slice. */
size_t dw_median_noise_offset(const dw_median *filter, uint64_t *random);
