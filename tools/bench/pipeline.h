/* Our own filters and codecs as subjects, counting every byte that they would put on the wire. */
#pragma once

#include "tools/bench/trial.h"

typedef struct bench_pipeline {
    const char *filter, *codec;
    /* Decoding also takes the messages through a loopback socket and the client's parser. */
    bool over_socket;
} bench_pipeline;

/* Reports one row for each of the plan's thread counts, if --only lets the codec through. */
dw_status bench_pipeline_rows(const bench_plan *plan, const bench_clip *clip,
                              const bench_pipeline *pipeline, dw_error *error);
