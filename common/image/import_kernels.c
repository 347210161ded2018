#include "common/image/import_kernels.h"

#include <string.h>

#include "common/simd/vector.h"

/* Positive floats are in the order of their bits, which put infinity and NaN after them all. */
#define INFINITY_BITS 0x7f800000

typedef union float_bits {
    float value;
    int32_t bits;
} float_bits;

static uint16_t round_one(float_bits metres, float units_per_metre, uint16_t hole,
                          int32_t *greatest) {
    if (metres.bits <= 0 || metres.bits >= INFINITY_BITS)
        return hole;
    *greatest = DW_MAX(*greatest, metres.bits);
    return (uint16_t)DW_CLAMP(metres.value * units_per_metre + 0.5F, 1, DW_MAX_IMPORTED_UNITS);
}

#if DW_VECTOR_BYTES

#define PREFETCH_DISTANCE 2048

typedef uint16_t vu16_half __attribute__((vector_size(DW_VECTOR_BYTES / 2), aligned(1), may_alias));

/* Gives the number of pixels that it took. */
static size_t round_vectors(const uint8_t *metres, size_t width, float units_per_metre,
                            uint16_t hole, uint16_t *out, int32_t *greatest) {
    vi32 most = {0};
    size_t x = 0;
    for (; x + DW_LANES(float) <= width; x += DW_LANES(float)) {
        __builtin_prefetch(metres + x * sizeof(float) + PREFETCH_DISTANCE);
        vi32 bits = vi32_load(metres + x * sizeof(float));
        bits &= (bits < INFINITY_BITS) & (bits > 0);
        most = vi32_max(most, bits);
        vi32 units = __builtin_convertvector((vf32)bits * units_per_metre + 0.5F, vi32);
        units = vi32_max(units, 1 + ((bits == 0) & (hole - 1)));
        *(vu16_half *)(out + x) = __builtin_convertvector(units, vu16_half);
    }
    for (size_t lane = 0; lane < DW_LANES(float); lane++)
        *greatest = DW_MAX(*greatest, most[lane]);
    return x;
}

#else
#define round_vectors(...) 0
#endif

static bool round_metres(const uint8_t *metres, size_t width, float units_per_metre, uint16_t hole,
                         uint16_t *out) {
    const float_bits furthest = {(DW_MAX_IMPORTED_UNITS + 0.49F) / units_per_metre};
    int32_t greatest = 0;
    for (size_t x = round_vectors(metres, width, units_per_metre, hole, out, &greatest); x < width;
         x++) {
        float_bits distance = {.bits = (int32_t)dw_load32(metres + x * sizeof(float))};
        out[x] = round_one(distance, units_per_metre, hole, &greatest);
    }
    return greatest <= furthest.bits;
}

/* Inlined for each constant layout, which the compiler turns into shuffles. */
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

static void merge_rgb(const uint8_t *restrict red, ptrdiff_t plane_stride, size_t width,
                      uint8_t *restrict out) {
    const uint8_t *green = red + plane_stride, *blue = green + plane_stride;
    for (size_t x = 0; x < width; x++) {
        out[3 * x] = red[x];
        out[3 * x + 1] = green[x];
        out[3 * x + 2] = blue[x];
    }
}

const dw_import_kernels DW_KERNEL_TABLE(dw_import) = {round_metres, pack_rgb, merge_rgb};
