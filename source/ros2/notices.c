#include "source/ros2/notices.h"

#include <string.h>

#include "common/base/clock.h"
#include "common/base/util.h"
#include "source/driver.h"

#define REFUSAL_INTERVAL_NS (5 * DW_NS_PER_SECOND)
#define AMPLE_BUFFER ((size_t)4 << 20)

/* A faulty publisher would otherwise be named thirty times a second. */
void ros_notify_refusal(ros_notices *self, const char *topic, const dw_error *fault) {
    int64_t since_ns = dw_clock_monotonic_ns() - self->refusal_ns;
    bool is_new = strcmp(fault->message, self->refusal.message) != 0;
    if (since_ns < (is_new ? 0 : REFUSAL_INTERVAL_NS))
        return;
    /* New faults may come in a burst, but only ten a second in the long run. */
    self->refusal_ns = DW_MAX(self->refusal_ns, self->refusal_ns + since_ns - DW_NS_PER_SECOND) +
                       DW_NS_PER_SECOND / 10;
    self->refusal = *fault;
    dw_notify(self->options, DW_NOTICE_DAMAGE, "%s: a message is passed over: %s", topic,
              fault->message);
}

void ros_notify_loss(ros_notices *self, const ros_subscription *images) {
    size_t buffer = ros_node_receive_buffer(self->node);
    if (self->told_of_buffer || images->type != ROS_IMAGE || buffer >= AMPLE_BUFFER)
        return;
    self->told_of_buffer = true;
    dw_notify(
        self->options, DW_NOTICE_REMARK,
        "%s: raw images are being lost, and a socket holds only %zu KB; raise that with 'sudo "
        "sysctl -w net.core.rmem_max=16777216', or read a compressed transport",
        images->topic, buffer >> 10);
}

void ros_notify_absence(ros_notices *self, const ros_subscription *images, dw_notice notice) {
    if (images->publishers) {
        dw_notify(self->options, notice, "%s has a publisher, but no image comes", images->topic);
        ros_notify_loss(self, images);
    } else if (images->has_foreign) {
        dw_notify(self->options, notice,
                  "%s is no Image or CompressedImage; waiting for one that is", images->topic);
    } else {
        dw_notify(
            self->options, notice,
            "waiting for a publisher of %s in %s ('depthwire discover' lists the topics of depth)",
            images->topic, ros_node_reach(self->node));
    }
}

void ros_notify_state(ros_notices *self, const ros_subscription *images, bool silent) {
    if (images->contested && !self->told_of_contest)
        dw_notify(self->options, DW_NOTICE_REMARK, "%s has several publishers; only one is read",
                  images->topic);
    self->told_of_contest |= images->contested;
    if (silent && !(self->told_of_absence & DW_STREAM_BIT(images->stream))) {
        self->told_of_absence |= DW_STREAM_BIT(images->stream);
        ros_notify_absence(self, images, DW_NOTICE_REMARK);
    }
}
