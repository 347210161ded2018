/* The models of distortion, on a vector of points at z = 1. docs/cameras.md gives the formulas. */
#pragma once

#include "common/geometry/lanes.h"
#include "common/geometry/lens_kernels.h"

typedef struct plane_point {
    vf32 x, y;
} plane_point;

DW_INLINE vf32 square_root(vf32 values) {
#if defined(DW_ISA_AVX512)
    return (vf32)_mm512_sqrt_ps((__m512)values);
#elif defined(DW_ISA_AVX2)
    return (vf32)_mm256_sqrt_ps((__m256)values);
#elif defined(DW_ISA_NEON)
    return (vf32)vsqrtq_f32((float32x4_t)values);
#elif defined(DW_ISA_WASM)
    return (vf32)wasm_f32x4_sqrt((v128_t)values);
#else
#define ROOT(n) __builtin_sqrtf(values[n])
    return (vf32){EACH_LANE(ROOT, 0)};
#endif
}

/* For values from 0 up, to the precision of a float: Abramowitz and Stegun, 4.4.49. */
DW_INLINE vf32 arc_tangent(vf32 values) {
    static const float terms[] = {-0.0161657367F, 0.0429096138F, -0.0752896400F, 0.1065626393F,
                                  -0.1420889944F, 0.1999355085F, -0.3333314528F, 1};
    vi32 steep = values > 1;
    vf32 slope = DW_SELECT(steep, 1 / values, values), sum = vf32_splat(0.0028662257F);
#pragma GCC unroll 8
    for (unsigned i = 0; i < DW_COUNT(terms); i++)
        sum = sum * (slope * slope) + terms[i];
    return DW_SELECT(steep, 1.5707963268F - slope * sum, slope * sum);
}

DW_INLINE plane_point distort_fisheye(const float *k, plane_point at, vf32 r2) {
    vf32 radius = square_root(r2 + 1e-20F), angle = arc_tangent(radius), a2 = angle * angle;
    vf32 scale = angle * (1 + a2 * (k[0] + a2 * (k[1] + a2 * (k[2] + a2 * k[3])))) / radius;
    return (plane_point){at.x * scale, at.y * scale};
}

DW_INLINE plane_point distort_brown_conrady(const dw_optics *optics, plane_point at, vf32 r2) {
    const float *k = optics->k;
    vf32 scale = 1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4]));
    if (optics->rational)
        scale /= 1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7]));
    plane_point radial = {at.x * scale, at.y * scale};
    /* RealSense's two models take the tangential terms from the scaled point. */
    if (optics->model != DW_DISTORTION_BROWN_CONRADY)
        at = radial;
    vf32 shared = 2 * k[3] * at.x + 2 * k[2] * at.y;
    return (plane_point){radial.x + (shared * at.x + k[3] * r2),
                         radial.y + (shared * at.y + k[2] * r2)};
}

DW_INLINE vf32 radius_squared(plane_point at) {
    return at.x * at.x + at.y * at.y;
}

DW_INLINE plane_point distort(const dw_optics *optics, plane_point at) {
    if (optics->model == DW_DISTORTION_NONE)
        return at;
    if (optics->model == DW_DISTORTION_FISHEYE)
        return distort_fisheye(optics->k, at, radius_squared(at));
    return distort_brown_conrady(optics, at, radius_squared(at));
}

/* One step of Newton's method from `at`, which distorts to `seen`, towards `wanted`. */
DW_INLINE plane_point approach(const dw_optics *optics, plane_point at, plane_point seen,
                               plane_point wanted) {
    vf32 step = 1e-3F * (1 + radius_squared(at));
    plane_point right = distort(optics, (plane_point){at.x + step, at.y});
    plane_point below = distort(optics, (plane_point){at.x, at.y + step});
    vf32 a = right.x - seen.x, b = below.x - seen.x, c = right.y - seen.y, d = below.y - seen.y;
    vf32 off_x = wanted.x - seen.x, off_y = wanted.y - seen.y, scale = step / (a * d - b * c);
    return (plane_point){at.x + (d * off_x - b * off_y) * scale,
                         at.y + (a * off_y - c * off_x) * scale};
}

/* The point that distorts to `wanted`, or NaN. A lane stops once it is there, so that its result
 * does not depend on its neighbours. */
DW_INLINE plane_point undistort(const dw_optics *optics, plane_point wanted, plane_point at) {
    enum { MAX_STEPS = 24 };
    vf32 tolerance = 1e-12F * (1 + radius_squared(wanted));
    vi32 found = {0};
    for (int i = 0; i < MAX_STEPS; i++) {
        plane_point seen = distort(optics, at);
        found = radius_squared((plane_point){seen.x - wanted.x, seen.y - wanted.y}) < tolerance;
        if (!any_lane(~found))
            break;
        plane_point next = approach(optics, at, seen, wanted);
        at = (plane_point){DW_SELECT(found, at.x, next.x), DW_SELECT(found, at.y, next.y)};
    }
    found &= radius_squared(at) <= optics->field;
    return (plane_point){or_nan(found, at.x), or_nan(found, at.y)};
}
