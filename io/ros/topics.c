#include "io/ros/topics.h"

#include <stdio.h>
#include <string.h>

#include "common/base/util.h"

/* Copies the topic without its transport, and returns the last part of what is left. */
static char *base_topic(const char *topic, char base[ROS_TOPIC_CAPACITY]) {
    static const char *const transports[] = {"/compressed", "/compressedDepth", "/depthwire",
                                             "/zstd"};
    snprintf(base, ROS_TOPIC_CAPACITY, "%s", topic);
    char *slash = strrchr(base, '/');
    for (size_t i = 0; slash && i < DW_COUNT(transports); i++)
        if (strcmp(slash, transports[i]) == 0)
            *slash = '\0';
    slash = strrchr(base, '/');
    return slash ? slash + 1 : base;
}

void ros_camera_info_topic(const char *image_topic, char topic[ROS_TOPIC_CAPACITY]) {
    char *last = base_topic(image_topic, topic);
    snprintf(last, ROS_TOPIC_CAPACITY - (last - topic), "camera_info");
}

bool ros_topic_is_rectified(const char *image_topic) {
    char base[ROS_TOPIC_CAPACITY];
    return strstr(base_topic(image_topic, base), "_rect") != NULL;
}

bool ros_topic_suggests_depth(const char *image_topic) {
    char base[ROS_TOPIC_CAPACITY];
    base_topic(image_topic, base);
    return strcasestr(base, "depth") != NULL;
}

bool ros_name_is_valid(const char *name) {
    for (;; name++) {
        size_t length =
            strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
        if (length == 0 || (*name >= '0' && *name <= '9'))
            return false;
        name += length;
        if (*name != '/')
            return *name == '\0';
    }
}
