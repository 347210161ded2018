/* The ROS 2 messages that describe a camera, for bags and DDS alike: their definitions, and their
 * fields in CDR. What is read borrows its text and bytes from the message. */
#pragma once

#include "common/geometry/calibration.h"
#include "io/ros/cdr.h"

typedef enum ros_type {
    ROS_CAMERA_INFO,
    ROS_IMAGE,
    ROS_TRANSFORMS,
    ROS_COMPRESSED_IMAGE,
    ROS_POINT_CLOUD,
    ROS_TYPE_COUNT
} ros_type;

typedef struct ros_schema {
    const char *name, *definition;
} ros_schema;

extern const ros_schema ros_schemas[ROS_TYPE_COUNT];

/* From a name such as "sensor_msgs/msg/Image". ROS_TYPE_COUNT for any other type. */
ros_type ros_type_named(const char *name);

/* A message to send is its bytes, then the pixels that it borrows, if any. */
typedef struct ros_message {
    uint8_t bytes[2048];
    size_t size;
    const void *pixels;
    size_t pixels_size;
} ros_message;

/* The names of frames that are written fit in DW_FRAME_ID_CAPACITY. */
typedef struct ros_header {
    int64_t stamp_ns;
    const char *frame_id;
} ros_header;

/* ---- Image and CompressedImage ---- */

typedef struct ros_image_fields {
    ros_header header;
    const char *encoding;         /* a CompressedImage's `format` */
    uint32_t height, width, step; /* these and the next only in an Image */
    uint8_t is_bigendian;
    ros_bytes data;
} ros_image_fields;

/* Depth must be in millimetres, and colour RGB or grey. */
ros_message ros_image(ros_header header, const dw_format *format, const void *pixels);
ros_message ros_compressed_image(ros_header header, const char *format, ros_bytes data);

/* `type` is ROS_IMAGE or ROS_COMPRESSED_IMAGE. Sizes are not compared with the data here. */
dw_status ros_image_read(ros_type type, ros_bytes message, ros_image_fields *image,
                         dw_error *error);

/* ---- CameraInfo ---- */

#define ROS_MAX_COEFFICIENTS 14

typedef struct ros_camera_info_fields {
    ros_header header;
    uint32_t height, width;
    const char *distortion_model;
    uint32_t coefficient_count;
    double d[ROS_MAX_COEFFICIENTS], k[9], r[9], p[12];
    uint32_t binning[2];
    struct {
        uint32_t x, y, height, width;
        uint8_t do_rectify;
    } region;
} ros_camera_info_fields;

/* A `lens` of all zero is how ROS says that a camera is not calibrated. */
ros_message ros_camera_info(ros_header header, const dw_format *format, const dw_lens *lens);
dw_status ros_camera_info_read(ros_bytes message, ros_camera_info_fields *info, dw_error *error);

/* ---- TFMessage ---- */

#define ROS_MAX_TRANSFORMS (DW_STREAM_COUNT + 1)

/* Where the frame `child` lies in the header's. */
typedef struct ros_transform {
    ros_header header;
    const char *child;
    dw_pose pose;
} ros_transform;

ros_message ros_transforms(const ros_transform *transforms, unsigned count);

/* Calls `visit` with each transform that is a rigid motion. */
typedef void ros_transform_visitor(void *context, const ros_transform *transform);
dw_status ros_transforms_read(ros_bytes message, ros_transform_visitor *visit, void *context,
                              dw_error *error);

/* ---- PointCloud2 ---- */

typedef struct ros_point {
    float x, y, z;
    uint8_t blue, green, red, alpha;
} ros_point;

/* One point for each pixel. The message's last field is put in a byte after the points, for which
 * there must be room. */
ros_message ros_point_cloud(ros_header header, const dw_format *format, bool colored,
                            ros_point *points);
