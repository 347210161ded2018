/* read-source SOURCE STREAMS THREADS: the plainest C reader, which the other interfaces are timed
 * against. STREAMS is a set of DW_STREAM_BIT. Prints frames, seconds and processor seconds. */
#include <depthwire.h>
#include <stdlib.h>

#include "stopwatch.h"

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    dw_source_options options = {.streams = strtoul(argv[2], NULL, 10),
                                 .threads = strtoul(argv[3], NULL, 10)};
    dw_source *source;
    dw_error error;
    stopwatch watch = {0};
    dw_status status = dw_source_open(argv[1], &options, &source, &error);
    for (dw_frame frame; status == DW_OK; dw_frame_release(&frame))
        if ((status = dw_source_read(source, &frame, DW_FOREVER, &error)) == DW_OK)
            stopwatch_count(&watch);
    if (status == DW_END)
        stopwatch_print(&watch);
    else
        fprintf(stderr, "%s\n", error.message);
    dw_source_close(source);
    return status != DW_END;
}
