/* ROS 2's sensor_msgs Image and CameraInfo, as definitions and in CDR. */
#pragma once

#include "depthwire.h"
#include "tools/export/bytes.h"

typedef struct ros_type {
    const char *name, *definition;
} ros_type;

extern const ros_type ros_image_type, ros_camera_info_type;

typedef struct ros_header {
    int64_t stamp_ns;
    const char *frame_id;
} ros_header;

/* More than either message takes, beside its pixels. */
#define ROS_MESSAGE_OVERHEAD 512

/* Depth must be in millimetres, and colour RGB or grey. */
void ros_put_image(byte_writer *out, ros_header header, const dw_format *format,
                   const void *pixels);
void ros_put_camera_info(byte_writer *out, ros_header header, const dw_format *format,
                         const dw_intrinsics *camera);
