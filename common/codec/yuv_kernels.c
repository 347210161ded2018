#include "common/codec/yuv_kernels.h"

#if !defined(DW_ISA_SCALAR)
#include "common/simd/pieces.h"
#endif
#include "common/simd/rgb.h"

/* These serve single samples and 16-bit lanes alike. */
#define LUMA(r, g, b) ((66 * (r) + 129 * (g) + 25 * (b) + 0x1080) >> 8)
#define BLUE_CHROMA(r, g, b) ((0x8080 + 112 * (b)-38 * (r)-74 * (g)) >> 8)
#define RED_CHROMA(r, g, b) ((0x8080 + 112 * (r)-94 * (g)-18 * (b)) >> 8)

/* The way back is in 64ths of a level. Luma is scaled by the high half of a product. */
#define LUMA_GAIN 19003
#define LUMA_BIAS (1192 - 32)
#define RED(level, y, u, v) level((y) + 102 * (v), LUMA_BIAS + 102 * 128)
#define GREEN(level, y, u, v) level((y) + (77 * 128 - LUMA_BIAS), 25 * (u) + 52 * (v))
#define BLUE(level, y, u, v) level((y) + 129 * (u), LUMA_BIAS + 129 * 128)

/* To full range, in 128ths: luma above 16, and the sum of two chroma samples above 32. */
#define FULL_LUMA(above) (((above)*149 + 64) >> 7)
#define FULL_CHROMA(above) (((above)*73 + 96) >> 7)

DW_INLINE int scaled_luma(uint8_t y) {
    return y * 257 * LUMA_GAIN >> 16;
}

DW_INLINE uint8_t level_of(int plus, int minus) {
    return DW_CLAMP(plus - minus, 0, 255 << 6) >> 6;
}

#if DW_VECTOR_BYTES

/* Vectors hold the even pixels and the odd ones apart, so a lane of each shares its chroma. */

typedef uint8_t half __attribute__((vector_size(DW_VECTOR_BYTES / 2), aligned(1), may_alias));

DW_INLINE vu16 even(vu8 bytes) {
    return (vu16)bytes & 0xff;
}

DW_INLINE vu16 odd(vu8 bytes) {
    return (vu16)bytes >> 8;
}

DW_INLINE vu8 interleaved(vu16 evens, vu16 odds) {
    return (vu8)(evens | odds << 8);
}

DW_INLINE vu8 luma_of(vrgb pixels) {
    return interleaved(LUMA(even(pixels.red), even(pixels.green), even(pixels.blue)),
                       LUMA(odd(pixels.red), odd(pixels.green), odd(pixels.blue)));
}

DW_INLINE vu16 mean_of_four(vu8 top, vu8 bottom) {
    return (even(top) + odd(top) + even(bottom) + odd(bottom) + 2) >> 2;
}

DW_INLINE size_t from_rgb_bulk(const uint8_t *const rgb[2], size_t width, uint8_t *const y[2],
                               uint8_t *u, uint8_t *v) {
    size_t x = 0;
    for (; x + DW_VECTOR_BYTES <= width; x += DW_VECTOR_BYTES) {
        vrgb top = vrgb_load(rgb[0] + x * 3), bottom = vrgb_load(rgb[1] + x * 3);
        vu8_store(y[0] + x, luma_of(top));
        vu8_store(y[1] + x, luma_of(bottom));
        vu16 r = mean_of_four(top.red, bottom.red), g = mean_of_four(top.green, bottom.green);
        vu16 b = mean_of_four(top.blue, bottom.blue);
        *(half *)(u + x / 2) = __builtin_convertvector(BLUE_CHROMA(r, g, b), half);
        *(half *)(v + x / 2) = __builtin_convertvector(RED_CHROMA(r, g, b), half);
    }
    return x;
}

DW_INLINE vu16 above_in_lanes(vu16 samples, uint16_t least, uint16_t most) {
    return vu16_sub_saturate(vu16_min(samples, vu16_splat(most)), vu16_splat(least));
}

DW_INLINE size_t from_yuyv_bulk(const uint8_t *const yuyv[2], size_t width, uint8_t *const y[2],
                                uint8_t *u, uint8_t *v, bool full) {
    size_t x = 0;
    for (; x + DW_VECTOR_BYTES <= width; x += DW_VECTOR_BYTES) {
        vi16 luma[2][2], chroma[2];
#pragma GCC unroll 2
        for (size_t i = 0; i < 2; i++) {
            vu8 top = load_pieces(yuyv[0] + 2 * x + i * DW_PIECE, 2 * DW_PIECE);
            vu8 bottom = load_pieces(yuyv[1] + 2 * x + i * DW_PIECE, 2 * DW_PIECE);
            vu16 sum = odd(top) + odd(bottom);
            luma[0][i] = (vi16)(full ? FULL_LUMA(above_in_lanes(even(top), 16, 235)) : even(top));
            luma[1][i] =
                (vi16)(full ? FULL_LUMA(above_in_lanes(even(bottom), 16, 235)) : even(bottom));
            chroma[i] = (vi16)(full ? FULL_CHROMA(above_in_lanes(sum, 32, 478)) : (sum + 1) >> 1);
        }
        vu8_store(y[0] + x, clamped_bytes(luma[0]));
        vu8_store(y[1] + x, clamped_bytes(luma[1]));
        *(half *)(u + x / 2) = __builtin_convertvector(even(clamped_bytes(chroma)), half);
        *(half *)(v + x / 2) = __builtin_convertvector(odd(clamped_bytes(chroma)), half);
    }
    return x;
}

DW_INLINE vu16 blended_rows(const uint8_t *const rows[2], size_t at) {
    return 3 * __builtin_convertvector(*(const half *)(rows[0] + at), vu16) +
           __builtin_convertvector(*(const half *)(rows[1] + at), vu16);
}

DW_INLINE vu16 chroma_lanes(const uint8_t *const rows[2], size_t near, size_t far) {
    return (3 * blended_rows(rows, near) + blended_rows(rows, far) + 8) >> 4;
}

#define LEVELS(plus, minus)                                                                        \
    vu16_min(vu16_sub_saturate(plus, (vu16){0} + (minus)) >> 6, vu16_splat(255))

/* `x` is even, and there is a chroma sample to either side of the vector's. */
DW_INLINE void to_rgb_vector(const uint8_t *y, const uint8_t *const u[2], const uint8_t *const v[2],
                             size_t x, uint8_t *rgb) {
    vu8 luma = vu8_load(y + x);
    vu16 gain = vu16_splat(LUMA_GAIN);
    vu16 y0 = vu16_multiply_high(even(luma) * 257, gain);
    vu16 y1 = vu16_multiply_high(odd(luma) * 257, gain);
    vu16 u0 = chroma_lanes(u, x / 2, x / 2 - 1), u1 = chroma_lanes(u, x / 2, x / 2 + 1);
    vu16 v0 = chroma_lanes(v, x / 2, x / 2 - 1), v1 = chroma_lanes(v, x / 2, x / 2 + 1);
    vrgb_store(rgb + x * 3,
               (vrgb){interleaved(RED(LEVELS, y0, u0, v0), RED(LEVELS, y1, u1, v1)),
                      interleaved(GREEN(LEVELS, y0, u0, v0), GREEN(LEVELS, y1, u1, v1)),
                      interleaved(BLUE(LEVELS, y0, u0, v0), BLUE(LEVELS, y1, u1, v1))});
}

/* Does the pixels from 2 to the one before that returned; the last vector overlaps. */
DW_INLINE size_t to_rgb_bulk(const uint8_t *y, const uint8_t *const u[2], const uint8_t *const v[2],
                             size_t width, uint8_t *rgb) {
    size_t end = (width - 1) / 2 * 2;
    if (end < DW_VECTOR_BYTES + 2)
        return 2;
    for (size_t x = 2; x < end; x += DW_VECTOR_BYTES)
        to_rgb_vector(y, u, v, DW_MIN(x, end - DW_VECTOR_BYTES), rgb);
    return end;
}

#else

#define from_rgb_bulk(...) 0
#define from_yuyv_bulk(...) 0
#define to_rgb_bulk(...) 2

#endif

static void from_rgb(const uint8_t *const rgb[2], size_t width, uint8_t *const y[2], uint8_t *u,
                     uint8_t *v) {
    for (size_t x = from_rgb_bulk(rgb, width, y, u, v); x < width; x += 2) {
        int r = 2, g = 2, b = 2;
        for (unsigned corner = 0; corner < 4; corner++) {
            size_t column = DW_MIN(x + corner % 2, width - 1);
            const uint8_t *pixel = rgb[corner / 2] + column * 3;
            y[corner / 2][column] = LUMA(pixel[0], pixel[1], pixel[2]);
            r += pixel[0];
            g += pixel[1];
            b += pixel[2];
        }
        u[x / 2] = BLUE_CHROMA(r >> 2, g >> 2, b >> 2);
        v[x / 2] = RED_CHROMA(r >> 2, g >> 2, b >> 2);
    }
}

DW_INLINE uint8_t luma_from(int luma, bool full) {
    return full ? FULL_LUMA(DW_CLAMP(luma, 16, 235) - 16) : luma;
}

DW_INLINE uint8_t chroma_from(int sum, bool full) {
    return full ? FULL_CHROMA(DW_CLAMP(sum, 32, 478) - 32) : (sum + 1) >> 1;
}

DW_INLINE void from_yuyv_as(const uint8_t *const yuyv[2], size_t width, uint8_t *const y[2],
                            uint8_t *u, uint8_t *v, bool full) {
    for (size_t x = from_yuyv_bulk(yuyv, width, y, u, v, full); x < width; x += 2) {
        for (size_t corner = 0; corner < 4; corner++)
            y[corner / 2][x + corner % 2] = luma_from(yuyv[corner / 2][2 * (x + corner % 2)], full);
        u[x / 2] = chroma_from(yuyv[0][2 * x + 1] + yuyv[1][2 * x + 1], full);
        v[x / 2] = chroma_from(yuyv[0][2 * x + 3] + yuyv[1][2 * x + 3], full);
    }
}

static void from_yuyv(const uint8_t *const yuyv[2], size_t width, uint8_t *const y[2], uint8_t *u,
                      uint8_t *v) {
    from_yuyv_as(yuyv, width, y, u, v, false);
}

static void full_from_yuyv(const uint8_t *const yuyv[2], size_t width, uint8_t *const y[2],
                           uint8_t *u, uint8_t *v) {
    from_yuyv_as(yuyv, width, y, u, v, true);
}

DW_INLINE int chroma_at(const uint8_t *const rows[2], size_t near, size_t far) {
    return (9 * rows[0][near] + 3 * rows[1][near] + 3 * rows[0][far] + rows[1][far] + 8) >> 4;
}

static void to_rgb_pixels(const uint8_t *y, const uint8_t *const u[2], const uint8_t *const v[2],
                          size_t width, size_t first, size_t end, uint8_t *rgb) {
    for (size_t x = first; x < end; x++) {
        size_t far = x % 2 ? DW_MIN(x + 1, width - 1) / 2 : (DW_MAX(x, 1) - 1) / 2;
        int luma = scaled_luma(y[x]), blue = chroma_at(u, x / 2, far);
        int red = chroma_at(v, x / 2, far);
        rgb[x * 3] = RED(level_of, luma, blue, red);
        rgb[x * 3 + 1] = GREEN(level_of, luma, blue, red);
        rgb[x * 3 + 2] = BLUE(level_of, luma, blue, red);
    }
}

static void to_rgb(const uint8_t *y, const uint8_t *const u[2], const uint8_t *const v[2],
                   size_t width, uint8_t *rgb) {
    to_rgb_pixels(y, u, v, width, 0, DW_MIN(width, 2), rgb);
    to_rgb_pixels(y, u, v, width, to_rgb_bulk(y, u, v, width, rgb), width, rgb);
}

static void from_gray(const uint8_t *gray, size_t width, uint8_t *y) {
    for (size_t x = 0; x < width; x++)
        y[x] = LUMA(gray[x], gray[x], gray[x]);
}

static void to_gray(const uint8_t *y, size_t width, uint8_t *gray) {
    for (size_t x = 0; x < width; x++)
        gray[x] = level_of(scaled_luma(y[x]), LUMA_BIAS);
}

const dw_yuv_kernels DW_KERNEL_TABLE(dw_yuv) = {.from_rgb = from_rgb,
                                                .to_rgb = to_rgb,
                                                .from_yuyv = from_yuyv,
                                                .full_from_yuyv = full_from_yuyv,
                                                .from_gray = from_gray,
                                                .to_gray = to_gray};
