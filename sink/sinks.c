/* The table of sinks. */
#include "sink/driver.h"

extern const dw_sink_type dw_recorder_sink, dw_raw_sink, dw_png_sink, dw_tum_sink, dw_fakenect_sink,
    dw_ply_sink, dw_mcap_sink, dw_server_sink, dw_ros2_sink;

const dw_sink_type *const dw_sink_types[] = {
    &dw_recorder_sink,
    &dw_raw_sink,
    &dw_png_sink,
    &dw_tum_sink,
    &dw_fakenect_sink,
    &dw_ply_sink,
    &dw_mcap_sink,
    &dw_server_sink,
    &dw_ros2_sink,
    NULL, // the end
};
