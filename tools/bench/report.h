/* The rows that `depthwire bench` prints, and what its parts share. */
#pragma once

#include <jansson.h>

#include "common/base/workers.h"

/* Strings are copied. A time of 0 was not measured; a ratio of 0 stands for 1. */
typedef struct bench_row {
    const char *stream; /* "depth" or "color"; for a transform, the work: "dct 2560x1440 f64" */
    const char *filter; /* a chain, or "none" */
    const char *codec;  /* ours by its name; "peer:NAME"; "floor:NAME" */
    unsigned threads;
    double ratio;
    double encode_ms, decode_ms; /* for a frame; for a transform, forward and inverse */
    double input_bytes;          /* of a frame */
    /* An object of more numbers and strings, or NULL. The table shows them after its columns. The
     * report takes the reference. */
    json_t *extra;
} bench_row;

typedef struct bench_report bench_report;

/* The table has a blank line and this title before the next row; in JSON it is each row's
 * "section". The string must last. */
void bench_report_section(bench_report *report, const char *name, const char *title);

/* Whether --only lets a row with this codec through. Ask before measuring. */
bool bench_report_wants(const bench_report *report, const char *codec);

/* A table's row is printed at once. */
dw_status bench_report_add(bench_report *report, const bench_row *row, dw_error *error);

/* What a section needs to know of the command line. */
typedef struct bench_plan {
    bench_report *report;
    const struct bench_clip *clips; /* the source's frames: one for each stream (clip.h) */
    unsigned thread_counts[2];      /* 1 and one for each core, or only that of --threads */
    unsigned thread_variants;       /* how many of those there are */
    double seconds;                 /* repeat a row's work for about this long, and at least once */
} bench_plan;

/* For the command: --only is a list of names joined by commas, or NULL. */
dw_status bench_report_create(bool json, const char *only, bench_report **report, dw_error *error);
/* Prints the JSON, if that was asked for. Fails if there was no row. */
dw_status bench_report_finish(bench_report *report, dw_error *error);
void bench_report_destroy(bench_report *report);

/* Whether a list of names joined by commas has this one, or a start of it that ends at a colon. */
bool bench_list_has(const char *list, const char *name);
