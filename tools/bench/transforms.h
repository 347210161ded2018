#pragma once

#include "tools/bench/report.h"

/* The dct, dwt and dither stages alone on the clips, then the transforms under them beside FFTW,
 * PyWavelets and Pillow on large images, with the speed-up for each number of threads. */
dw_status bench_transforms(const bench_plan *plan, dw_error *error);
