#include "common/filter/median_kernels.h"

#define DW_GENERIC_VECTORS
#include "common/simd/vector.h"

static void hold_bytes(const dw_dead_band *band, const void *input, const void *held, void *output,
                       size_t size) {
    vu8 radius = vu8_splat(band->radius);
    for (size_t at = 0; at < size; at += DW_VECTOR_BYTES) {
        vu8 now = vu8_load((const uint8_t *)input + at), old = vu8_load((const uint8_t *)held + at);
        vu8 distance = vu8_max(now, old) - vu8_min(now, old);
        vu8_store((uint8_t *)output + at, DW_SELECT(distance <= radius, old, now));
    }
}

/* Positive floats are ordered as their bits are. */
DW_INLINE vf32 lesser(vf32 a, vf32 b) {
    return (vf32)vi32_min((vi32)a, (vi32)b);
}

DW_INLINE vu32 grown(vu32 values, vf32 growth, vf32 cap) {
    vf32 real = __builtin_convertvector((vi32)values, vf32);
    vf32 widest = lesser(real * cap + DW_HALF_A_HUNDREDTH, vf32_splat(DW_WIDEST_BAND));
    vi32 growing = __builtin_convertvector(lesser(real * real * growth, widest), vi32) + 1;
    return (vu32)vi32_min(growing, __builtin_convertvector(widest, vi32));
}

DW_INLINE vu16 metric_band(vu16 values, vu16 radius, vf32 growth, vf32 cap) {
    vu32 even = grown((vu32)values & 0xffff, growth, cap);
    vu32 odd = grown((vu32)values >> 16, growth, cap);
    return vu16_max((vu16)(even | odd << 16), radius);
}

DW_INLINE void hold_depth(const dw_dead_band *band, bool metric, const uint16_t *input,
                          const uint16_t *held, uint16_t *output, size_t count) {
    vu16 radius = vu16_splat(band->radius), hole = vu16_splat(band->hole);
    vf32 growth = vf32_splat(band->growth), cap = vf32_splat(band->cap);
    for (size_t i = 0; i < count; i += DW_LANES(uint16_t)) {
        vu16 now = vu16_load(input + i), old = vu16_load(held + i);
        vu16 reach = metric ? metric_band(now, radius, growth, cap) : radius;
        vu16 distance = vu16_max(now, old) - vu16_min(now, old);
        vi16 keep = (distance <= reach) & (now != hole) & (old != hole);
        if (metric)
            keep &= vu16_min(now + 1, old + 1) > 1;
        vu16_store(output + i, DW_SELECT(keep, old, now));
    }
}

static void let_through(const uint8_t *mask, const uint8_t *input, uint8_t *output, size_t size) {
    for (size_t at = 0; at < size; at += DW_VECTOR_BYTES)
        vu8_store(output + at,
                  DW_SELECT(vu8_load(mask + at), vu8_load(input + at), vu8_load(output + at)));
}

static void hold_disparity(const dw_dead_band *band, const void *input, const void *held,
                           void *output, size_t size) {
    hold_depth(band, false, input, held, output, size / 2);
}

static void hold_metric(const dw_dead_band *band, const void *input, const void *held, void *output,
                        size_t size) {
    hold_depth(band, true, input, held, output, size / 2);
}

const dw_median_kernels DW_KERNEL_TABLE(dw_median) = {
    .hold_bytes = hold_bytes,
    .hold_disparity = hold_disparity,
    .hold_metric = hold_metric,
    .let_through = let_through,
};
