#pragma once

#include "tools/bench/report.h"

/* Every filter and codec, then the peers. What `choice` names replaces the usual filters or codecs,
 * and a stream that it says nothing about is left out. */
dw_status bench_codecs(const bench_plan *plan, const dw_choice *choice, dw_error *error);

/* The two experiments of "Data Compression for the Kinect", for RLE and LZ4: the delta of
 * unfiltered frames in memory, and the bandwidth through a socket with and without the filter. */
dw_status bench_memory(const bench_plan *plan, dw_error *error);
dw_status bench_socket(const bench_plan *plan, dw_error *error);
