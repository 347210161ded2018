/* A description as ROS takes it: the names of frames, the tree between them, and the lenses. */
#pragma once

#include "sink/export/ros_messages.h"

/* The source's own name for the axes of a stream's images, or else the usual one. */
const char *ros_frame_id(const dw_description *description, dw_stream stream);

/* All zero for a lens that is only assumed, which must not pass for a calibration. */
dw_lens ros_lens(const dw_description *description, dw_stream stream);

/* For /tf_static: each camera whose place on the device is stated. */
ros_message ros_camera_transforms(const dw_description *description, int64_t stamp_ns);

/* For /tf: the device in the world. */
ros_message ros_device_transform(const dw_description *description, const dw_pose *pose,
                                 int64_t stamp_ns);
