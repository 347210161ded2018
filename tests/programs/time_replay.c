/* Times opening a recording, seeking in it, and converting its depth: time-replay FILE.dwr */
#include <depthwire.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SEEKS = 31, FRAMES = 60 };

static dw_error error;

static void check(dw_status status) {
    if (status != DW_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
}

static double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void report(const char *what, double *times_ms, size_t count) {
    qsort(times_ms, count, sizeof *times_ms, compare);
    printf("%-24s median %6.2f ms, worst %6.2f ms\n", what, times_ms[count / 2],
           times_ms[count - 1]);
}

/* The targets are spread over the file, and over the frames of a second. */
static void time_seeks(const char *path) {
    double sought_ms[SEEKS], read_ms[SEEKS];
    for (unsigned i = 0; i < SEEKS; i++) {
        dw_source *source;
        dw_frame frame;
        double start_ms = now_ms();
        check(dw_source_open(path, NULL, &source, &error));
        uint64_t seconds = dw_source_describe(source)->duration_ns / 1000000000 * i / SEEKS;
        check(dw_source_seek_time(source, seconds + (double)i / SEEKS, &error));
        sought_ms[i] = now_ms() - start_ms;
        check(dw_source_read(source, &frame, DW_FOREVER, &error));
        read_ms[i] = now_ms() - start_ms;
        dw_frame_release(&frame);
        dw_source_close(source);
    }
    report("open and seek", sought_ms, SEEKS);
    report("and read that frame", read_ms, SEEKS);
}

static void time_points(const char *path) {
    dw_source *source;
    dw_geometry *geometry;
    dw_source_options options = {.streams = DW_STREAM_BIT(DW_DEPTH), .loop = true};
    check(dw_source_open(path, &options, &source, &error));
    check(dw_geometry_create(dw_source_describe(source), &geometry, &error));
    const dw_format *format = &dw_source_describe(source)->streams[DW_DEPTH].format;
    float *points = malloc(3 * sizeof *points * format->width * format->height);
    double times_ms[FRAMES];
    for (unsigned i = 0; i < FRAMES; i++) {
        dw_frame frame;
        check(dw_source_read(source, &frame, DW_FOREVER, &error));
        double start_ms = now_ms();
        dw_geometry_points(geometry, frame.images[DW_DEPTH].pixels, DW_VIEW_COLOR, points);
        times_ms[i] = now_ms() - start_ms;
        dw_frame_release(&frame);
    }
    report("registered points", times_ms, FRAMES);
    free(points);
    dw_geometry_destroy(geometry);
    dw_source_close(source);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: time-replay FILE.dwr\n", stderr);
        return 2;
    }
    time_seeks(argv[1]);
    time_points(argv[1]);
}
