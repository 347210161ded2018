/* How far images that came back are from their originals. It shares no code with the filters that
 * it checks. */
#pragma once

#include <jansson.h>

#include "depthwire.h"

typedef struct bench_fidelity {
    uint64_t samples; /* for depth, those that are readings in both images */
    double squared_error;
} bench_fidelity;

void bench_fidelity_add(bench_fidelity *fidelity, const dw_format *format, const void *original,
                        const void *copy);

/* Adds "psnr_db" for colour, or "rms_error" in the depth's own units. */
void bench_fidelity_report(const bench_fidelity *fidelity, const dw_format *format, json_t *object);

/* Whether every sample in `size` bytes keeps the stream's bound, and no hole has come or gone. */
bool bench_is_within(const dw_stream_info *promise, const void *original, const void *copy,
                     size_t size);
