/* What people would use instead, each on one thread with no bytes counted but its own. */
#pragma once

#include "tools/bench/trial.h"

/* The clip's holes must be 0, as most of them need. */
dw_status bench_library_peers(const bench_plan *plan, const bench_clip *clip, dw_error *error);
/* VP8, for RGB. */
dw_status bench_vpx_peer(const bench_plan *plan, const bench_clip *clip, dw_error *error);
/* FFV1 and JPEG XL, where ffmpeg and cjxl are installed. */
dw_status bench_program_peers(const bench_plan *plan, const bench_clip *clip, dw_error *error);
