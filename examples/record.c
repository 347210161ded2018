/* Records frames of your own: here, a wall that moves away. Usage: record FILE.dwr */
#include <depthwire.h>
#include <stdio.h>

enum { WIDTH = 320, HEIGHT = 240, FRAMES = 60 };

static dw_status write_frames(dw_sink *sink, dw_error *error) {
    static float metres[WIDTH * HEIGHT];
    dw_status status = DW_OK;
    for (int index = 0; status == DW_OK && index < FRAMES; index++) {
        for (int pixel = 0; pixel < WIDTH * HEIGHT; pixel++)
            metres[pixel] = 1 + 0.01F * (float)index;
        dw_input_frame frame = {
            .images[DW_DEPTH] = {.pixels = metres,
                                 .width = WIDTH,
                                 .height = HEIGHT,
                                 .float_metres = true},
            .timed = true,
            .device_time_ns = index * INT64_C(1000000000) / 30,
        };
        status = dw_sink_write(sink, &frame, error);
    }
    return status;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: record FILE.dwr\n", stderr);
        return 2;
    }
    dw_sink_options options = {.intrinsics = {290, 290, 159.5, 119.5}, .units_per_metre = 1000};
    dw_sink *sink;
    dw_error error;
    dw_status status = dw_sink_open(argv[1], &options, &sink, &error);
    if (status == DW_OK)
        status = write_frames(sink, &error);
    dw_status closed = dw_sink_close(sink, status == DW_OK ? &error : NULL);
    if (status == DW_OK && closed == DW_OK)
        return 0;
    fprintf(stderr, "%s\n", error.message);
    return 1;
}
