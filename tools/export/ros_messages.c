#include "tools/export/ros_messages.h"

#include "common/clock.h"
#include "common/image.h"
#include "common/util.h"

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

const ros_type ros_image_type = {
    "sensor_msgs/msg/Image",
    "std_msgs/Header header\n"
    "uint32 height\n"
    "uint32 width\n"
    "string encoding\n"
    "uint8 is_bigendian\n"
    "uint32 step\n"
    "uint8[] data\n" HEADER_TYPES,
};

const ros_type ros_camera_info_type = {
    "sensor_msgs/msg/CameraInfo",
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
    "sensor_msgs/RegionOfInterest roi\n" HEADER_TYPES REGION_TYPE,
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

/* Writes what both messages begin with, and returns the writer for the rest. */
static byte_writer begin(byte_writer *out, ros_header header, const dw_format *format) {
    static const uint8_t little_endian_cdr[] = {0, 1, 0, 0};
    put_bytes(out, little_endian_cdr, sizeof little_endian_cdr);
    byte_writer body = {out->end, out->end};
    put_word(&body, header.stamp_ns / DW_NS_PER_SECOND);
    put_word(&body, header.stamp_ns % DW_NS_PER_SECOND);
    put_string(&body, header.frame_id);
    put_word(&body, format->height);
    put_word(&body, format->width);
    return body;
}

void ros_put_image(byte_writer *out, ros_header header, const dw_format *format,
                   const void *pixels) {
    byte_writer body = begin(out, header, format);
    put_string(&body, dw_pixel_is_depth(format->pixel) ? "16UC1"
                      : format->pixel == DW_PIXEL_RGB  ? "rgb8"
                                                       : "mono8");
    put8(&body, false); /* is_bigendian */
    put_word(&body, format->width * dw_pixel_size(format->pixel));
    put_word(&body, dw_format_size(format));
    put_bytes(&body, pixels, dw_format_size(format));
    out->end = body.end;
}

void ros_put_camera_info(byte_writer *out, ros_header header, const dw_format *format,
                         const dw_intrinsics *camera) {
    const double distortion[5] = {0};
    const double k[] = {camera->fx, 0, camera->cx, 0, camera->fy, camera->cy, 0, 0, 1};
    const double r[] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    const double p[] = {camera->fx, 0, camera->cx, 0, 0, camera->fy, camera->cy, 0, 0, 0, 1, 0};
    const uint32_t binning_and_region[6] = {0};

    byte_writer body = begin(out, header, format);
    put_string(&body, "plumb_bob");
    put_word(&body, DW_COUNT(distortion));
    put_doubles(&body, distortion, DW_COUNT(distortion));
    put_doubles(&body, k, DW_COUNT(k));
    put_doubles(&body, r, DW_COUNT(r));
    put_doubles(&body, p, DW_COUNT(p));
    put_bytes(&body, binning_and_region, sizeof binning_and_region);
    put8(&body, false); /* do_rectify */
    out->end = body.end;
}
