/* For a build without Cyclone DDS. */
#include "common/base/error.h"
#include "io/ros/node.h"
#include "source/driver.h"

static dw_status refuse(const dw_driver_setup *setup, dw_driver **driver, dw_error *error) {
    (void)setup, (void)driver;
    return dw_fail(error, DW_ERROR_UNSUPPORTED, ROS_NOT_BUILT);
}

const dw_source_type dw_ros2_source = {"ros2:DEPTH_TOPIC[,COLOR_TOPIC]",
                                       "ROS 2 topics",
                                       "(not in this build)",
                                       DW_SOURCE_OTHER,
                                       "ros2",
                                       .open = refuse};
