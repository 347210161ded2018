#include "source/kinect/kinect.h"

static const dw_named_option options[] = {
    {"video", "rgb|bayer|infrared", "what the colour stream carries (default: rgb)",
     DW_OPTION_FIELD(dw_kinect_options, video)},
    {"high-resolution", NULL, "video at 1280x1024 and 10 fps",
     DW_OPTION_FIELD(dw_kinect_options, high_resolution)},
    {"outlast-dump", NULL, NULL, DW_OPTION_FIELD(dw_kinect_options, outlasts_dump)},
    {0},
};

const dw_source_type dw_kinect_source = {
    .usage = "kinect, kinect:N, kinect:SERIAL",
    .noun = "a Kinect",
    .detail = "on this machine",
    .kind = DW_SOURCE_CAMERA,
    .scheme = "kinect",
    .options = options,
    .open = dw_kinect_open,
};
