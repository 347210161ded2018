/* The topics of one camera, each read in whatever way its publishers offer. */
#pragma once

#include "io/ros/node.h"
#include "io/ros/topics.h"

typedef enum ros_role {
    ROS_ROLE_IMAGES,
    ROS_ROLE_INFO,
    ROS_ROLE_TRANSFORMS,
    ROS_ROLE_STATIC_TRANSFORMS
} ros_role;

typedef struct ros_subscription {
    char topic[ROS_TOPIC_CAPACITY];
    ros_role role;
    dw_stream stream; /* of images and infos */

    unsigned publishers;
    bool has_foreign; /* a publisher has a type that this role cannot take */
    ros_type type;
    ros_qos qos;
    ros_endpoint reader;
    uint64_t taken;  /* messages, which the caller counts */
    ros_sample next; /* the oldest message, once it has been looked at */

    uint64_t publisher; /* whose images are taken */
    int64_t last_arrival_ns;
    bool passed_over;
    bool contested; /* another publisher sends images at the same time */
} ros_subscription;

typedef struct ros_subscriptions {
    /* Transforms and infos come before their images, so that they are subscribed to first. */
    ros_subscription list[2 + 2 * 2];
    size_t count;
    ros_subscription *images[DW_STREAM_COUNT], *lead;
    bool complete; /* a slow reader gets a deep queue of raw images too */
} ros_subscriptions;

/* From "ros2:DEPTH_TOPIC[,COLOR_TOPIC]". */
dw_status ros_subscriptions_parse(ros_subscriptions *self, const char *name,
                                  const dw_source_options *options, dw_error *error);

/* Matches each subscription to the publishers that there are now. */
dw_status ros_subscriptions_follow(ros_subscriptions *self, ros_node *node, dw_error *error);

/* Whether /tf, or some publisher of /tf_static, has yet to be heard from. */
bool ros_subscriptions_lack_transforms(const ros_subscriptions *self);

/* The one whose `next` arrived first, which the caller releases; NULL if none has a message. */
ros_subscription *ros_subscriptions_oldest(ros_subscriptions *self);
