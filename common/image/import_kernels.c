/* Plain loops with no branch, which the compiler turns into each level's vectors. */
#include "common/image/import_kernels.h"

#include <string.h>

#include "common/simd/vector.h"

/* It compares the floats' bits, since NaN would keep a comparison of floats scalar. */
static bool round_metres(const uint8_t *restrict metres, size_t width, float units_per_metre,
                         uint16_t hole, uint16_t *restrict out) {
    const int32_t infinity = 0x7f800000;
    float furthest = (DW_MAX_IMPORTED_UNITS + 0.49F) / units_per_metre;
    int32_t furthest_bits, greatest = 0;
    memcpy(&furthest_bits, &furthest, sizeof furthest);
    for (size_t x = 0; x < width; x++) {
        int32_t bits = (int32_t)dw_load32(metres + x * sizeof(float));
        bits &= -(bits < infinity);
        greatest = DW_MAX(greatest, bits);
        bits = DW_CLAMP(bits, 0, furthest_bits);
        float distance;
        memcpy(&distance, &bits, sizeof distance);
        int32_t units = (int32_t)(distance * units_per_metre + 0.5F);
        out[x] = (uint16_t)DW_MAX(units, bits ? 1 : hole);
    }
    return greatest <= furthest_bits;
}

DW_INLINE void pack_pixels(const uint8_t *restrict pixels, size_t width, size_t pixel_size,
                           size_t red, uint8_t *restrict out) {
    for (size_t x = 0; x < width; x++) {
        out[3 * x] = pixels[pixel_size * x + red];
        out[3 * x + 1] = pixels[pixel_size * x + 1];
        out[3 * x + 2] = pixels[pixel_size * x + 2 - red];
    }
}

static void pack_rgb(const uint8_t *pixels, size_t width, size_t pixel_size, bool reversed,
                     uint8_t *out) {
    if (pixel_size == 3 && reversed)
        pack_pixels(pixels, width, 3, 2, out);
    else if (pixel_size == 3)
        memcpy(out, pixels, 3 * width);
    else if (reversed)
        pack_pixels(pixels, width, 4, 2, out);
    else
        pack_pixels(pixels, width, 4, 0, out);
}

const dw_import_kernels DW_KERNEL_TABLE(dw_import) = {round_metres, pack_rgb};
