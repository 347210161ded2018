/* Images from ROS's encodings and standard transports, and depth into compressedDepth. */
#pragma once

#include "io/ros/messages.h"
#include "io/ros/rvl.h"

typedef struct ros_image_decoder {
    dw_stream stream;
    dw_format depth; /* only its unit, to which floats are rounded */
    dw_pool *pool;
    bool too_far; /* set when a distance did not fit in 16 bits, and became a hole */
} ros_image_decoder;

/* Writes an image with no times, which the caller releases even after a failure. */
dw_status ros_image_decode(ros_image_decoder *decoder, ros_type type, const ros_image_fields *from,
                           dw_image *image, dw_error *error);

/* An Image inside a CompressedImage of the zstd transport. Its data is still compressed. */
typedef struct ros_zstd_image {
    ros_image_fields fields;
    char encoding[32];
} ros_zstd_image;

/* False for any other format. */
bool ros_zstd_unwrap(const ros_image_fields *from, ros_zstd_image *inner);

/* Whether an encoding, or the format of a CompressedImage, is one of depth. */
bool ros_encoding_is_depth(const char *encoding);

#define ROS_RVL_HEAD_SIZE 20
#define ROS_RVL_BOUND(format) (ROS_RVL_HEAD_SIZE + RVL_BOUND((format)->width * (format)->height))

/* The message borrows `room`, which has ROS_RVL_BOUND bytes. */
ros_message ros_rvl_image(ros_header header, const dw_format *format, const uint16_t *millimetres,
                          uint32_t *room);

/* The same as PNG. The caller frees the message's pixels. */
dw_status ros_png_image(ros_header header, const dw_format *format, const uint16_t *millimetres,
                        ros_message *message, dw_error *error);
