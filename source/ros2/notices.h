/* What the user of a ros2: source should know, told once and not for each frame. */
#pragma once

#include "source/ros2/subscription.h"

typedef struct ros_notices {
    /* The caller sets these, and zeroes the rest. */
    const dw_source_options *options;
    const ros_node *node;

    bool told_of_buffer, told_of_contest;
    unsigned told_of_absence; /* DW_STREAM_BIT of each topic */
    dw_error refusal;
    int64_t refusal_ns;
} ros_notices;

void ros_notify_refusal(ros_notices *self, const char *topic, const dw_error *fault);

/* For images that were lost: names the kernel's setting, if that may be the cause. */
void ros_notify_loss(ros_notices *self, const ros_subscription *images);

/* Says why no image comes. */
void ros_notify_absence(ros_notices *self, const ros_subscription *images, dw_notice notice);

/* For each frame: tells of a topic that has rival publishers, or that is `silent`. */
void ros_notify_state(ros_notices *self, const ros_subscription *images, bool silent);
