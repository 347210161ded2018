/* The ROS 2 messages that describe a camera, as definitions and in CDR. */
#pragma once

#include "common/geometry/calibration.h"

typedef enum ros_type { ROS_CAMERA_INFO, ROS_IMAGE, ROS_TRANSFORMS, ROS_TYPE_COUNT } ros_type;

typedef struct ros_schema {
    const char *name, *definition;
} ros_schema;

extern const ros_schema ros_schemas[ROS_TYPE_COUNT];

/* The message is its bytes, then the pixels that it borrows, if any. */
typedef struct ros_message {
    uint8_t bytes[2048];
    size_t size;
    const void *pixels;
    size_t pixels_size;
} ros_message;

/* The names of frames, here and below, fit in DW_FRAME_ID_CAPACITY. */
typedef struct ros_header {
    int64_t stamp_ns;
    const char *frame_id;
} ros_header;

/* Depth must be in millimetres, and colour RGB or grey. */
ros_message ros_image(ros_header header, const dw_format *format, const void *pixels);

/* A `lens` of all zero is how ROS says that a camera is not calibrated. */
ros_message ros_camera_info(ros_header header, const dw_format *format, const dw_lens *lens);

#define ROS_MAX_TRANSFORMS DW_STREAM_COUNT

/* Where a frame lies in the header's. */
typedef struct ros_transform {
    const char *frame_id;
    dw_pose pose;
} ros_transform;

ros_message ros_transforms(ros_header header, const ros_transform *transforms, unsigned count);
