#include "common/filter/color_kernels.h"

#include "common/transform/diffusion_kernels.h"
#include "common/transform/lanes.h"

#define BYTES DW_VECTOR_BYTES
#define WORDS DW_LANES(uint16_t)

DW_INLINE void store_samples(float *row, vu16 samples) {
    float_pair_store(row, words_to_floats(samples * (uint16_t)DW_SAMPLE_UNIT));
}

/* The sample is in the low word of each lane. */
DW_INLINE vu32 round_to_sample(vf32 value) {
    return (vu32)(float_clamp(value, 0, 255 * DW_SAMPLE_UNIT) + DW_ROUNDER * DW_SAMPLE_UNIT);
}

DW_INLINE vu16 load_samples(const float *row) {
    float_pair floats = float_pair_load(row);
    return DW_SHUFFLE(16, (vu16)round_to_sample(floats.half[0]),
                      (vu16)round_to_sample(floats.half[1]), DW_EVEN_LANES);
}

static void from_gray(const uint8_t *pixels, size_t width, float *row) {
    const vu8 zero = {0};
    for (size_t x = 0; x < width; x += BYTES) {
        vu8 bytes = vu8_load(pixels + x);
        store_samples(row + x, (vu16)DW_SHUFFLE(8, bytes, zero, DW_ZIP_LOW));
        store_samples(row + x + WORDS, (vu16)DW_SHUFFLE(8, bytes, zero, DW_ZIP_HIGH));
    }
}

static void to_gray(const float *row, size_t width, uint8_t *pixels) {
    for (size_t x = 0; x < width; x += BYTES)
        store_within(pixels + x, low_bytes(load_samples(row + x), load_samples(row + x + WORDS)),
                     width - x);
}

static void from_pairs(const uint8_t *pixels, size_t pairs, float *row, size_t stride) {
    for (size_t x = 0; x < pairs; x += WORDS) {
        vu16 both = vu16_load(pixels + 2 * x);
        store_samples(row + x, both & 255);
        store_samples(row + stride + x, both >> 8);
    }
}

static void to_pairs(const float *row, size_t stride, size_t pairs, uint8_t *pixels) {
    for (size_t x = 0; x < pairs; x += WORDS) {
        vu16 both = load_samples(row + x) | load_samples(row + stride + x) << 8;
        store_within(pixels + 2 * x, (vu8)both, 2 * (pairs - x));
    }
}

/* Between three bytes a pixel and four. */
#define SPREAD_PIXELS(i, n) ((i) / 4 * 3 + (i) % 4)
#define CLOSE_PIXELS(i, n) (((i) / 3 * 4 + (i) % 3) % (n))

static void from_rgb(const uint8_t *pixels, size_t width, float *row, size_t stride) {
    for (size_t x = 0; x < width; x += DW_LANES(float)) {
        __builtin_prefetch(pixels + 3 * (x + 2 * width));
        vu8 bytes = vu8_load(pixels + 3 * x);
        vi32 pixel = (vi32)DW_SHUFFLE(8, bytes, bytes, SPREAD_PIXELS);
        /* A quarter of red and of blue and a half of green, times DW_SAMPLE_UNIT. */
        vi32 red = pixel << 2 & 0x3fc, green = pixel >> 5 & 0x7f8, blue = pixel >> 14 & 0x3fc;
        vf32_store(row + x, __builtin_convertvector(green + (red + blue), vf32));
        vf32_store(row + stride + x, __builtin_convertvector((red - blue) * 2, vf32));
        vf32_store(row + 2 * stride + x, __builtin_convertvector(green - (red + blue), vf32));
    }
}

static void to_rgb(const float *row, size_t stride, size_t width, uint8_t *pixels) {
    for (size_t x = 0; x < width; x += DW_LANES(float)) {
        vf32 luma = vf32_load(row + x), orange = vf32_load(row + stride + x);
        vf32 green = vf32_load(row + 2 * stride + x), rest = luma - green;
        vu8 pixel =
            (vu8)((round_to_sample(rest + orange) & 255) | round_to_sample(luma + green) << 8 |
                  round_to_sample(rest - orange) << 16);
        store_within(pixels + 3 * x, DW_SHUFFLE(8, pixel, pixel, CLOSE_PIXELS), 3 * (width - x));
    }
}

static void pack(const uint8_t *levels, size_t count, unsigned bits, uint8_t *planes) {
    size_t size = dw_bit_row_size(count);
    for (unsigned bit = 0; bit < bits; bit++, planes += size) {
        dw_store64(planes + size - 8, 0);
        for (size_t x = 0; x < count; x += BYTES)
            store_top_bits(planes, x, (vu8)(vu16_load(levels + x) << (7 - bit)), count);
    }
}

DW_INLINE vu8 load_levels(const uint8_t *planes, size_t x, size_t size, unsigned bits) {
    vu8 levels = {0};
    for (unsigned bit = bits; bit-- > 0;)
        levels = levels + levels - load_bits(planes + bit * size, x);
    return levels;
}

static void unpack(const uint8_t *planes, size_t count, unsigned bits, uint8_t *levels) {
    for (size_t x = 0; x < count; x += BYTES)
        vu8_store(levels + x, load_levels(planes, x, dw_bit_row_size(count), bits));
}

static void unpack_samples(const uint8_t *planes, size_t count, unsigned bits, uint8_t *samples) {
    if (bits == 1) {
        for (size_t x = 0; x < count; x += BYTES)
            store_within(samples + x, load_bits(planes, x), count - x);
        return;
    }
    const dw_level_scale scale = dw_level_scale_for(bits);
    for (size_t x = 0; x < count; x += BYTES) {
        vu16 both = (vu16)load_levels(planes, x, dw_bit_row_size(count), bits);
        vu16 even = ((both & 255) * scale.factor + scale.bias) >> 8;
        vu16 odd = ((both >> 8) * scale.factor + scale.bias) & 0xff00;
        store_within(samples + x, (vu8)(even | odd), count - x);
    }
}

const dw_color_kernels DW_KERNEL_TABLE(dw_color) = {
    from_gray, to_gray, from_pairs, to_pairs, from_rgb, to_rgb, pack, unpack, unpack_samples,
};
