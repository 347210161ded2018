#include "common/base/error.h"
#include "io/output_file.h"
#include "tools/cli/source_options.h"
#include "tools/cli/transfer.h"

static dw_status transfer(const char *source, dw_sink *sink, dw_error *error) {
    if (sink->driver->frame_limit == 1 && (cli_source.frames > 1 || cli_source.seconds > 0))
        return dw_fail(error, DW_ERROR_USAGE, "one file holds one frame; make OUT a folder");
    if (sink->driver->frame_limit)
        cli_source.frames = sink->driver->frame_limit;
    return cli_transfer(source, sink, error);
}

static dw_status run(char **operands, dw_error *error) {
    dw_sink *sink;
    DW_TRY(dw_output_check_distinct(operands[1], operands[0], error));
    DW_TRY(cli_sink_open(operands[1], (dw_sink_options){0}, &sink, error));
    return cli_sink_close(sink, operands[1], transfer(operands[0], sink, error), error);
}

const cli_command cli_command_export = {
    .name = "export",
    .operands = "SOURCE OUT",
    .summary = "write a source's frames for other programs",
    .details = "Formats:\n"
               "  raw       OUT/depth.u16 and color.rgb, the source's own values back to back\n"
               "  png       OUT/frame-000000.depth.png in millimetres, and .color.png\n"
               "  tum       a TUM RGB-D folder\n"
               "  fakenect  a dump for libfreenect's fakenect\n"
               "  ply       OUT/frame-000000.ply, coloured points in metres; or one, as OUT.ply\n"
               "  mcap      a ROS 2 bag of Image, CameraInfo and /tf_static\n"
               "OUT may be - for mcap, for ply, and for one stream of raw:\n"
               "  depthwire export demo - --format raw --streams color --seconds 5 |\n"
               "      ffmpeg -f rawvideo -pix_fmt rgb24 -s 640x480 -r 30 -i - demo.mp4",
    .min_operands = 2,
    .max_operands = 2,
    .sink = CLI_SINK_EXPORT,
    .reads_source = true,
    .run = run,
};
