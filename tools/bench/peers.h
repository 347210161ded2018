/* What people would use instead, each on one thread with no bytes counted but its own. */
#pragma once

#include "tools/bench/trial.h"

/* The clip's holes must be 0, as most of them need. */
dw_status bench_library_peers(const bench_plan *plan, const bench_clip *clip, dw_error *error);
/* JPEG XL at effort 1, and JPEG-LS, where their libraries are installed. */
dw_status bench_jxl_peer(const bench_plan *plan, const bench_clip *clip, dw_error *error);
dw_status bench_jpegls_peer(const bench_plan *plan, const bench_clip *clip, dw_error *error);
/* JPEG-LS in two ways that keep the bound of a chain of `within` stages. */
dw_status bench_bounded_peers(const bench_plan *plan, const bench_clip *clip, const char *filter,
                              dw_error *error);
/* VP8, for RGB. */
dw_status bench_vpx_peer(const bench_plan *plan, const bench_clip *clip, dw_error *error);
/* FFV1, and JPEG XL at effort 7, where ffmpeg and cjxl are installed. */
dw_status bench_program_peers(const bench_plan *plan, const bench_clip *clip, dw_error *error);
