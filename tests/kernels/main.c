#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"
#include "tests/kernels/check.h"

static struct {
    const char *name;
    void (*run)(void);
} tests[256];
static size_t test_count;

static uint64_t *scalar_digests;
static size_t scalar_count, calls;
static jmp_buf failure;

void kernel_test_register(const char *name, void (*run)(void)) {
    if (test_count == DW_COUNT(tests))
        abort();
    tests[test_count].name = name;
    tests[test_count++].run = run;
}

void kernel_test_fail(const char *what, const char *file, int line) {
    printf("%s:%d: failed on %s: %s\n", file, line, dw_cpu_name(dw_cpu_level()), what);
    longjmp(failure, 1);
}

bool kernel_test_matches_scalar(const void *data, size_t size) {
    uint64_t digest = size;
    for (size_t i = 0; i < size; i++)
        digest = (digest ^ ((const uint8_t *)data)[i]) * 0x100000001b3U;
    if (dw_cpu_level() != DW_CPU_SCALAR)
        return calls < scalar_count && scalar_digests[calls++] == digest;

    uint64_t *grown = realloc(scalar_digests, (scalar_count + 1) * sizeof digest);
    if (!grown)
        abort();
    scalar_digests = grown;
    scalar_digests[scalar_count++] = digest;
    calls++;
    return true;
}

static bool passes(void (*run)(void), dw_cpu level) {
    dw_cpu_use(level);
    calls = 0;
    if (setjmp(failure))
        return false;
    run();
    CHECK(calls == scalar_count);
    return true;
}

/* An argument picks the tests whose names hold it. */
int main(int argc, char **argv) {
    unsigned passed = 0, failed = 0;
    for (size_t i = 0; i < test_count; i++) {
        if (argc > 1 && !strstr(tests[i].name, argv[1]))
            continue;
        scalar_count = 0;
        for (dw_cpu level = DW_CPU_SCALAR; level < DW_CPU_COUNT; level++) {
            if (!dw_cpu_supports(level))
                continue;
            if (passes(tests[i].run, level))
                passed++;
            else
                failed++, printf("FAILED %s on %s\n", tests[i].name, dw_cpu_name(level));
        }
    }
    for (dw_cpu level = DW_CPU_SCALAR; level < DW_CPU_COUNT; level++)
        if (!dw_cpu_supports(level))
            printf("SKIPPED every test on %s, which this machine lacks\n", dw_cpu_name(level));
    printf("kernels: %u passed, %u failed\n", passed, failed);
    return failed > 0 || passed == 0;
}
