#include "tools/export/export.h"
#include "tools/cli/command.h"

static int format = -1;
static export_request request;

static dw_status run(char **operands, dw_error *error) {
    request.source = operands[0];
    request.out = operands[1];
    request.format = format < 0 ? NULL : export_formats[format];
    return export_run(&request, error);
}

static const cli_option options[] = {
    {"format", EXPORT_FORMAT_NAMES, "what to write; OUT.ply and OUT.mcap need none",
     .choice = &format},
    {"registered", NULL, "warp depth into the colour camera's view", .flag = &request.registered},
    {"force", NULL, "replace the files of an earlier export", .flag = &request.force},
    {0},
};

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
    .options = options,
    .reads_source = true,
    .run = run,
};
