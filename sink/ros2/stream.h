/* The topics of one stream: raw images, their lens, the standard transport and our own. */
#pragma once

#include "common/pipeline/encoder.h"
#include "io/ros/frames.h"
#include "io/ros/node.h"
#include "sink/driver.h"

/* What the topics of one camera share. */
typedef struct ros_camera {
    ros_node *node;
    char name[ROS_MAX_NAME + 1];
    dw_workers *workers;
    dw_pipeline pipelines[DW_STREAM_COUNT]; /* for images that were never coded */
    uint64_t last_chain;
    dw_description description;
    ros_frames frames;
    dw_geometry *geometry; /* of that description; NULL until it is needed */
} ros_camera;

/* Adds a reliable writer of "/CAMERA/STREAM/TOPIC". */
dw_status ros_camera_add_writer(const ros_camera *camera, dw_stream stream, const char *topic,
                                ros_type type, ros_endpoint *writer, dw_error *error);

dw_status ros_camera_need_geometry(ros_camera *camera, dw_error *error);

enum { ROS_TOPIC_INFO, ROS_TOPIC_RAW, ROS_TOPIC_STANDARD, ROS_TOPIC_OWN, ROS_STREAM_TOPICS };

/* Starts out zeroed. */
typedef struct ros_stream {
    ros_endpoint writers[ROS_STREAM_TOPICS];
    dw_pool *image_pool, *message_pool;
    dw_encoder *jpeg, *own;
    dw_stream_info input; /* that they were made for */
    uint64_t chain;
    uint32_t subscribers_ever;
    int64_t key_due_ns; /* on the monotonic clock */
} ros_stream;

/* Due whenever the camera's description changes. The topics appear once it has the stream. */
dw_status ros_stream_describe(ros_stream *topics, ros_camera *camera, dw_stream stream,
                              dw_error *error);

/* Sends the frame's image on each topic that has a subscriber. */
dw_status ros_stream_publish(ros_stream *topics, ros_camera *camera, dw_stream stream,
                             const dw_sink_input *input, int64_t stamp_ns, dw_error *error);

void ros_stream_destroy(ros_stream *topics);
