#include "tools/bench/trvl.h"

#include "common/base/util.h"

#define HOLE_FRAMES 2

/* Without branches, so that the compiler makes vectors of it. */
void trvl_hold(const uint16_t *restrict pixels, size_t count, unsigned threshold,
               uint16_t *restrict held, uint8_t *restrict hole_ages,
               int16_t *restrict differences) {
    uint16_t reach = DW_MIN(threshold, UINT16_MAX);
    for (size_t i = 0; i < count; i++) {
        uint16_t now = pixels[i], old = held[i], distance = DW_MAX(now, old) - DW_MIN(now, old);
        uint16_t hole = -(now == 0), empty = -(old == 0), far = -(distance > reach);
        uint16_t age = (hole_ages[i] + 1) & hole & ~empty;
        uint16_t follows = (~hole & (empty | far)) | -(age >= HOLE_FRAMES);
        uint16_t kept = (now & follows) | (old & ~follows);
        hole_ages[i] = age;
        differences[i] = (int16_t)(kept - old);
        held[i] = kept;
    }
}
