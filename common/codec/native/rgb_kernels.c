#include "common/codec/native/rgb.h"
#include "common/demosaic.h"
#include "common/simd/rgb.h"

#define GREEN(planes, count) ((planes) + DW_GREEN_PLANE * (count))
#define RED(planes, count) ((planes) + DW_RED_PLANE * (count))
#define BLUE(planes, count) ((planes) + DW_BLUE_PLANE * (count))

static void split(const uint8_t *rgb, size_t count, uint8_t *planes) {
    size_t i = 0;
#if DW_VECTOR_BYTES
    for (; i + DW_VECTOR_BYTES <= count; i += DW_VECTOR_BYTES) {
        vrgb pixels = vrgb_load(rgb + 3 * i);
        vu8_store(RED(planes, count) + i, pixels.red);
        vu8_store(GREEN(planes, count) + i, pixels.green);
        vu8_store(BLUE(planes, count) + i, pixels.blue);
    }
#endif
    for (; i < count; i++) {
        RED(planes, count)[i] = rgb[3 * i];
        GREEN(planes, count)[i] = rgb[3 * i + 1];
        BLUE(planes, count)[i] = rgb[3 * i + 2];
    }
}

static void merge(const uint8_t *planes, size_t count, uint8_t *rgb) {
    size_t i = 0;
#if DW_VECTOR_BYTES
    for (; i + DW_VECTOR_BYTES <= count; i += DW_VECTOR_BYTES)
        vrgb_store(rgb + 3 * i,
                   (vrgb){vu8_load(RED(planes, count) + i), vu8_load(GREEN(planes, count) + i),
                          vu8_load(BLUE(planes, count) + i)});
#endif
    for (; i < count; i++) {
        rgb[3 * i] = RED(planes, count)[i];
        rgb[3 * i + 1] = GREEN(planes, count)[i];
        rgb[3 * i + 2] = BLUE(planes, count)[i];
    }
}

/* The weighted quotient is below 256 and its divisor below 1024, so a float finds its floor. */
DW_INLINE uint8_t green_between(uint8_t left, uint8_t right, uint8_t above, uint8_t below,
                                bool weighted) {
    int16_t across = __builtin_abs(left - right), upright = __builtin_abs(above - below);
    int16_t flat = (across | upright) == 0;
    int16_t vertical = weighted ? across + flat : across >= upright;
    int16_t horizontal = weighted ? upright + flat : upright >= across;
    return (int)((float)((above + below) * vertical + (left + right) * horizontal) /
                 (float)(2 * (vertical + horizontal)));
}

/* For `count` columns from `x`, whose neighbours are `left` and `right` from them. It is free of
 * branches so that compilers vectorise it. */
DW_INLINE void interpolate_run(const uint8_t *const rows[3], size_t x, size_t count, ptrdiff_t left,
                               ptrdiff_t right, bool odd, bool weighted, uint8_t *restrict green,
                               uint8_t *restrict of_this_row, uint8_t *restrict of_other_rows) {
    const uint8_t *above = rows[0], *row = rows[1], *below = rows[2];
    uint8_t parity = x + odd;
    for (size_t end = x + count; x < end; x++, parity++) {
        uint8_t green_site = (parity & 1) - 1;
        uint8_t across = (row[x + left] + row[x + right]) / 2, upright = (above[x] + below[x]) / 2;
        uint8_t diagonal =
            (above[x + left] + above[x + right] + below[x + left] + below[x + right]) / 4;
        uint8_t between =
            green_between(row[x + left], row[x + right], above[x], below[x], weighted);
        uint8_t own = row[x];
        green[x] = (green_site & own) | (~green_site & between);
        of_this_row[x] = (green_site & across) | (~green_site & own);
        of_other_rows[x] = (green_site & upright) | (~green_site & diagonal);
    }
}

DW_INLINE void interpolate_as(const uint8_t *const rows[3], size_t width, bool odd, bool weighted,
                              uint8_t *planes) {
    uint8_t *green = GREEN(planes, width), *red = RED(planes, width), *blue = BLUE(planes, width);
    uint8_t *here = odd ? blue : red, *other = odd ? red : blue;
    ptrdiff_t inwards = dw_mirrored_before(0, width);
    interpolate_run(rows, 0, 1, inwards, inwards, odd, weighted, green, here, other);
    if (width > 2)
        interpolate_run(rows, 1, width - 2, -1, 1, odd, weighted, green, here, other);
    interpolate_run(rows, width - 1, 1, -inwards, -inwards, odd, weighted, green, here, other);
}

static void interpolate(dw_rule rule, const uint8_t *const rows[3], uint32_t width, bool odd,
                        uint8_t *planes) {
    if (rule == DW_RULE_WEIGHTED)
        interpolate_as(rows, width, odd, true, planes);
    else
        interpolate_as(rows, width, odd, false, planes);
}

const dw_rgb_kernels DW_KERNEL_TABLE(dw_rgb) = {split, merge, interpolate};
