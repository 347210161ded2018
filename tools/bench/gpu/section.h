/* The section `gpu`: the wavelets and whole pipelines on a GPU, beside one CPU thread. */
#pragma once

#include "common/gpu/gpu.h"
#include "tools/bench/report.h"

/* `sizes` is a list such as "640x480,4096x4096". */
dw_status bench_gpu(const bench_plan *plan, dw_gpu *gpu, const char *sizes, dw_error *error);
