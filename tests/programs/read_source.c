/* read-source SOURCE STREAMS THREADS [mm]: the plainest C reader, which the other interfaces are
 * timed against. STREAMS is a set of DW_STREAM_BIT. Prints frames and seconds. */
#include <depthwire.h>
#include <stdlib.h>

#include "stopwatch.h"

static dw_status read_all(dw_source *source, dw_geometry *geometry, dw_error *error) {
    static uint16_t millimetres[DW_MAX_SIDE * DW_MAX_SIDE];
    stopwatch watch = {0};
    dw_frame frame;
    dw_status status;
    while ((status = dw_source_read(source, &frame, DW_FOREVER, error)) == DW_OK) {
        const uint16_t *depth = frame.images[DW_DEPTH].pixels;
        if (geometry && depth)
            dw_geometry_millimetres(geometry, depth, DW_VIEW_DEPTH, millimetres);
        stopwatch_count(&watch);
        dw_frame_release(&frame);
    }
    stopwatch_print(&watch);
    return status;
}

int main(int argc, char **argv) {
    if (argc < 4)
        return 2;
    dw_source_options options = {.streams = strtoul(argv[2], NULL, 10),
                                 .threads = strtoul(argv[3], NULL, 10)};
    dw_source *source;
    dw_geometry *geometry = NULL;
    dw_error error;
    dw_status status = dw_source_open(argv[1], &options, &source, &error);
    if (status == DW_OK && argc > 4)
        status = dw_geometry_create(dw_source_describe(source), &geometry, &error);
    if (status == DW_OK)
        status = read_all(source, geometry, &error);
    if (status != DW_END)
        fprintf(stderr, "%s\n", error.message);
    dw_geometry_destroy(geometry);
    dw_source_close(source);
    return status != DW_END;
}
