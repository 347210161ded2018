/* For a build without Cyclone DDS. */
#include "common/base/error.h"
#include "io/ros/node.h"
#include "sink/driver.h"

static dw_status refuse(const dw_sink_setup *setup, dw_sink_driver **driver, dw_error *error) {
    (void)setup, (void)driver;
    return dw_fail(error, DW_ERROR_UNSUPPORTED, ROS_NOT_BUILT);
}

const dw_sink_type dw_ros2_sink = {"ros2", .open = refuse};
