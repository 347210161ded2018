#include "source/ros2/subscription.h"

#include <stdio.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/text.h"
#include "common/base/util.h"

#define DEEP_QUEUE 64
#define SHALLOW_QUEUE 8
#define TRANSFORM_QUEUE 1024

/* Images are taken from one publisher, until it has been silent for this long. */
#define HANDOVER_NS (DW_NS_PER_SECOND / 2)

static ros_subscription *add_subscription(ros_subscriptions *self, const char *topic, ros_role role,
                                          dw_stream stream) {
    ros_subscription *added = &self->list[self->count++];
    *added = (ros_subscription){.role = role, .stream = stream};
    snprintf(added->topic, sizeof added->topic, "%s", topic);
    return added;
}

/* Spaces around a topic, and its first slash, may be left out or not. */
static dw_status add_stream(ros_subscriptions *self, dw_stream stream, const char *text,
                            size_t length, dw_error *error) {
    char topic[ROS_TOPIC_CAPACITY] = "", info[ROS_TOPIC_CAPACITY];
    size_t start = DW_MIN(strspn(text, " /"), length);
    while (length > start && text[length - 1] == ' ')
        length--;
    if (length == start)
        return DW_OK;
    if (!dw_text_append(topic, sizeof topic - strlen("camera_info"), "/%.*s", (int)(length - start),
                        text + start) ||
        !ros_name_is_valid(topic + 1))
        return dw_fail(error, DW_ERROR_USAGE,
                       "'%.100s' is no name of a topic; 'depthwire discover' lists those of depth",
                       topic);
    ros_camera_info_topic(topic, info);
    add_subscription(self, info, ROS_ROLE_INFO, stream);
    self->images[stream] = add_subscription(self, topic, ROS_ROLE_IMAGES, stream);
    return DW_OK;
}

dw_status ros_subscriptions_parse(ros_subscriptions *self, const char *name,
                                  const dw_source_options *options, dw_error *error) {
    const char *colon = strchr(name, ':'), *depth = colon ? colon + 1 : "";
    size_t length = strcspn(depth, ",");
    const char *color = depth + length + (depth[length] == ',');
    *self = (ros_subscriptions){.complete = options->complete};
    add_subscription(self, "/tf_static", ROS_ROLE_STATIC_TRANSFORMS, DW_DEPTH);
    add_subscription(self, "/tf", ROS_ROLE_TRANSFORMS, DW_DEPTH);
    if (options->streams & DW_STREAM_BIT(DW_DEPTH))
        DW_TRY(add_stream(self, DW_DEPTH, depth, length, error));
    if (options->streams & DW_STREAM_BIT(DW_COLOR))
        DW_TRY(add_stream(self, DW_COLOR, color, strlen(color), error));
    self->lead = self->images[DW_DEPTH] ? self->images[DW_DEPTH] : self->images[DW_COLOR];
    if (!self->lead)
        return dw_fail(
            error, DW_ERROR_USAGE,
            "name the topics, as in ros2:/camera/depth/image_raw,/camera/color/image_raw; "
            "'depthwire discover' lists those of depth");
    return DW_OK;
}

typedef struct offer {
    ros_subscription *subscription;
    ros_type type;
    ros_qos qos; /* the best that every publisher gives */
} offer;

static bool takes(ros_role role, ros_type type) {
    if (role == ROS_ROLE_IMAGES)
        return type == ROS_IMAGE || type == ROS_COMPRESSED_IMAGE;
    return type == (role == ROS_ROLE_INFO ? ROS_CAMERA_INFO : ROS_TRANSFORMS);
}

static void add_offer(void *context, const ros_publisher *publisher) {
    offer *best = context;
    ros_subscription *subscription = best->subscription;
    if (strcmp(publisher->topic, subscription->topic) != 0)
        return;
    if (!takes(subscription->role, publisher->type)) {
        subscription->has_foreign = true;
        return;
    }
    subscription->publishers++;
    best->type = publisher->type;
    best->qos.reliable &= publisher->qos.reliable;
    best->qos.latched &= publisher->qos.latched;
}

static ros_qos choose_qos(const ros_subscription *subscription, offer best, bool complete) {
    bool shallow = best.type == ROS_IMAGE && !complete;
    if (subscription->role == ROS_ROLE_STATIC_TRANSFORMS)
        return (ros_qos){true, true, TRANSFORM_QUEUE};
    if (subscription->role == ROS_ROLE_TRANSFORMS)
        return (ros_qos){best.qos.reliable, false, TRANSFORM_QUEUE};
    best.qos.latched &= subscription->role == ROS_ROLE_INFO;
    best.qos.depth = shallow ? SHALLOW_QUEUE : DEEP_QUEUE;
    return best.qos;
}

/* A reliable reader gets lost fragments again, but does not match a best-effort publisher. */
static dw_status follow(ros_subscription *subscription, bool complete, ros_node *node,
                        dw_error *error) {
    offer best = {subscription, .qos = {true, true}};
    subscription->publishers = 0;
    subscription->has_foreign = false;
    ros_node_visit_publishers(node, add_offer, &best);
    ros_qos qos = choose_qos(subscription, best, complete);
    bool suits = subscription->reader && subscription->type == best.type &&
                 subscription->qos.reliable == qos.reliable &&
                 subscription->qos.latched == qos.latched;
    if (!subscription->publishers || suits)
        return DW_OK;
    ros_sample_release(&subscription->next);
    ros_reader_close(subscription->reader);
    subscription->type = best.type;
    subscription->qos = qos;
    return ros_node_add_reader(node, subscription->topic, best.type, qos, &subscription->reader,
                               error);
}

dw_status ros_subscriptions_follow(ros_subscriptions *self, ros_node *node, dw_error *error) {
    for (size_t i = 0; i < self->count; i++)
        DW_TRY(follow(&self->list[i], self->complete, node, error));
    return DW_OK;
}

bool ros_subscriptions_lack_transforms(const ros_subscriptions *self) {
    for (const ros_subscription *each = self->list; each < self->list + self->count; each++)
        if ((each->role == ROS_ROLE_STATIC_TRANSFORMS && each->taken < each->publishers) ||
            (each->role == ROS_ROLE_TRANSFORMS && each->publishers && !each->taken))
            return true;
    return false;
}

/* Two cameras on one topic must not be shuffled into one stream. */
static bool admit(ros_subscription *subscription, const ros_sample *sample) {
    bool same = sample->publisher == subscription->publisher;
    bool free_to_change = subscription->role != ROS_ROLE_IMAGES || subscription->publishers < 2 ||
                          sample->arrival_ns - subscription->last_arrival_ns > HANDOVER_NS;
    subscription->contested |= same && subscription->passed_over;
    subscription->passed_over = !same && !free_to_change;
    if (subscription->passed_over)
        return false;
    subscription->publisher = sample->publisher;
    subscription->last_arrival_ns = sample->arrival_ns;
    return true;
}

static bool has_message(ros_subscription *subscription) {
    while (!subscription->next.owner) {
        subscription->next = ros_reader_take(subscription->reader);
        if (!subscription->next.owner)
            return false;
        if (!admit(subscription, &subscription->next))
            ros_sample_release(&subscription->next);
    }
    return true;
}

ros_subscription *ros_subscriptions_oldest(ros_subscriptions *self) {
    ros_subscription *oldest = NULL;
    for (ros_subscription *each = self->list; each < self->list + self->count; each++)
        if (has_message(each) && (!oldest || each->next.arrival_ns < oldest->next.arrival_ns))
            oldest = each;
    return oldest;
}
