#include "common/base/error.h"
#include "io/output_file.h"
#include "tools/cli/rig.h"
#include "tools/cli/sink_options.h"
#include "tools/cli/source_options.h"
#include "tools/cli/transfer.h"

static dw_status limit_frames(const dw_sink *sink, dw_error *error) {
    if (sink->driver->frame_limit == 1 && (cli_source.frames > 1 || cli_source.seconds > 0))
        return dw_fail(error, DW_ERROR_USAGE, "one file holds one frame; make OUT a folder");
    if (sink->driver->frame_limit)
        cli_source.frames = sink->driver->frame_limit;
    return DW_OK;
}

static dw_status export_by(dw_status (*transfer)(const char *, dw_sink *, dw_error *),
                           char **operands, dw_error *error) {
    dw_sink *sink;
    DW_TRY(dw_output_check_distinct(operands[1], operands[0], error));
    DW_TRY(cli_sink_open(operands[1], (dw_sink_options){0}, &sink, error));
    dw_status status = limit_frames(sink, error);
    if (status == DW_OK)
        status = transfer(operands[0], sink, error);
    return cli_sink_close(sink, operands[1], status, error);
}

static dw_status run(char **operands, dw_error *error) {
    return export_by(cli_transfer, operands, error);
}

static dw_status run_rig(char **operands, dw_error *error) {
    return dw_sink_takes_sets(operands[1], cli_sink_value("format"))
               ? export_by(cli_rig_fuse, operands, error)
               : cli_rig_save(operands[0], operands[1], NULL, error);
}

const cli_command cli_command_export = {
    .name = "export",
    .operands = "SOURCE OUT",
    .summary = "write a source's frames for other programs",
    .details =
        "Formats:\n"
        "  raw       OUT/depth.u16 and color.rgb, the source's own values back to back\n"
        "  png       OUT/frame-000000.depth.png in millimetres, and .color.png\n"
        "  tum       a TUM RGB-D folder\n"
        "  fakenect  a dump for libfreenect's fakenect\n"
        "  ply       OUT/frame-000000.ply, coloured points in metres; or one, as OUT.ply\n"
        "  mcap      a ROS 2 bag of Image, CameraInfo and /tf_static\n"
        "Of a rig, ply and mcap hold all the cameras, and the others make OUT/NAME for each.\n"
        "OUT may be - for mcap, for ply, and for one stream of raw:\n"
        "  depthwire export demo - --format raw --streams color --seconds 5 |\n"
        "      ffmpeg -f rawvideo -pix_fmt rgb24 -s 640x480 -r 30 -i - demo.mp4",
    .min_operands = 2,
    .max_operands = 2,
    .sink = CLI_SINK_EXPORT,
    .reads_source = true,
    .run = run,
    .run_rig = run_rig,
};
