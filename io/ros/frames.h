/* A description as ROS takes it: the names of frames, the tree between them, and the lenses. */
#pragma once

#include "io/ros/messages.h"

#define ROS_DEFAULT_NAME "camera"
/* Leaves room for the longest name of a frame that is made from it. */
#define ROS_MAX_NAME 96

typedef struct ros_frames {
    char cameras[DW_STREAM_COUNT][DW_FRAME_ID_CAPACITY];
    char body[DW_FRAME_ID_CAPACITY], world[DW_FRAME_ID_CAPACITY];
    dw_pose device_to_body;
    dw_pose on_body[DW_STREAM_COUNT]; /* known only where the source states it */
} ros_frames;

/* The source's own names, or else the usual ones for a camera called `name`. */
ros_frames ros_frames_of(const dw_description *description, const char *name);

/* All zero for a lens that is only assumed, which must not pass for a calibration. */
dw_lens ros_lens(const dw_description *description, dw_stream stream);

/* For /tf_static: the cameras on the body, and the body in the world if `fixed` is a known pose of
 * the device. It may be NULL. */
ros_message ros_camera_transforms(const ros_frames *frames, const dw_pose *fixed, int64_t stamp_ns);

/* For /tf: the body in the world, from the pose of the device. */
ros_message ros_device_transform(const ros_frames *frames, const dw_pose *pose, int64_t stamp_ns);
