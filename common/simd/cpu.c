#include "common/simd/cpu.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <strings.h>

#include "common/base/error.h"
#include "common/base/text.h"

#define NOT_CHOSEN DW_CPU_COUNT

static _Atomic dw_cpu chosen = NOT_CHOSEN;

const char *dw_cpu_name(dw_cpu level) {
    static const char *const names[DW_CPU_COUNT] = {"scalar", "neon", "avx2", "avx512"};
    return names[level];
}

bool dw_cpu_supports(dw_cpu level) {
#if defined(__x86_64__)
#define HAS(feature) __builtin_cpu_supports(feature)
    if (level == DW_CPU_AVX2)
        return HAS("avx2") && HAS("fma") && HAS("bmi") && HAS("bmi2") && HAS("popcnt");
    if (level == DW_CPU_AVX512)
        return dw_cpu_supports(DW_CPU_AVX2) && HAS("avx512f") && HAS("avx512bw") &&
               HAS("avx512dq") && HAS("avx512vl") && HAS("avx512vbmi") && HAS("avx512vbmi2");
#elif defined(__aarch64__)
    if (level == DW_CPU_NEON)
        return true;
#endif
    return level == DW_CPU_SCALAR;
}

static dw_status read_cap(dw_cpu *cap, dw_error *error) {
    const char *name = getenv("DEPTHWIRE_CPU");
    *cap = DW_CPU_COUNT - 1;
    if (dw_text_is_empty(name))
        return DW_OK;
    for (dw_cpu level = 0; level < DW_CPU_COUNT; level++) {
        if (strcasecmp(name, dw_cpu_name(level)) == 0) {
            *cap = level;
            return DW_OK;
        }
    }
    return dw_fail(error, DW_ERROR_USAGE,
                   "DEPTHWIRE_CPU is '%s'; set it to scalar, neon, avx2 or avx512", name);
}

dw_status dw_cpu_check_environment(dw_error *error) {
    dw_cpu cap;
    return read_cap(&cap, error);
}

dw_cpu dw_cpu_level(void) {
    dw_cpu level = atomic_load_explicit(&chosen, memory_order_relaxed);
    if (level == NOT_CHOSEN) {
        read_cap(&level, NULL);
        while (!dw_cpu_supports(level))
            level--;
        dw_cpu_use(level);
    }
    return level;
}

void dw_cpu_use(dw_cpu level) {
    atomic_store(&chosen, level);
}
