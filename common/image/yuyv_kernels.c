#include "common/image/yuyv_search_lanes.h"

DW_INLINE void convert_block(const dw_yuv_formula *formula, bool swapped, const uint8_t *yuyv,
                             uint8_t *rgb) {
    vi16 halves[CHANNELS][2];
#pragma GCC unroll 2
    for (unsigned half = 0; half < 2; half++) {
        vu32 pairs = load_pairs(yuyv, half);
        channels made =
            channels_of(formula, (vi16)pairs & 255, offsets_of(formula, chroma_in(pairs)));
        halves[RED][half] = made.each[RED];
        halves[GREEN][half] = made.each[GREEN];
        halves[BLUE][half] = made.each[BLUE];
    }
    vrgb_store(rgb,
               swapped_if(swapped, (vrgb){clamped_bytes(halves[RED]), clamped_bytes(halves[GREEN]),
                                          clamped_bytes(halves[BLUE])}));
}

/* `count` is of whole blocks. */
static void convert_blocks(dw_yuv_conversion conversion, const uint8_t *yuyv, size_t count,
                           uint8_t *rgb) {
    const dw_yuv_formula formula = simplified(conversion.rule);
    for (size_t x = 0; x < count; x += BLOCK)
        convert_block(&formula, conversion.swapped, yuyv + 2 * x, rgb + 3 * x);
}

static void to_rgb(dw_yuv_conversion conversion, const uint8_t *yuyv, size_t count, uint8_t *rgb) {
    size_t rest = count % BLOCK, whole = count - rest;
    convert_blocks(conversion, yuyv, whole, rgb);
    if (rest == 0)
        return;
    uint8_t last_yuyv[2 * BLOCK] = {0}, last_rgb[3 * BLOCK];
    __builtin_memcpy(last_yuyv, yuyv + 2 * whole, 2 * rest);
    convert_blocks(conversion, last_yuyv, BLOCK, last_rgb);
    __builtin_memcpy(rgb + 3 * whole, last_rgb, 3 * rest);
}

DW_INLINE channels half_of_block(vrgb pixels, unsigned half) {
    const vu8 zero = {0};
    return (channels){{(vi16)interleave(pixels.red, zero, half),
                       (vi16)interleave(pixels.green, zero, half),
                       (vi16)interleave(pixels.blue, zero, half)}};
}

static size_t invert_blocks(const inverse *prepared, bool swapped, const uint8_t *rgb, size_t count,
                            const uint8_t *above, uint8_t *yuyv) {
    const inverse own = *prepared;
    size_t missed = 0;
    for (size_t x = 0; x < count; x += BLOCK) {
        vrgb pixels = swapped_if(swapped, vrgb_load(rgb + 3 * x));
#pragma GCC unroll 2
        for (unsigned half = 0; half < 2; half++) {
            channels wanted = half_of_block(pixels, half);
            attempt first = first_attempt(&own, &wanted);
            vu32 pairs = first.pairs;
            if (count_lanes(misses_of(&first)) > 0)
                missed +=
                    search(prepared, wanted, first, above ? above + 2 * x : NULL, half, &pairs);
            store_pairs(yuyv + 2 * x, half, pairs);
        }
    }
    return missed;
}

static size_t from_rgb(dw_yuv_conversion conversion, const uint8_t *rgb, size_t count,
                       const uint8_t *above, uint8_t *yuyv) {
    const inverse prepared = inverse_of(conversion.rule);
    size_t rest = count % BLOCK, whole = count - rest;
    size_t missed = invert_blocks(&prepared, conversion.swapped, rgb, whole, above, yuyv);
    if (rest == 0)
        return missed;
    uint8_t last_rgb[3 * BLOCK] = {0}, last_above[2 * BLOCK] = {0}, last_yuyv[2 * BLOCK];
    __builtin_memcpy(last_rgb, rgb + 3 * whole, 3 * rest);
    if (above)
        __builtin_memcpy(last_above, above + 2 * whole, 2 * rest);
    size_t with_padding = invert_blocks(&prepared, conversion.swapped, last_rgb, BLOCK,
                                        above ? last_above : NULL, last_yuyv);
    __builtin_memcpy(yuyv + 2 * whole, last_yuyv, 2 * rest);
    if (with_padding == 0)
        return missed;
    convert_blocks(conversion, last_yuyv, BLOCK, last_rgb);
    for (size_t x = 0; x < rest; x += 2)
        missed += __builtin_memcmp(last_rgb + 3 * x, rgb + 3 * (whole + x), 6) != 0;
    return missed;
}

const dw_yuyv_kernels DW_KERNEL_TABLE(dw_yuyv) = {to_rgb, from_rgb};
