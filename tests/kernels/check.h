/* Checks that every CPU level gives what plain C gives. Criterion cannot start under qemu, so these
 * have a runner of their own. */
#pragma once

#include "common/simd/cpu.h"

/* Defines a test that runs once for each level that this processor has, scalar first, with
 * dw_cpu_level() set to it. */
#define KERNEL_TEST(name)                                                                          \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void register_##name(void) {                               \
        kernel_test_register(#name, name);                                                         \
    }                                                                                              \
    static void name(void)

void kernel_test_register(const char *name, void (*run)(void));

/* Ends the test as failed unless the condition holds. */
#define CHECK(condition) ((condition) ? (void)0 : kernel_test_fail(#condition, __FILE__, __LINE__))

/* The test's nth call must see the same bytes at every level. */
#define CHECK_SAME_AS_SCALAR(data, size) CHECK(kernel_test_matches_scalar(digest_of(data, size)))

_Noreturn void kernel_test_fail(const char *what, const char *file, int line);
bool kernel_test_matches_scalar(uint64_t digest);

static inline uint64_t digest_of(const void *data, size_t size) {
    uint64_t digest = size;
    for (size_t i = 0; i < size; i++)
        digest = (digest ^ ((const uint8_t *)data)[i]) * 0x100000001b3U;
    return digest;
}

/* Puts a file's bytes between NAME_start and NAME_end, so that a test needs no path at run time. */
#if defined(__wasm__)
#define EMBEDDED(name, path)                                                                       \
    ".section .rodata." #name ",\"\",@\n" #name "_start: .incbin \"" path "\"\n.size " #name       \
    "_start, . - " #name "_start\n" #name "_end: .int8 0\n.size " #name "_end, 1\n.text"
#else
#define EMBEDDED(name, path)                                                                       \
    ".pushsection .rodata\n" #name "_start: .incbin \"" path "\"\n" #name "_end:\n.popsection"
#endif
#define EMBED_FILE(name, path)                                                                     \
    __asm__(EMBEDDED(name, path));                                                                 \
    extern const uint8_t name##_start[] __attribute__((visibility("hidden")));                     \
    extern const uint8_t name##_end[] __attribute__((visibility("hidden")))
