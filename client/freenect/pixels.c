#include "client/freenect/pixels.h"

#include "common/base/util.h"
#include "common/geometry/kinect.h"

void dw_pixels_limit(const uint16_t *depth, uint16_t limit, uint16_t beyond, uint16_t *out) {
    for (size_t i = 0; i < DW_KINECT_PIXELS; i++)
        out[i] = depth[i] < limit ? depth[i] : beyond;
}

/* Four pixels as 44 bits. */
static uint64_t join_four(const uint16_t *depth) {
    uint64_t bits = 0;
    for (int i = 0; i < 4; i++)
        bits = bits << 11 | DW_MIN(depth[i], DW_DISPARITY_HOLE);
    return bits;
}

void dw_pixels_pack11(const uint16_t *depth, uint8_t *packed) {
    for (size_t i = 0; i < DW_KINECT_PIXELS; i += 8, packed += 11) {
        uint64_t first = join_four(depth + i), second = join_four(depth + i + 4);
        dw_store64(packed, __builtin_bswap64(first << 20 | second >> 24));
        dw_store32(packed + 7, __builtin_bswap32((uint32_t)second));
    }
}
