/* Times the frames after the first, so that starting up does not count. */
#pragma once

#include <stdio.h>
#include <time.h>

typedef struct stopwatch {
    unsigned frames;
    double first, last; /* seconds */
} stopwatch;

static inline void stopwatch_count(stopwatch *watch) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    watch->last = now.tv_sec + now.tv_nsec / 1e9;
    if (watch->frames == 0)
        watch->first = watch->last;
    watch->frames++;
}

static inline void stopwatch_print(const stopwatch *watch) {
    printf("%u %f\n", watch->frames ? watch->frames - 1 : 0, watch->last - watch->first);
}
