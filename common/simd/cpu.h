/* Choosing kernels at run time.
 *
 * A file named *_kernels.c is compiled once for each level of the target, and defines a table:
 *     const dw_foo_kernels DW_KERNEL_TABLE(dw_foo) = {...};
 * Its header says DW_DECLARE_KERNELS(dw_foo), and users fetch DW_KERNELS(dw_foo) when they set up.
 */
#pragma once

#include "depthwire.h"

typedef enum dw_cpu {
    DW_CPU_SCALAR,
    DW_CPU_NEON,   /* 64-bit Arm */
    DW_CPU_AVX2,   /* with FMA, BMI1 and BMI2 */
    DW_CPU_AVX512, /* F, BW, DQ, VL, VBMI and VBMI2: Ice Lake, Zen 4 and later */
    DW_CPU_COUNT
} dw_cpu;

const char *dw_cpu_name(dw_cpu level);
bool dw_cpu_supports(dw_cpu level);

/* The best level that this processor has and DEPTHWIRE_CPU allows. */
dw_cpu dw_cpu_level(void);

/* For tests and benchmarks: objects created from now on use this supported level. */
void dw_cpu_use(dw_cpu level);

/* Fails when DEPTHWIRE_CPU is set to an unknown word. */
dw_status dw_cpu_check_environment(dw_error *error);

#define DW_PASTE_(a, b) a##_##b
#define DW_PASTE(a, b) DW_PASTE_(a, b)
#define DW_KERNEL_TABLE(name) DW_PASTE(name, DW_ISA)

#define DW_DECLARE_KERNELS(name)                                                                   \
    extern const name##_kernels name##_scalar, name##_neon, name##_avx2, name##_avx512, name##_wasm

#if defined(__x86_64__)
#define DW_KERNELS(name)                                                                           \
    (dw_cpu_level() == DW_CPU_AVX512 ? &name##_avx512                                              \
     : dw_cpu_level() == DW_CPU_AVX2 ? &name##_avx2                                                \
                                     : &name##_scalar)
#elif defined(__aarch64__)
#define DW_KERNELS(name) (dw_cpu_level() == DW_CPU_NEON ? &name##_neon : &name##_scalar)
#elif defined(__wasm__)
#define DW_KERNELS(name) (&name##_wasm)
#else
#define DW_KERNELS(name) (&name##_scalar)
#endif
