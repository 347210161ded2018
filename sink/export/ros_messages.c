#include "sink/export/ros_messages.h"

#include "common/base/clock.h"
#include "common/base/util.h"
#include "common/image/image.h"
#include "sink/export/bytes.h"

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
};

/* In CDR each number is aligned to its size, counting from the end of the preamble. */
static void align(byte_writer *body, size_t size) {
    while (bytes_written(body) % size)
        put8(body, 0);
}

static void put_word(byte_writer *body, uint32_t value) {
    align(body, sizeof value);
    put32(body, value);
}

static void put_doubles(byte_writer *body, const double *values, size_t count) {
    align(body, sizeof *values);
    put_bytes(body, values, count * sizeof *values);
}

static void put_string(byte_writer *body, const char *text) {
    put_word(body, strlen(text) + 1);
    put_bytes(body, text, strlen(text) + 1);
}

/* Writes the preamble, and returns the writer for the rest. */
static byte_writer begin(ros_message *message) {
    static const uint8_t little_endian_cdr[] = {0, 1, 0, 0};
    *message = (ros_message){0};
    uint8_t *body = mempcpy(message->bytes, little_endian_cdr, sizeof little_endian_cdr);
    return (byte_writer){body, body};
}

static void put_header(byte_writer *body, ros_header header) {
    put_word(body, header.stamp_ns / DW_NS_PER_SECOND);
    put_word(body, header.stamp_ns % DW_NS_PER_SECOND);
    put_string(body, header.frame_id);
}

ros_message ros_image(ros_header header, const dw_format *format, const void *pixels) {
    ros_message message;
    byte_writer body = begin(&message);
    put_header(&body, header);
    put_word(&body, format->height);
    put_word(&body, format->width);
    put_string(&body, dw_pixel_is_depth(format->pixel) ? "16UC1"
                      : format->pixel == DW_PIXEL_RGB  ? "rgb8"
                                                       : "mono8");
    put8(&body, false); /* is_bigendian */
    put_word(&body, format->width * dw_pixel_size(format->pixel));
    put_word(&body, dw_format_size(format));
    message.size = body.end - message.bytes;
    message.pixels = pixels;
    message.pixels_size = dw_format_size(format);
    return message;
}

/* ROS has no name for RealSense's two models, and its own driver calls them plumb_bob too. */
static void put_distortion(byte_writer *body, const dw_distortion *distortion) {
    const double *k = distortion->coefficients;
    bool fisheye = distortion->model == DW_DISTORTION_FISHEYE;
    bool rational = k[5] != 0 || k[6] != 0 || k[7] != 0;
    unsigned count = fisheye ? 4 : rational ? 8 : 5;
    put_string(body, fisheye ? "equidistant" : rational ? "rational_polynomial" : "plumb_bob");
    put_word(body, count);
    put_doubles(body, k, count);
}

ros_message ros_camera_info(ros_header header, const dw_format *format, const dw_lens *lens) {
    const dw_intrinsics *camera = &lens->intrinsics;
    const double known = camera->fx != 0;
    const double k[] = {camera->fx, 0, camera->cx, 0, camera->fy, camera->cy, 0, 0, known};
    const double r[] = {known, 0, 0, 0, known, 0, 0, 0, known};
    const double p[] = {camera->fx, 0, camera->cx, 0, 0, camera->fy, camera->cy, 0, 0, 0, known, 0};
    const uint32_t binning_and_region[6] = {0};

    ros_message message;
    byte_writer body = begin(&message);
    put_header(&body, header);
    put_word(&body, format->height);
    put_word(&body, format->width);
    put_distortion(&body, &lens->distortion);
    put_doubles(&body, k, DW_COUNT(k));
    put_doubles(&body, r, DW_COUNT(r));
    put_doubles(&body, p, DW_COUNT(p));
    put_bytes(&body, binning_and_region, sizeof binning_and_region);
    put8(&body, false); /* do_rectify */
    message.size = body.end - message.bytes;
    return message;
}

ros_message ros_transforms(ros_header header, const ros_transform *transforms, unsigned count) {
    ros_message message;
    byte_writer body = begin(&message);
    put_word(&body, count);
    for (const ros_transform *each = transforms; each < transforms + count; each++) {
        put_header(&body, header);
        put_string(&body, each->frame_id);
        double rotation[4];
        dw_pose_quaternion(&each->pose, rotation);
        put_doubles(&body, each->pose.translation, DW_COUNT(each->pose.translation));
        put_doubles(&body, rotation, DW_COUNT(rotation));
    }
    message.size = body.end - message.bytes;
    return message;
}
