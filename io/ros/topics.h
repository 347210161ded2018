/* What the name of an image topic says, by the conventions of image_transport. */
#pragma once

#include <stdbool.h>

#define ROS_TOPIC_CAPACITY 256

/* "/a/camera_info" for "/a/image_raw", and for each of its transports. */
void ros_camera_info_topic(const char *image_topic, char topic[ROS_TOPIC_CAPACITY]);

/* Whether its images have had their distortion taken out: "/a/image_rect". */
bool ros_topic_is_rectified(const char *image_topic);

/* Whether it has the word "depth" elsewhere than in the name of a transport. */
bool ros_topic_suggests_depth(const char *image_topic);

/* Letters, digits and '_', in parts that slashes divide and no digit starts. */
bool ros_name_is_valid(const char *name);
