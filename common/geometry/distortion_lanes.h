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

/* atan(t) / t for t from 0 to 1, given its square, to the precision of a float: Abramowitz and
 * Stegun, 4.4.49. The terms are paired so that few wait for others. */
DW_INLINE vf32 arc_tangent_ratio(vf32 t2) {
    vf32 t4 = t2 * t2, t8 = t4 * t4;
    vf32 low = (1 - 0.3333314528F * t2) + (0.1999355085F - 0.1420889944F * t2) * t4;
    vf32 high = (0.1065626393F - 0.0752896400F * t2) + (0.0429096138F - 0.0161657367F * t2) * t4;
    return low + (high + 0.0028662257F * t8) * t8;
}

/* The tangent of half the angle from the axis is below 1, and is `half` times the radius. */
DW_INLINE plane_point distort_fisheye(const float *k, plane_point at, vf32 r2) {
    vf32 half = 1 / (1 + square_root(1 + r2));
    vf32 angle_per_radius = 2 * half * arc_tangent_ratio(half * half * r2);
    vf32 a2 = angle_per_radius * angle_per_radius * r2, a4 = a2 * a2;
    vf32 scale = angle_per_radius * (1 + a2 * k[0] + a4 * (k[1] + a2 * k[2] + a4 * k[3]));
    return (plane_point){at.x * scale, at.y * scale};
}

DW_INLINE plane_point distort_brown_conrady(const dw_optics *optics, plane_point at, vf32 r2) {
    const float *k = optics->k;
    vf32 r4 = r2 * r2, scale = (1 + r2 * k[0]) + r4 * (k[1] + r2 * k[4]);
    if (optics->rational)
        scale /= (1 + r2 * k[5]) + r4 * (k[6] + r2 * k[7]);
    vf32 tangential = 2 * k[3] * at.x + 2 * k[2] * at.y;
    /* RealSense's two models take those terms from the scaled point. */
    if (optics->model != DW_DISTORTION_BROWN_CONRADY)
        tangential *= scale * scale;
    scale += tangential;
    return (plane_point){at.x * scale + k[3] * r2, at.y * scale + k[2] * r2};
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
