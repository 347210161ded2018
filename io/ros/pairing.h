/* Queues the images of a camera's topics, finds those that belong together, and counts the gaps. */
#pragma once

#include "common/image/image.h"

#define ROS_QUEUE_LENGTH 32U
#define ROS_INTERVALS 15U

typedef struct ros_queued {
    dw_image image;
    int64_t stamp_ns, arrival_ns;
    char frame_id[DW_FRAME_ID_CAPACITY];

    /* Only the depthwire transport has these. */
    uint64_t publisher, sequence;
    dw_pose pose;
    dw_error_bound bound;
    int32_t max_error;
    unsigned frame_streams;
    bool numbered;
} ros_queued;

typedef struct ros_queue {
    ros_queued images[ROS_QUEUE_LENGTH]; /* the oldest first */
    unsigned count;
    bool begun;
    int64_t newest_ns;
    int64_t intervals_ns[ROS_INTERVALS];
    uint64_t interval_count;
    int64_t period_ns; /* the median interval; 0 until there is one */
    bool regular;      /* most intervals are near it */
} ros_queue;

/* Starts out zeroed, but for `streams`. */
typedef struct ros_pairing {
    unsigned streams;
    ros_queue queues[DW_STREAM_COUNT];
} ros_pairing;

/* Releases every image, and forgets all but the periods. */
void ros_pairing_clear(ros_pairing *pairing);

/* Takes over the image. A full queue drops its oldest. */
void ros_pairing_push(ros_pairing *pairing, dw_stream stream, const ros_queued *image);

typedef struct ros_match {
    unsigned streams; /* whose oldest images make the next frame; 0 if nothing is queued */
    bool awaited;     /* an image that belongs to it may yet come */
    bool broken;      /* it had another image, which was lost */
    bool urgent;      /* a queue is full, so there is no more waiting */
} ros_match;

ros_match ros_pairing_match(const ros_pairing *pairing);

/* The caller takes over the oldest image. */
ros_queued ros_pairing_pop(ros_pairing *pairing, dw_stream stream);

/* How many images of a queue's stream are missing between two. Where they have no numbers, only a
 * camera whose stamps are regular can tell. */
uint64_t ros_images_between(const ros_queue *queue, const ros_queued *before,
                            const ros_queued *after);
