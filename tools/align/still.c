#include "tools/align/still.h"

#include <stdlib.h>

#include "common/base/error.h"
#include "tools/align/linear.h"
#include "tools/align/surface.h"

/* A pixel has moved if its readings spread by so many times the depth error, and also by twice
 * what is usual in this camera. */
#define MAX_SPREAD 4

/* One pixel in so many is enough to tell what is usual. */
#define SAMPLE_EVERY 61

/* Returns how many there are. */
static unsigned sorted_readings(const dw_image *images, unsigned count, size_t pixel,
                                uint16_t *readings) {
    unsigned found = 0;
    for (unsigned i = 0; i < count; i++) {
        uint16_t reading = ((const uint16_t *)images[i].pixels)[pixel];
        if (reading == images->format.hole)
            continue;
        unsigned place = found++;
        for (; place > 0 && readings[place - 1] > reading; place--)
            readings[place] = readings[place - 1];
        readings[place] = reading;
    }
    return found;
}

/* `near` and `far` leave out a tenth of the readings each. */
static void rank(const dw_image *images, unsigned count, uint16_t *near, uint16_t *middle,
                 uint16_t *far) {
    const dw_format *format = &images->format;
    for (size_t i = 0; i < (size_t)format->width * format->height; i++) {
        uint16_t readings[ALIGN_MAX_FRAMES];
        unsigned found = sorted_readings(images, count, i, readings);
        near[i] = middle[i] = far[i] = format->hole;
        if (2 * found <= count)
            continue;
        near[i] = readings[found / 10];
        far[i] = readings[found - 1 - found / 10];
        /* Of two middle readings, neighbouring pixels take one each, so neither is favoured. */
        middle[i] = readings[(found - i % 2) / 2];
    }
}

/* It overwrites both `near` and `far`. */
static void remove_moved(float *near, float *far, size_t size, uint16_t hole, uint16_t *still) {
    float *spreads = far, *sample = near;
    size_t sampled = 0;
    for (size_t i = 0; i < size; i++)
        spreads[i] = (far[i] - near[i]) / align_depth_error(near[i]);
    for (size_t i = 0; i < size; i += SAMPLE_EVERY)
        if (spreads[i] >= 0)
            sample[sampled++] = spreads[i];
    float limit = fmaxf(sampled ? 2 * align_median(sample, sampled) : 0, MAX_SPREAD);
    for (size_t i = 0; i < size; i++)
        still[i] = spreads[i] <= limit ? still[i] : hole;
}

dw_status align_still_depth(dw_geometry *geometry, const dw_image *images, unsigned count,
                            uint16_t *still, dw_error *error) {
    size_t size = (size_t)images->format.width * images->format.height;
    uint16_t *ends = calloc(2 * size, sizeof *ends);
    float *metres = calloc(2 * size, sizeof *metres);
    bool ready = ends && metres;
    if (ready) {
        rank(images, count, ends, still, ends + size);
        dw_geometry_metres(geometry, ends, DW_VIEW_DEPTH, metres);
        dw_geometry_metres(geometry, ends + size, DW_VIEW_DEPTH, metres + size);
        remove_moved(metres, metres + size, size, images->format.hole, still);
    }
    free(ends);
    free(metres);
    return ready ? DW_OK : dw_fail_memory(error);
}
