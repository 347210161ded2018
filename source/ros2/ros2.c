/* The source ros2:DEPTH_TOPIC[,COLOR_TOPIC]. */
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/text.h"
#include "common/base/util.h"
#include "io/ros/assembler.h"
#include "source/driver.h"
#include "source/ros2/notices.h"

/* Opening waits this long for a frame, so that a camera that is there is described at once. */
#define OPEN_PATIENCE_MS 3000
#define SILENCE_NS (2 * DW_NS_PER_SECOND)
/* Stamps that run this far ahead of the arrivals have been set to another clock. */
#define LEAP_NS (10 * DW_NS_PER_SECOND)

typedef struct ros2_options {
    bool lan;
} ros2_options;

static const dw_named_option options[] = {
    {"lan", NULL, "find publishers on other machines too", DW_OPTION_FIELD(ros2_options, lan)},
    {0},
};

typedef struct ros2_source {
    dw_driver base;
    const dw_source_options *options;
    dw_waiter *waiter;
    ros_node *node;
    ros_assembler *assembler;
    ros_subscriptions topics;
    ros_notices notices;

    dw_frame held; /* the next to be read, if it has an image */
    bool restarted, begun, silent;
    int64_t opened_ns, last_arrival_ns, last_stamp_ns;
    uint64_t last_sequence;
} ros2_source;

static int64_t silence_deadline_ns(const ros2_source *self) {
    double rate = self->base.description.frame_rate;
    int64_t periods_ns = rate > 0.01 ? (int64_t)(3 * DW_NS_PER_SECOND / rate) : 0;
    return self->silent ? INT64_MAX : self->last_arrival_ns + DW_MAX(SILENCE_NS, periods_ns);
}

static void notice_silence(ros2_source *self) {
    self->silent = true;
    self->base.outage = self->begun;
    ros_notify_absence(&self->notices, self->topics.lead, DW_NOTICE_NO_CAMERA);
}

static void mention_states(ros2_source *self, int64_t now_ns) {
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        const ros_subscription *images = self->topics.images[stream];
        if (images)
            ros_notify_state(&self->notices, images,
                             now_ns - DW_MAX(images->last_arrival_ns, self->opened_ns) >
                                 SILENCE_NS);
    }
}

static void take_message(ros2_source *self, ros_subscription *from) {
    ros_sample *sample = &from->next;
    dw_error fault;
    dw_status status =
        from->type == ROS_TRANSFORMS
            ? ros_assembler_take_transforms(self->assembler, sample->message,
                                            from->role == ROS_ROLE_STATIC_TRANSFORMS, &fault)
            : ros_assembler_take(self->assembler, from->stream, from->type, sample->message,
                                 sample->arrival_ns, &fault);
    if (status != DW_OK)
        ros_notify_refusal(&self->notices, from->topic, &fault);
    ros_sample_release(sample);
    from->taken++;
}

/* Whether a gap in the sequence numbers fails to say what was lost, and the clock must. */
static bool is_unnumbered(const ros2_source *self, const dw_frame *frame) {
    double stamped_ns = (double)dw_frame_lead(frame)->host_time_ns - (double)self->last_stamp_ns;
    bool leapt = stamped_ns > (double)(frame->issued_time_ns - self->last_arrival_ns + LEAP_NS);
    bool hidden =
        self->silent && stamped_ns > SILENCE_NS && frame->sequence == self->last_sequence + 1;
    return self->begun && (leapt || hidden);
}

static void hold(ros2_source *self, const dw_frame *frame, bool restarted) {
    dw_description *description = &self->base.description;
    dw_description made = *ros_assembler_description(self->assembler);
    memcpy(made.name, description->name, sizeof made.name);
    *description = made;
    self->restarted |= restarted || is_unnumbered(self, frame);
    if (self->begun && !restarted && frame->sequence != self->last_sequence + 1 && !self->silent)
        ros_notify_loss(&self->notices, self->topics.lead);
    if (self->silent)
        dw_notify(self->options, DW_NOTICE_STREAMING, "images come from %s",
                  self->topics.lead->topic);
    mention_states(self, frame->issued_time_ns);
    dw_frame_release(&self->held);
    self->held = *frame;
    self->begun = true;
    self->silent = false;
    self->last_sequence = frame->sequence;
    self->last_arrival_ns = frame->issued_time_ns;
    self->last_stamp_ns = dw_frame_lead(frame)->host_time_ns;
}

/* A reader that wants fresh frames skips those that have waited for it. */
static bool has_enough(const ros2_source *self) {
    bool stale = dw_clock_unix_ns() - self->held.issued_time_ns > DW_NS_PER_SECOND / 10;
    return dw_frame_streams(&self->held) && (self->options->complete || !stale);
}

/* Time goes by the arrivals, so that a reader that is behind pairs what a quick one would. */
static void assemble_what_has_come(ros2_source *self) {
    int64_t began_ns = dw_clock_unix_ns();
    while (!has_enough(self)) {
        int64_t now_ns = dw_clock_unix_ns();
        ros_subscription *oldest = ros_subscriptions_oldest(&self->topics);
        dw_frame frame;
        bool restarted;
        ros_assembler_expect_transforms(self->assembler,
                                        ros_subscriptions_lack_transforms(&self->topics));
        if (ros_assembler_next(self->assembler, oldest ? oldest->next.arrival_ns : now_ns, &frame,
                               &restarted))
            hold(self, &frame, restarted);
        else if (oldest && oldest->next.arrival_ns <= began_ns)
            take_message(self, oldest);
        else
            return;
    }
}

/* On the monotonic clock. */
static int64_t next_event_ns(ros2_source *self) {
    int64_t due_ns = DW_MIN(ros_assembler_deadline_ns(self->assembler), silence_deadline_ns(self));
    if (ros_subscriptions_oldest(&self->topics))
        due_ns = 0;
    return dw_clock_monotonic_ns() + DW_CLAMP(due_ns - dw_clock_unix_ns(), 0, SILENCE_NS);
}

static dw_status await_frame(ros2_source *self, int timeout_ms, dw_error *error) {
    int64_t deadline_ns = dw_clock_deadline_ns(timeout_ms);
    for (;;) {
        if (ros_node_graph_changed(self->node))
            DW_TRY(ros_subscriptions_follow(&self->topics, self->node, error));
        assemble_what_has_come(self);
        if (dw_frame_streams(&self->held))
            return DW_OK;
        if (dw_clock_unix_ns() >= silence_deadline_ns(self))
            notice_silence(self);
        if (dw_clock_monotonic_ns() >= deadline_ns || dw_waiter_is_interrupted(self->waiter))
            return DW_TIMEOUT;
        int64_t event_ns = next_event_ns(self);
        dw_waiter_wait(self->waiter, NULL, DW_MIN(deadline_ns, event_ns));
    }
}

static dw_status ros2_read(dw_driver *driver, dw_frame *frame, int timeout_ms, dw_error *error) {
    ros2_source *self = (ros2_source *)driver;
    DW_TRY(await_frame(self, timeout_ms, error));
    *frame = self->held;
    self->held = (dw_frame){0};
    driver->renumbered = self->restarted;
    self->restarted = false;
    return DW_OK;
}

/* ---- Opening ---- */

static void ros2_close(dw_driver *driver) {
    ros2_source *self = (ros2_source *)driver;
    for (size_t i = 0; i < self->topics.count; i++)
        ros_sample_release(&self->topics.list[i].next);
    ros_node_close(self->node);
    dw_frame_release(&self->held);
    ros_assembler_destroy(self->assembler);
    free(self);
}

static void wake(void *waiter) {
    dw_waiter_wake(waiter);
}

static dw_status set_up(ros2_source *self, const dw_driver_setup *setup, dw_error *error) {
    ros2_options own = {0};
    DW_TRY(dw_named_options_apply(options, setup->options->named, &own, error));
    DW_TRY(ros_subscriptions_parse(&self->topics, setup->name, setup->options, error));
    dw_text_append(self->base.description.name, sizeof self->base.description.name, "ROS 2 %s",
                   self->topics.lead->topic);
    ros_assembler_setup assembly = {.options = setup->options, .workers = setup->workers};
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (self->topics.images[stream])
            assembly.topics[stream] = self->topics.images[stream]->topic;
    DW_TRY(ros_assembler_create(&assembly, &self->assembler, error));
    DW_TRY(ros_node_open(own.lan, &self->node, error));
    self->notices = (ros_notices){setup->options, self->node};
    if (own.lan)
        dw_notify(self->options, DW_NOTICE_REMARK, "reading %s", ros_node_reach(self->node));
    DW_TRY(ros_node_watch(self->node, wake, self->waiter, error));
    self->opened_ns = self->last_arrival_ns = dw_clock_unix_ns();
    dw_status status = await_frame(self, setup->options->wait ? 0 : OPEN_PATIENCE_MS, error);
    return status == DW_TIMEOUT ? DW_OK : status;
}

static dw_status ros2_open(const dw_driver_setup *setup, dw_driver **driver, dw_error *error) {
    static const dw_driver_ops ops = {.read = ros2_read, .close = ros2_close};
    ros2_source *self = calloc(1, sizeof *self);
    if (!self)
        return dw_fail_memory(error);
    self->base = (dw_driver){&ops, .live = true};
    self->options = setup->options;
    self->waiter = setup->waiter;
    *driver = &self->base;
    return set_up(self, setup, error);
}

const dw_source_type dw_ros2_source = {
    .usage = "ros2:DEPTH_TOPIC[,COLOR_TOPIC]",
    .noun = "ROS 2 topics",
    .kind = DW_SOURCE_OTHER,
    .scheme = "ros2",
    .options = options,
    .open = ros2_open,
};
