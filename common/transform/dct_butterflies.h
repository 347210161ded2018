/* The 8-point DCT across eight vectors, for floats and doubles alike. The including file defines
 * the types `real` and `reals`.
 *
 * The order of operations is part of the format (proto/carried-forms.md). */
#pragma once

/* cos(k * pi / 16) / 2 */
#define C1 ((real)0.49039264020161522456)
#define C2 ((real)0.46193976625564337806)
#define C3 ((real)0.41573480615127261854)
#define C4 ((real)0.35355339059327376220)
#define C5 ((real)0.27778511650980111237)
#define C6 ((real)0.19134171618254488586)
#define C7 ((real)0.09754516100806413392)
#define ROOT_HALF ((real)0.70710678118654752440)

typedef struct eight {
    reals at[8];
} eight;

DW_INLINE eight eight_load(const real *from, size_t stride) {
    eight loaded;
    DW_UNROLLED
    for (size_t i = 0; i < 8; i++)
        loaded.at[i] = (reals)vu8_load(from + i * stride);
    return loaded;
}

DW_INLINE void eight_store(real *to, size_t stride, eight values) {
    DW_UNROLLED
    for (size_t i = 0; i < 8; i++)
        vu8_store(to + i * stride, (vu8)values.at[i]);
}

DW_INLINE eight eight_forward(eight x) {
    reals s0 = x.at[0] + x.at[7], s1 = x.at[1] + x.at[6];
    reals s2 = x.at[2] + x.at[5], s3 = x.at[3] + x.at[4];
    reals d0 = x.at[0] - x.at[7], d1 = x.at[1] - x.at[6];
    reals d2 = x.at[2] - x.at[5], d3 = x.at[3] - x.at[4];

    reals e0 = s0 + s3, e1 = s1 + s2, e2 = s1 - s2, e3 = s0 - s3;
    reals sum = (d1 + d2) * ROOT_HALF, difference = (d1 - d2) * ROOT_HALF;
    reals o0 = d0 + sum, o1 = d0 - sum, o2 = d3 - difference, o3 = d3 + difference;

    return (eight){{(e0 + e1) * C4, o0 * C1 + o3 * C7, e3 * C2 + e2 * C6, o1 * C3 - o2 * C5,
                    (e0 - e1) * C4, o1 * C5 + o2 * C3, e3 * C6 - e2 * C2, o0 * C7 - o3 * C1}};
}

DW_INLINE eight eight_inverse(eight c) {
    reals e0 = (c.at[0] + c.at[4]) * C4, e1 = (c.at[0] - c.at[4]) * C4;
    reals e2 = c.at[2] * C6 - c.at[6] * C2, e3 = c.at[2] * C2 + c.at[6] * C6;
    reals o0 = c.at[1] * C1 + c.at[7] * C7, o1 = c.at[3] * C3 + c.at[5] * C5;
    reals o2 = c.at[5] * C3 - c.at[3] * C5, o3 = c.at[1] * C7 - c.at[7] * C1;

    reals s0 = e0 + e3, s1 = e1 + e2, s2 = e1 - e2, s3 = e0 - e3;
    reals sum = o0 - o1, difference = o3 - o2;
    reals d0 = o0 + o1, d1 = (sum + difference) * ROOT_HALF;
    reals d2 = (sum - difference) * ROOT_HALF, d3 = o2 + o3;

    return (eight){{s0 + d0, s1 + d1, s2 + d2, s3 + d3, s3 - d3, s2 - d2, s1 - d1, s0 - d0}};
}

/* The samples in one vector, and in one row of the tile that a kernel takes at a time. */
#define LANES DW_LANES(real)
#define TILE (8 * LANES)

DW_INLINE void transform_columns(const real *from, size_t from_stride, real *to, size_t to_stride,
                                 bool inverse) {
    for (size_t x = 0; x < TILE; x += LANES) {
        eight columns = eight_load(from + x, from_stride);
        eight_store(to + x, to_stride, inverse ? eight_inverse(columns) : eight_forward(columns));
    }
}
