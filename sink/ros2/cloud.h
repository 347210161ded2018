/* The PointCloud2 topic: a point for each depth pixel, coloured where the source says enough. */
#pragma once

#include "sink/ros2/stream.h"

/* Starts out zeroed. */
typedef struct ros_cloud {
    ros_endpoint writer;
    dw_image color; /* the newest, for frames that have none */
    void *scratch;
} ros_cloud;

/* Due whenever the camera's description changes. The topic appears once the depth lens is stated.
 */
dw_status ros_cloud_describe(ros_cloud *cloud, ros_camera *camera, dw_error *error);
dw_status ros_cloud_publish(ros_cloud *cloud, ros_camera *camera, const dw_frame *frame,
                            int64_t stamp_ns, dw_error *error);
void ros_cloud_destroy(ros_cloud *cloud);
