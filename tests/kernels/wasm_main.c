/* Runs the tests of golden files on the browser's own decoders: see tests/e2e/golden.mjs. */
#include <string.h>

#include "tests/kernels/check.h"

void js_fail(const char *what, const char *file, int line);
unsigned run_golden_tests(void);

static void (*tests[16])(void);
static unsigned test_count;

void kernel_test_register(const char *name, void (*run)(void)) {
    if (strstr(name, "golden"))
        tests[test_count++] = run;
}

void kernel_test_fail(const char *what, const char *file, int line) {
    js_fail(what, file, line);
    __builtin_trap();
}

/* Any level but the scalar one, beside which the reference decoder would run. */
dw_cpu dw_cpu_level(void) {
    return DW_CPU_COUNT;
}

unsigned run_golden_tests(void) {
    for (unsigned i = 0; i < test_count; i++)
        tests[i]();
    return test_count;
}
