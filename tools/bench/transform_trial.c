#include "tools/bench/transform_trial.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/util.h"
#include "tools/bench/program.h"
#include "tools/cli/console.h"

/* Every time is the best of at least this many, which leaves out cold memory. */
#define MIN_PASSES 3

static dw_status add_row(transform_comparison *comparison, bench_row *row, double one_thread_ms,
                         dw_error *error) {
    double total = row->encode_ms + row->decode_ms;
    row->extra = json_object();
    if (strncmp(row->codec, "peer:", 5) == 0)
        comparison->peer_ms = total;
    else if (comparison->peer_ms > 0)
        json_object_set_new(row->extra, "times_peer", json_real(comparison->peer_ms / total));
    if (row->threads > 1) {
        /* Amdahl's law, time(n) = time(1) * (1 - p + p / n), solved for p. */
        double parallel = (1 - total / one_thread_ms) / (1 - 1.0 / row->threads);
        json_object_set_new(row->extra, "speedup", json_real(one_thread_ms / total));
        json_object_set_new(row->extra, "parallel_fraction", json_real(DW_CLAMP(parallel, 0, 1)));
    }
    return bench_report_add(comparison->plan->report, row, error);
}

static void time_once(void (*step)(void *, dw_workers *), void *work, dw_workers *workers,
                      double *best_ms) {
    int64_t start = dw_clock_monotonic_ns();
    step(work, workers);
    *best_ms = fmin(*best_ms, (double)(dw_clock_monotonic_ns() - start) / DW_NS_PER_MS);
}

static dw_status measure(const transform_comparison *comparison, const transform_subject *subject,
                         dw_workers *workers, bench_row *row, dw_error *error) {
    if (subject->open && !subject->open(comparison->work, workers))
        return dw_fail_memory(error);
    row->encode_ms = row->decode_ms = INFINITY;
    int64_t end = dw_clock_monotonic_ns() + llround(comparison->plan->seconds * DW_NS_PER_SECOND);
    for (int pass = 0; pass < MIN_PASSES || dw_clock_monotonic_ns() < end; pass++) {
        time_once(subject->forward, comparison->work, workers, &row->encode_ms);
        time_once(subject->inverse, comparison->work, workers, &row->decode_ms);
    }
    if (!subject->check(comparison->work))
        return dw_fail(error, DW_ERROR_DATA, "%s gave a wrong result on %s", row->codec,
                       row->stream);
    return DW_OK;
}

dw_status transform_trial(transform_comparison *comparison, const transform_subject *subject,
                          dw_error *error) {
    const bench_plan *plan = comparison->plan;
    if (!bench_report_wants(plan->report, subject->codec))
        return DW_OK;
    unsigned most = subject->threaded ? plan->thread_counts[plan->thread_variants - 1] : 1;
    double one_thread_ms = 0;
    for (unsigned threads = 1;; threads = DW_MIN(2 * threads, most)) {
        bench_row row = comparison->row;
        row.codec = subject->codec;
        row.threads = threads;
        dw_workers *workers;
        DW_TRY(dw_workers_create(threads, &workers, error));
        dw_status status = measure(comparison, subject, workers, &row, error);
        if (subject->close)
            subject->close(comparison->work);
        dw_workers_destroy(workers);
        DW_TRY(status);
        if (threads == 1)
            one_thread_ms = row.encode_ms + row.decode_ms;
        DW_TRY(add_row(comparison, &row, one_thread_ms, error));
        if (threads == most)
            return DW_OK;
    }
}

/* The first line keeps modules in the current folder from standing in for the peer's. */
#define PYTHON_PROGRAM                                                                             \
    "import sys, time; sys.path = [path for path in sys.path if path]\n"                           \
    "inverse = None\n"                                                                             \
    "%s\n"                                                                                         \
    "def timed(step, *given):\n"                                                                   \
    "    start = time.perf_counter()\n"                                                            \
    "    return step(*given), (time.perf_counter() - start) * 1000\n"                              \
    "def both():\n"                                                                                \
    "    result, there = timed(forward)\n"                                                         \
    "    return there, timed(inverse, result)[1] if inverse else 0\n"                              \
    "print('ms:', *map(min, zip(*(both() for _ in range(%d)))))\n"

static bool run_python(const char *program, bench_row *row) {
    /* The system's modules are not those of a virtual environment. */
    static const char *const pythons[] = {"python3", "/usr/bin/python3"};
    for (size_t i = 0; i < DW_COUNT(pythons); i++) {
        char output[256], *times;
        const char *arguments[] = {pythons[i], "-c", program, NULL};
        if (bench_program_run(arguments, output, sizeof output, NULL) != DW_OK ||
            !(times = strstr(output, "ms:")))
            continue;
        row->encode_ms = strtod(times + 3, &times);
        row->decode_ms = strtod(times, NULL);
        return true;
    }
    return false;
}

dw_status transform_trial_python(transform_comparison *comparison, const char *codec,
                                 const char *script, dw_error *error) {
    if (!bench_report_wants(comparison->plan->report, codec))
        return DW_OK;
    char program[2048];
    snprintf(program, sizeof program, PYTHON_PROGRAM, script, MIN_PASSES);
    bench_row row = comparison->row;
    row.codec = codec;
    row.threads = 1;
    if (run_python(program, &row))
        return add_row(comparison, &row, 0, error);
    cli_say("no row for %s: install it and NumPy for python3", codec);
    return DW_OK;
}
