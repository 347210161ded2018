/* Times the frames after the first, so that starting up does not count. */
#pragma once

#include <stdio.h>
#include <time.h>

typedef struct stopwatch {
    unsigned frames;
    double first[2], last[2]; /* by the wall and by the processor */
} stopwatch;

static inline void stopwatch_count(stopwatch *watch) {
    for (int i = 0; i < 2; i++) {
        struct timespec now;
        clock_gettime(i ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_MONOTONIC, &now);
        watch->last[i] = now.tv_sec + now.tv_nsec / 1e9;
        if (watch->frames == 0)
            watch->first[i] = watch->last[i];
    }
    watch->frames++;
}

static inline void stopwatch_print(const stopwatch *watch) {
    printf("%u %f %f\n", watch->frames ? watch->frames - 1 : 0, watch->last[0] - watch->first[0],
           watch->last[1] - watch->first[1]);
}
