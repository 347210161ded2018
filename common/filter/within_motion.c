#include "common/filter/within_motion.h"

#include <stdlib.h>

#include "common/base/util.h"
#include "common/filter/within_kernels.h"

enum { REGION_WIDTH = DW_WITHIN_CHUNK, REGION_HEIGHT = 32, SAMPLE_ACROSS = 8, SAMPLE_DOWN = 16 };

/* A sample is compared with its own running mean, which lags a steady drift by this many frames.
 * Noise then cancels over a region, and even a slow drift does not. */
enum { LAG = 8 };

/* Means are in fractions of a unit, and one that is 0 has not been set. */
enum { FRACTION = 32 };

struct dw_motion {
    uint32_t width, height;
    bool *still_chunks;
    int32_t means[];
};

typedef struct region {
    int32_t drift, noise, allowance; /* summed over the readings, in FRACTIONs */
    unsigned readings, jumps;
} region;

dw_motion *dw_motion_create(const dw_format *format) {
    size_t samples = (size_t)DW_DIVIDE_UP(format->width, SAMPLE_ACROSS) *
                     DW_DIVIDE_UP(format->height, SAMPLE_DOWN);
    size_t chunks = DW_DIVIDE_UP((size_t)format->width * format->height, DW_WITHIN_CHUNK);
    dw_motion *motion = calloc(1, sizeof *motion + samples * sizeof(int32_t) + chunks);
    if (motion)
        *motion = (dw_motion){format->width, format->height, (bool *)(motion->means + samples)};
    return motion;
}

void dw_motion_destroy(dw_motion *motion) {
    free(motion);
}

/* A jump counts as twice the allowance, so that an edge does not outweigh a region, and the mean
 * soon forgets what has passed by. */
static void add_sample(region *sums, int32_t *mean, int32_t value, int32_t allowance) {
    if (allowance == 0)
        return;
    int32_t now = (value + 1) * FRACTION, jump = 2 * allowance * FRACTION;
    int32_t drift = *mean ? DW_CLAMP(now - *mean, -jump, jump) : 0;
    *mean = now - drift + drift / LAG;
    sums->drift += drift;
    sums->noise += abs(drift);
    sums->allowance += allowance * FRACTION;
    sums->jumps += abs(drift) == jump;
    sums->readings++;
}

static bool is_still(const region *sums) {
    return 2 * abs(sums->drift) <= sums->allowance && 2 * sums->jumps <= sums->readings;
}

/* Readings that wander over much of their allowance do not stay on a level, even a shared one. */
static bool is_noisy(const region *sums) {
    return 3 * sums->noise > 2 * sums->allowance;
}

static void sample_strip(dw_motion *motion, const uint16_t *image, const uint16_t *allowance,
                         uint32_t top, region *strip) {
    size_t width = motion->width, columns = DW_DIVIDE_UP(width, SAMPLE_ACROSS);
    for (uint32_t y = top; y < DW_MIN(top + REGION_HEIGHT, motion->height); y += SAMPLE_DOWN) {
        const uint16_t *row = image + DW_MIN(y + SAMPLE_DOWN / 2, motion->height - 1) * width;
        int32_t *mean = motion->means + y / SAMPLE_DOWN * columns;
        for (size_t x = 0; x < width; x += SAMPLE_ACROSS)
            add_sample(&strip[x / REGION_WIDTH], mean++, row[x], allowance[row[x]]);
    }
}

static void mark_chunks(dw_motion *motion, uint32_t top, const bool *still) {
    size_t width = motion->width, end = DW_MIN(top + REGION_HEIGHT, motion->height) * width;
    size_t start = DW_ROUND_UP(top * width, DW_WITHIN_CHUNK);
    for (size_t x = start % width; start < end; start += DW_WITHIN_CHUNK) {
        motion->still_chunks[start / DW_WITHIN_CHUNK] = still[x / REGION_WIDTH];
        for (x += DW_WITHIN_CHUNK; x >= width;)
            x -= width;
    }
}

unsigned dw_motion_update(dw_motion *motion, const uint16_t *image, const uint16_t *allowance) {
    unsigned readings = 0, moving = 0;
    for (uint32_t top = 0; top < motion->height; top += REGION_HEIGHT) {
        region strip[DW_MAX_SIDE / REGION_WIDTH] = {0};
        bool still[DW_COUNT(strip)] = {0};
        sample_strip(motion, image, allowance, top, strip);
        for (unsigned i = 0; i * REGION_WIDTH < motion->width; i++) {
            still[i] = is_still(&strip[i]);
            readings += strip[i].readings;
            moving += still[i] && !is_noisy(&strip[i]) ? 0 : strip[i].readings;
        }
        mark_chunks(motion, top, still);
    }
    return 100 * moving / DW_MAX(readings, 1);
}

const bool *dw_motion_still_chunks(const dw_motion *motion) {
    return motion->still_chunks;
}
