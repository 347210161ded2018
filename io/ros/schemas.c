/* The definitions of the messages, as bags state them. */
#include <string.h>

#include "io/ros/messages.h"

/* A definition is followed by those of the types that it uses, each under a rule. */
#define RULE "================================================================================\n"

#define HEADER_TYPES                                                                               \
    RULE "MSG: std_msgs/Header\n"                                                                  \
         "builtin_interfaces/Time stamp\n"                                                         \
         "string frame_id\n" RULE "MSG: builtin_interfaces/Time\n"                                 \
         "int32 sec\n"                                                                             \
         "uint32 nanosec\n"

#define REGION_TYPE                                                                                \
    RULE "MSG: sensor_msgs/RegionOfInterest\n"                                                     \
         "uint32 x_offset\n"                                                                       \
         "uint32 y_offset\n"                                                                       \
         "uint32 height\n"                                                                         \
         "uint32 width\n"                                                                          \
         "bool do_rectify\n"

#define TRANSFORM_TYPES                                                                            \
    RULE "MSG: geometry_msgs/TransformStamped\n"                                                   \
         "std_msgs/Header header\n"                                                                \
         "string child_frame_id\n"                                                                 \
         "geometry_msgs/Transform transform\n" RULE "MSG: geometry_msgs/Transform\n"               \
         "geometry_msgs/Vector3 translation\n"                                                     \
         "geometry_msgs/Quaternion rotation\n" RULE "MSG: geometry_msgs/Vector3\n"                 \
         "float64 x\nfloat64 y\nfloat64 z\n" RULE "MSG: geometry_msgs/Quaternion\n"                \
         "float64 x\nfloat64 y\nfloat64 z\nfloat64 w\n"

#define FIELD_TYPE                                                                                 \
    RULE "MSG: sensor_msgs/PointField\n"                                                           \
         "string name\n"                                                                           \
         "uint32 offset\n"                                                                         \
         "uint8 datatype\n"                                                                        \
         "uint32 count\n"

const ros_schema ros_schemas[ROS_TYPE_COUNT] = {
    [ROS_CAMERA_INFO] = {"sensor_msgs/msg/CameraInfo",
                         "std_msgs/Header header\n"
                         "uint32 height\n"
                         "uint32 width\n"
                         "string distortion_model\n"
                         "float64[] d\n"
                         "float64[9] k\n"
                         "float64[9] r\n"
                         "float64[12] p\n"
                         "uint32 binning_x\n"
                         "uint32 binning_y\n"
                         "sensor_msgs/RegionOfInterest roi\n" HEADER_TYPES REGION_TYPE},
    [ROS_IMAGE] = {"sensor_msgs/msg/Image", "std_msgs/Header header\n"
                                            "uint32 height\n"
                                            "uint32 width\n"
                                            "string encoding\n"
                                            "uint8 is_bigendian\n"
                                            "uint32 step\n"
                                            "uint8[] data\n" HEADER_TYPES},
    [ROS_TRANSFORMS] =
        {"tf2_msgs/msg/TFMessage",
         "geometry_msgs/TransformStamped[] transforms\n" TRANSFORM_TYPES HEADER_TYPES},
    [ROS_COMPRESSED_IMAGE] = {"sensor_msgs/msg/CompressedImage", "std_msgs/Header header\n"
                                                                 "string format\n"
                                                                 "uint8[] data\n" HEADER_TYPES},
    [ROS_POINT_CLOUD] = {"sensor_msgs/msg/PointCloud2", "std_msgs/Header header\n"
                                                        "uint32 height\n"
                                                        "uint32 width\n"
                                                        "sensor_msgs/PointField[] fields\n"
                                                        "bool is_bigendian\n"
                                                        "uint32 point_step\n"
                                                        "uint32 row_step\n"
                                                        "uint8[] data\n"
                                                        "bool is_dense\n" HEADER_TYPES FIELD_TYPE},
};

ros_type ros_type_named(const char *name) {
    ros_type type = 0;
    while (type < ROS_TYPE_COUNT && strcmp(name, ros_schemas[type].name) != 0)
        type++;
    return type;
}
