/* One stream's images, held in memory so that reading them is never timed. */
#pragma once

#include "common/image/image.h"

typedef struct bench_clip {
    dw_format format;
    double frame_rate; /* 0 if it is not known */
    size_t count;      /* 0 for a stream that the source lacks */
    dw_image *images;
} bench_clip;

/* Reads the source that the command line names into zeroed clips; free them even on failure. */
dw_status bench_clips_load(const char *name, bench_clip clips[DW_STREAM_COUNT], dw_error *error);

/* A clip of another format, whose every image `convert` makes from that of `clip`. */
dw_status bench_clip_convert(const bench_clip *clip, const dw_format *format,
                             void (*convert)(const dw_image *from, void *pixels),
                             bench_clip *converted, dw_error *error);

void bench_clip_free(bench_clip *clip);

/* The same images, borrowed, but no more than `count` of them. */
bench_clip bench_clip_start(const bench_clip *clip, size_t count);
