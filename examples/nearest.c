/* Prints how far away the nearest thing is, for each frame of a source.
 *
 *     cc nearest.c $(pkg-config --cflags --libs depthwire) -o nearest
 *     ./nearest demo 30 */
#include <depthwire.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static unsigned nearest(const uint16_t *millimetres, size_t count) {
    unsigned least = 0;
    for (size_t i = 0; i < count; i++)
        if (millimetres[i] != 0 && (least == 0 || millimetres[i] < least))
            least = millimetres[i];
    return least;
}

static dw_status report(dw_source *source, dw_geometry *geometry, dw_error *error) {
    const dw_format format = dw_source_describe(source)->streams[DW_DEPTH].format;
    size_t count = (size_t)format.width * format.height;
    uint16_t *millimetres = malloc(count * sizeof *millimetres);
    if (!millimetres)
        abort();

    dw_frame frame;
    dw_status status;
    while ((status = dw_source_read(source, &frame, DW_FOREVER, error)) == DW_OK) {
        dw_geometry_millimetres(geometry, frame.images[DW_DEPTH].pixels, DW_VIEW_DEPTH,
                                millimetres);
        printf("frame %" PRIu64 ": %u mm\n", frame.sequence, nearest(millimetres, count));
        dw_frame_release(&frame);
    }
    free(millimetres);
    return status;
}

int main(int argc, char **argv) {
    dw_source_options options = {
        .streams = DW_STREAM_BIT(DW_DEPTH),
        .frames = argc > 2 ? strtoull(argv[2], NULL, 10) : 0,
        .no_reconnect = true, /* a server that came back might have another camera */
    };
    dw_source *source;
    dw_geometry *geometry = NULL;
    dw_error error;
    dw_status status = dw_source_open(argc > 1 ? argv[1] : "demo", &options, &source, &error);
    if (status == DW_OK)
        status = dw_geometry_create(dw_source_describe(source), &geometry, &error);
    if (status == DW_OK)
        status = report(source, geometry, &error);
    if (status != DW_END)
        fprintf(stderr, "%s\n", error.message);
    dw_geometry_destroy(geometry);
    dw_source_close(source);
    return status != DW_END;
}
