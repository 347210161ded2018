/* Times one transform and its inverse on each number of threads. */
#pragma once

#include "tools/bench/report.h"

typedef struct transform_subject {
    const char *codec; /* the row's name */
    bool threaded;
    /* `open` and `close` may be NULL. `open` gives false when out of memory; `close` still follows.
     * `check` says whether the last inverse gave what it should. */
    bool (*open)(void *work, dw_workers *workers);
    void (*close)(void *work);
    void (*forward)(void *work, dw_workers *workers);
    void (*inverse)(void *work, dw_workers *workers);
    bool (*check)(void *work);
} transform_subject;

/* What the rows of one comparison share. */
typedef struct transform_comparison {
    const bench_plan *plan;
    bench_row row;
    void *work;
    double peer_ms; /* both ways on one thread; 0 until the peer has run */
} transform_comparison;

/* Both add their rows, if --only wants them. A peer must come before its rivals. */
dw_status transform_trial(transform_comparison *comparison, const transform_subject *subject,
                          dw_error *error);
/* `script` defines forward(), and perhaps inverse(result). If Python or a module is missing, this
 * says so and adds no row. */
dw_status transform_trial_python(transform_comparison *comparison, const char *codec,
                                 const char *script, dw_error *error);
