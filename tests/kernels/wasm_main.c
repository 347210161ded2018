/* What the tests need in WebAssembly, beyond the calls of check.h that wasm.mjs answers. */
#include "common/base/workers.h"
#include "tests/kernels/check.h"

void run_test(void (*test)(void));

void run_test(void (*test)(void)) {
    test();
}

/* Any level but the scalar one, beside which the reference decoder would run. */
dw_cpu dw_cpu_level(void) {
    return DW_CPU_COUNT;
}

/* Each test has a memory of its own. */
void dw_workers_destroy(dw_workers *workers) {
    (void)workers;
}
