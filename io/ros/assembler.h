/* Makes frames and a description of one camera's messages, from a bag or from DDS.
 *
 * Give it each message in the order of arrival, and after each one take frames until there is none.
 * A message that fails changes nothing else, and the next may follow. */
#pragma once

#include "common/base/workers.h"
#include "io/ros/messages.h"

typedef struct ros_assembler ros_assembler;

typedef struct ros_assembler_setup {
    /* The image topic of each stream that is wanted, or NULL. They must outlive the assembler. */
    const char *topics[DW_STREAM_COUNT];
    /* Its depth unit is that to which floats are rounded, and its on_notice hears of what is passed
     * over. It must outlive the assembler, like the workers, which may be NULL. */
    const dw_source_options *options;
    dw_workers *workers;
} ros_assembler_setup;

dw_status ros_assembler_create(const ros_assembler_setup *setup, ros_assembler **assembler,
                               dw_error *error);
void ros_assembler_destroy(ros_assembler *self);

/* `type` is ROS_IMAGE, ROS_COMPRESSED_IMAGE or ROS_CAMERA_INFO. `arrival_ns` is the Unix time at
 * which the message came, or was logged. */
dw_status ros_assembler_take(ros_assembler *self, dw_stream stream, ros_type type,
                             ros_bytes message, int64_t arrival_ns, dw_error *error);
dw_status ros_assembler_take_transforms(ros_assembler *self, ros_bytes message, bool is_static,
                                        dw_error *error);

/* Says whether more transforms are known to be on their way, so that the first frame waits. */
void ros_assembler_expect_transforms(ros_assembler *self, bool expected);

/* Gives the next frame, unless there is none or it still waits for its other images, its lens or
 * its pose. `now_ns` is on the clock of the arrivals; INT64_MAX ends all waiting.
 *
 * Both times of an image are its stamp, and the frame is issued at its arrival. A gap in the
 * sequence numbers is loss. `restarted`, which may be NULL, says that the publisher's clock or
 * numbers began again, so that no gap can show what was lost. */
bool ros_assembler_next(ros_assembler *self, int64_t now_ns, dw_frame *frame, bool *restarted);

/* When the next frame will wait no longer; INT64_MAX if none waits. */
int64_t ros_assembler_deadline_ns(const ros_assembler *self);

/* Of the last frame given: the streams seen so far, the calibration and the frame rate. */
const dw_description *ros_assembler_description(const ros_assembler *self);

/* After a seek: drops what is queued, and keeps the lenses and the static transforms. The next
 * frame gets the number `sequence`. */
void ros_assembler_rewind(ros_assembler *self, uint64_t sequence);
