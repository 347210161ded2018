#include <inttypes.h>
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

bool kernel_test_matches_scalar(uint64_t digest) {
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

/* A line for wasm.mjs: the test's name, then what it saw at the scalar level. */
static void save_digests(FILE *file, const char *name) {
    fputs(name, file);
    for (size_t i = 0; i < scalar_count; i++)
        fprintf(file, " %" PRIu64, scalar_digests[i]);
    fputc('\n', file);
}

/* An argument picks the tests whose names hold it. KERNEL_DIGESTS names a file for their digests.
 */
int main(int argc, char **argv) {
    const char *path = getenv("KERNEL_DIGESTS");
    FILE *digests = fopen(path ? path : "/dev/null", "w");
    if (!digests) {
        perror(path);
        return 1;
    }
    unsigned passed = 0, failed = 0;
    for (size_t i = 0; i < test_count; i++) {
        if (argc > 1 && !strstr(tests[i].name, argv[1]))
            continue;
        scalar_count = 0;
        for (dw_cpu level = DW_CPU_SCALAR; level < DW_CPU_COUNT; level++) {
            if (!dw_cpu_supports(level))
                continue;
            if (passes(tests[i].run, level)) {
                passed++;
            } else {
                failed++;
                printf("FAILED %s on %s\n", tests[i].name, dw_cpu_name(level));
            }
        }
        save_digests(digests, tests[i].name);
    }
    for (dw_cpu level = DW_CPU_SCALAR; level < DW_CPU_COUNT; level++)
        if (!dw_cpu_supports(level))
            printf("SKIPPED every test on %s, which this machine lacks\n", dw_cpu_name(level));
    printf("kernels: %u passed, %u failed\n", passed, failed);
    return fclose(digests) != 0 || failed > 0 || passed == 0;
}
