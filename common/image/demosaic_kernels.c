#include "common/image/demosaic.h"
#include "common/simd/rgb.h"

enum { RED, GREEN, BLUE };

typedef struct neighbourhood {
    const uint8_t *above, *row, *below;
} neighbourhood;

DW_INLINE unsigned upright_at(neighbourhood rows, uint32_t x) {
    return (rows.above[x] + rows.below[x]) / 2U;
}

DW_INLINE void expand_pixel(neighbourhood rows, uint32_t x, uint32_t width, bool odd,
                            uint8_t *rgb) {
    uint32_t left = dw_mirrored_before(x, width), right = dw_mirrored_after(x, width);
    unsigned across = (rows.row[left] + rows.row[right]) / 2U, upright = upright_at(rows, x);
    unsigned diagonal = (upright_at(rows, left) + upright_at(rows, right)) / 2;
    bool green_site = (x & 1) == odd;
    rgb[3 * x + (odd ? BLUE : RED)] = green_site ? across : rows.row[x];
    rgb[3 * x + GREEN] = green_site ? rows.row[x] : (across + upright) / 2;
    rgb[3 * x + (odd ? RED : BLUE)] = green_site ? upright : diagonal;
}

#if DW_VECTOR_BYTES

/* The instruction rounds up. */
DW_INLINE vu8 average_down(vu8 a, vu8 b) {
    return ~vu8_average(~a, ~b);
}

DW_INLINE vu8 uprights_at(neighbourhood rows, uint32_t x) {
    return average_down(vu8_load(rows.above + x), vu8_load(rows.below + x));
}

/* For a vector that starts at an even column. */
DW_INLINE vu8 green_sites(bool odd) {
    return (vu8)vu16_splat(odd ? 0xff00 : 0x00ff);
}

DW_INLINE void expand_vector(neighbourhood rows, uint32_t x, bool odd, uint8_t *rgb) {
    vu8 own = vu8_load(rows.row + x), upright = uprights_at(rows, x);
    vu8 across = average_down(vu8_load(rows.row + x - 1), vu8_load(rows.row + x + 1));
    vu8 diagonal = average_down(uprights_at(rows, x - 1), uprights_at(rows, x + 1));
    vu8 of_this_row = DW_SELECT(green_sites(odd), across, own);
    vu8 green = DW_SELECT(green_sites(odd), own, average_down(across, upright));
    vu8 of_other_rows = DW_SELECT(green_sites(odd), upright, diagonal);
    vrgb_store(rgb + 3 * x, odd ? (vrgb){of_other_rows, green, of_this_row}
                                : (vrgb){of_this_row, green, of_other_rows});
}

#endif

DW_INLINE void expand(neighbourhood rows, uint32_t width, bool odd, uint8_t *rgb) {
    uint32_t x = 0;
#if DW_VECTOR_BYTES
    /* Vectors start at even columns, and keep off the first and the last. */
    if (width > DW_VECTOR_BYTES + 2) {
        uint32_t last = (width - 1 - DW_VECTOR_BYTES) & ~1U;
        for (; x < 2; x++)
            expand_pixel(rows, x, width, odd, rgb);
        for (; x < last; x += DW_VECTOR_BYTES)
            expand_vector(rows, x, odd, rgb);
        expand_vector(rows, last, odd, rgb);
        x = last + DW_VECTOR_BYTES;
    }
#endif
    for (; x < width; x++)
        expand_pixel(rows, x, width, odd, rgb);
}

static void expand_row(const uint8_t *above, const uint8_t *row, const uint8_t *below,
                       uint32_t width, bool odd, uint8_t *rgb) {
    neighbourhood rows = {above, row, below};
    if (odd)
        expand(rows, width, true, rgb);
    else
        expand(rows, width, false, rgb);
}

static void sample_row(const uint8_t *rgb, uint32_t width, bool odd, uint8_t *row) {
    uint32_t x = 0;
#if DW_VECTOR_BYTES
    for (; x + DW_VECTOR_BYTES <= width; x += DW_VECTOR_BYTES) {
        vrgb pixels = vrgb_load(rgb + 3 * x);
        vu8 other = odd ? pixels.blue : pixels.red;
        vu8_store(row + x, DW_SELECT(green_sites(odd), pixels.green, other));
    }
#endif
    for (; x < width; x++)
        row[x] = rgb[3 * x + GREEN + odd - (x & 1)];
}

static void triple(const uint8_t *gray, size_t count, uint8_t *rgb) {
    size_t i = 0;
#if DW_VECTOR_BYTES
    for (; i + DW_VECTOR_BYTES <= count; i += DW_VECTOR_BYTES) {
        vu8 values = vu8_load(gray + i);
        vrgb_store(rgb + 3 * i, (vrgb){values, values, values});
    }
#endif
    for (; i < count; i++)
        rgb[3 * i + RED] = rgb[3 * i + GREEN] = rgb[3 * i + BLUE] = gray[i];
}

const dw_demosaic_kernels DW_KERNEL_TABLE(dw_demosaic) = {expand_row, sample_row, triple};
