#include "io/ros/pairing.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/util.h"
#include "io/array.h"

/* A topic that is this far behind the others is not waited for. */
#define SILENCE_NS DW_NS_PER_SECOND
#define LONGEST_PERIOD_NS (DW_NS_PER_SECOND / 5)

ros_queued ros_pairing_pop(ros_pairing *pairing, dw_stream stream) {
    ros_queue *queue = &pairing->queues[stream];
    ros_queued oldest = queue->images[0];
    memmove(queue->images, queue->images + 1, --queue->count * sizeof oldest);
    return oldest;
}

void ros_pairing_clear(ros_pairing *pairing) {
    for (ros_queue *queue = pairing->queues; queue < pairing->queues + DW_STREAM_COUNT; queue++) {
        while (queue->count)
            dw_image_release(&queue->images[--queue->count].image);
        queue->begun = false;
    }
}

static int compare_times(const void *a, const void *b) {
    return DW_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static void add_interval(ros_queue *queue, int64_t interval_ns) {
    int64_t sorted[ROS_INTERVALS];
    queue->intervals_ns[queue->interval_count++ % ROS_INTERVALS] = interval_ns;
    size_t count = DW_MIN(queue->interval_count, ROS_INTERVALS), near = 0;
    memcpy(sorted, queue->intervals_ns, sizeof sorted);
    qsort(sorted, count, sizeof *sorted, compare_times);
    queue->period_ns = sorted[(count - 1) / 2];
    for (size_t i = 0; i < count; i++) {
        int64_t past_ns = sorted[i] % queue->period_ns;
        int64_t off_ns = sorted[i] < queue->period_ns ? queue->period_ns - sorted[i]
                                                      : DW_MIN(past_ns, queue->period_ns - past_ns);
        near += off_ns <= queue->period_ns / 5;
    }
    queue->regular = 4 * near >= 3 * count;
}

void ros_pairing_push(ros_pairing *pairing, dw_stream stream, const ros_queued *image) {
    ros_queue *queue = &pairing->queues[stream];
    if (queue->count == ROS_QUEUE_LENGTH) {
        ros_queued dropped = ros_pairing_pop(pairing, stream);
        dw_image_release(&dropped.image);
    }
    if (queue->begun && image->stamp_ns > queue->newest_ns)
        add_interval(queue, image->stamp_ns - queue->newest_ns);
    queue->begun = true;
    queue->newest_ns = image->stamp_ns;
    queue->images[queue->count++] = *image;
}

static bool are_numbered_alike(const ros_queued *a, const ros_queued *b) {
    return a->numbered && b->numbered && llabs(a->stamp_ns - b->stamp_ns) < SILENCE_NS;
}

/* An image from before a clock was set back is the older, whatever its stamp. */
static bool precedes(const ros_queued *a, const ros_queue *other) {
    const ros_queued *b = other->images;
    if (are_numbered_alike(a, b))
        return a->sequence < b->sequence;
    if (llabs(a->stamp_ns - b->stamp_ns) > SILENCE_NS && a->arrival_ns != b->arrival_ns)
        return a->arrival_ns < b->arrival_ns;
    return a->stamp_ns < b->stamp_ns;
}

/* How much later than an image its partner may be. The next image is nearer to any that is later.
 */
static int64_t reach_ns(const ros_queue *own) {
    int64_t interval_ns = own->period_ns ? own->period_ns : LONGEST_PERIOD_NS;
    if (own->count > 1 && own->images[1].stamp_ns > own->images[0].stamp_ns)
        interval_ns = DW_MIN(interval_ns, own->images[1].stamp_ns - own->images[0].stamp_ns);
    return DW_MIN(interval_ns, LONGEST_PERIOD_NS) / 2;
}

static void match_numbered(const ros_queued *oldest, const ros_queue *other, dw_stream stream,
                           ros_match *match) {
    if (other->count && other->images[0].sequence == oldest->sequence)
        match->streams |= DW_STREAM_BIT(stream);
    else if (oldest->frame_streams & DW_STREAM_BIT(stream)) {
        bool alive = other->begun && llabs(oldest->stamp_ns - other->newest_ns) < SILENCE_NS;
        match->broken |= alive;
        match->awaited |= !other->count && (alive || !other->begun);
    }
}

static void match_stamped(const ros_queue *own, const ros_queue *other, dw_stream stream,
                          ros_match *match) {
    int64_t stamp_ns = own->images[0].stamp_ns, reach = reach_ns(own);
    if (other->period_ns)
        reach = DW_MIN(reach, other->period_ns / 2);
    if (!other->count) {
        int64_t behind_ns = stamp_ns - other->newest_ns;
        bool due = !other->regular || behind_ns + reach >= other->period_ns;
        match->awaited |= !other->begun || (behind_ns < SILENCE_NS && (due || behind_ns <= 0));
        return;
    }
    int64_t apart_ns = llabs(other->images[0].stamp_ns - stamp_ns);
    if (apart_ns <= reach)
        match->streams |= DW_STREAM_BIT(stream);
    match->awaited |= apart_ns > 0 && !own->period_ns;
}

ros_match ros_pairing_match(const ros_pairing *pairing) {
    const ros_queue *queues = pairing->queues, *own = NULL;
    ros_match match = {0};
    for (const ros_queue *queue = queues; queue < queues + DW_STREAM_COUNT; queue++) {
        match.urgent |= queue->count == ROS_QUEUE_LENGTH;
        if (queue->count && (!own || precedes(queue->images, own)))
            own = queue;
    }
    for (dw_stream stream = 0; own && stream < DW_STREAM_COUNT; stream++) {
        const ros_queue *other = &queues[stream];
        if (other == own)
            match.streams |= DW_STREAM_BIT(stream);
        else if (!(pairing->streams & DW_STREAM_BIT(stream)))
            continue;
        else if (other->count ? are_numbered_alike(own->images, other->images)
                              : own->images->numbered)
            match_numbered(own->images, other, stream, &match);
        else
            match_stamped(own, other, stream, &match);
    }
    return match;
}

uint64_t ros_images_between(const ros_queue *queue, const ros_queued *before,
                            const ros_queued *after) {
    if (before->numbered && after->numbered) {
        uint64_t gap = after->sequence - before->sequence - 1;
        return gap - DW_MIN(gap, after->image.frames_without);
    }
    if (!queue->regular)
        return 0;
    /* One image that is stamped late is no gap. */
    double periods = (double)(after->stamp_ns - before->stamp_ns) / (double)queue->period_ns;
    return periods < 1.75 ? 0 : (uint64_t)(periods - 0.5);
}
