/* One topic, read in whatever way its publishers offer. */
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
    /* The caller sets these, and zeroes the rest. */
    char topic[ROS_TOPIC_CAPACITY];
    ros_role role;
    dw_stream stream; /* of images and infos */
    bool complete;    /* a slow reader gets a deep queue of raw images too */

    unsigned publishers;
    bool has_foreign; /* a publisher has a type that this role cannot take */
    ros_type type;
    ros_qos qos;
    ros_endpoint reader;
    ros_sample next; /* the oldest message, once it has been looked at */

    uint64_t publisher; /* whose images are taken */
    int64_t last_arrival_ns;
    bool passed_over;
    bool contested; /* another publisher sends images at the same time */
} ros_subscription;

/* Matches each subscription to the publishers that there are now. */
dw_status ros_subscriptions_follow(ros_subscription *subscriptions, size_t count, ros_node *node,
                                   dw_error *error);

/* The one whose `next` arrived first, which the caller then releases; NULL if none has a message.
 */
ros_subscription *ros_subscriptions_oldest(ros_subscription *subscriptions, size_t count);
