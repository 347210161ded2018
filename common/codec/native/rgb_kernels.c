#include "common/codec/native/lanes.h"
#include "common/codec/native/rgb.h"
#include "common/image/demosaic.h"
#include "common/simd/rgb.h"

#define GREEN(planes, count) ((planes) + DW_GREEN_PLANE * (count))
#define RED(planes, count) ((planes) + DW_RED_PLANE * (count))
#define BLUE(planes, count) ((planes) + DW_BLUE_PLANE * (count))

static void split(const uint8_t *rgb, size_t count, uint8_t *planes) {
    size_t i = 0;
#if !defined(DW_ISA_SCALAR)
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
#if !defined(DW_ISA_SCALAR)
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

/* Pixels of a row, with their neighbours on each side. */
typedef struct run {
    vu8 left, own, right;
} run;

DW_INLINE run run_at(const uint8_t *row, uint32_t x, uint32_t width) {
    run found = {vu8_load(row + x - 1), vu8_load(row + x), vu8_load(row + x + 1)};
    if (x == 0)
        found.left[0] = row[dw_mirrored_before(0, width)];
    if (width - x <= LANES) {
        uint8_t right[LANES];
        vu8_store(right, found.right);
        right[width - 1 - x] = row[dw_mirrored_after(width - 1, width)];
        found.right = vu8_load(right);
    }
    return found;
}

DW_INLINE vf32 floats_of(vu16 numbers, unsigned half) {
    return __builtin_convertvector((vi32)(half ? (vu32)numbers >> 16 : (vu32)numbers & 0xffff),
                                   vf32);
}

/* The quotient is below 256 and its divisor below 1024, so a float finds its floor. */
DW_INLINE vu16 green_between(vu16 left, vu16 right, vu16 above, vu16 below, dw_rule rule) {
    vu16 across = vu16_max(left, right) - vu16_min(left, right);
    vu16 upright = vu16_max(above, below) - vu16_min(above, below);
    vu16 tie = (vu16)(across == upright);
    vu16 vertical = (rule == DW_RULE_WEIGHTED ? across : (vu16)(across > upright) & 1) - tie;
    vu16 horizontal = (rule == DW_RULE_WEIGHTED ? upright : (vu16)(upright > across) & 1) - tie;
    vu32 quotients[2];
    EACH (h, 2) {
        vf32 sum = floats_of(above + below, h) * floats_of(vertical, h) +
                   floats_of(left + right, h) * floats_of(horizontal, h);
        quotients[h] =
            (vu32) __builtin_convertvector(sum / floats_of((vertical + horizontal) * 2, h), vi32);
    }
    return (vu16)(quotients[0] | quotients[1] << 16);
}

/* The first `count` bytes, or a whole vector if that is less. */
DW_INLINE void store_sites(uint8_t *to, size_t count, vu16 at_green, vu16 elsewhere, bool odd) {
    vu8 bytes = odd ? narrow(elsewhere, at_green) : narrow(at_green, elsewhere);
    if (count >= LANES) {
        vu8_store(to, bytes);
        return;
    }
    uint8_t last[LANES];
    vu8_store(last, bytes);
    __builtin_memcpy(to, last, count);
}

DW_INLINE void interpolate_as(dw_rule rule, const uint8_t *const rows[3], size_t width, bool odd,
                              uint8_t *planes) {
    uint8_t *this_row = odd ? BLUE(planes, width) : RED(planes, width);
    uint8_t *other_rows = odd ? RED(planes, width) : BLUE(planes, width);
    const unsigned green = odd, other = !odd; /* the half that each kind of site is in */
    for (uint32_t x = 0; x < width; x += LANES) {
        run above = run_at(rows[0], x, width), row = run_at(rows[1], x, width);
        run below = run_at(rows[2], x, width);
        vu16 between = green_between(widen(row.left, other), widen(row.right, other),
                                     widen(above.own, other), widen(below.own, other), rule);
        vu16 across = widen(row.left, green) + widen(row.right, green);
        vu16 upright = widen(above.own, green) + widen(below.own, green);
        vu16 diagonal = widen(above.left, other) + widen(above.right, other) +
                        widen(below.left, other) + widen(below.right, other);
        store_sites(GREEN(planes, width) + x, width - x, widen(row.own, green), between, odd);
        store_sites(this_row + x, width - x, across / 2, widen(row.own, other), odd);
        store_sites(other_rows + x, width - x, upright / 2, diagonal / 4, odd);
    }
}

static void interpolate(dw_rule rule, const uint8_t *const rows[3], uint32_t width, bool odd,
                        uint8_t *planes) {
    if (odd)
        interpolate_as(rule, rows, width, true, planes);
    else
        interpolate_as(rule, rows, width, false, planes);
}

static size_t compare(const uint8_t *a, const uint8_t *b, size_t size, uint64_t *different) {
    size_t count = 0;
    for (size_t x = 0; x < size; x += DW_GROUP) {
        flags same[PARTS];
        EACH (part, PARTS)
            same[part] = equal(vu8_load(a + x + part * LANES), vu8_load(b + x + part * LANES));
        uint64_t bits = ~group_bits(same);
        if (size - x < DW_GROUP)
            bits &= (UINT64_C(1) << (size - x)) - 1;
        *different++ = bits;
        count += __builtin_popcountll(bits);
    }
    return count;
}

const dw_rgb_kernels DW_KERNEL_TABLE(dw_rgb) = {split, merge, interpolate, DW_IF_ENCODING(compare)};
