#include "io/ros/assembler.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/text.h"
#include "common/base/util.h"
#include "io/ros/describer.h"
#include "io/ros/images.h"
#include "io/ros/transport.h"

/* How long an image waits for the rest of its frame. Topics are discovered one by one, so the first
 * frame, which sets the description, waits longer. */
#define PATIENCE_NS (250 * DW_NS_PER_MS)
#define FIRST_PATIENCE_NS DW_NS_PER_SECOND
#define JPEG_MAGIC 0xd8ff

typedef struct topic_state {
    ros_image_decoder decoder;
    ros_transport_reader transport;
} topic_state;

struct ros_assembler {
    topic_state topics[DW_STREAM_COUNT];
    ros_pairing pairing;
    ros_describer describer;
    int64_t first_arrival_ns;
    bool expects_transforms;

    /* Loss is counted on the first stream. */
    uint64_t next_sequence, refused;
    bool has_last;
    ros_queued last; /* without its pixels */
};

static dw_status set_up(ros_assembler *self, const ros_assembler_setup *setup, dw_error *error) {
    const dw_source_options *options = setup->options;
    dw_format depth = {DW_PIXEL_METRIC};
    double unit = 1.0 / (options->units_per_metre ? options->units_per_metre : 1000);
    DW_TRY(dw_format_set_unit(
        &depth, options->metres_per_unit != 0 ? options->metres_per_unit : unit, error));
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        topic_state *topic = &self->topics[stream];
        topic->decoder = (ros_image_decoder){stream, depth, dw_pool_create()};
        topic->transport = (ros_transport_reader){stream, setup->workers, dw_pool_create()};
        if (!topic->decoder.pool || !topic->transport.pool)
            return dw_fail_memory(error);
        if (setup->topics[stream])
            self->pairing.streams |= DW_STREAM_BIT(stream);
    }
    self->describer = (ros_describer){*setup, ros_tf_tree_create()};
    return self->describer.tree ? DW_OK : dw_fail_memory(error);
}

dw_status ros_assembler_create(const ros_assembler_setup *setup, ros_assembler **assembler,
                               dw_error *error) {
    if (!(*assembler = calloc(1, sizeof **assembler)))
        return dw_fail_memory(error);
    dw_status status = set_up(*assembler, setup, error);
    if (status != DW_OK) {
        ros_assembler_destroy(*assembler);
        *assembler = NULL;
    }
    return status;
}

void ros_assembler_destroy(ros_assembler *self) {
    if (!self)
        return;
    ros_pairing_clear(&self->pairing);
    for (topic_state *topic = self->topics; topic < self->topics + DW_STREAM_COUNT; topic++) {
        ros_transport_reader_destroy(&topic->transport);
        dw_pool_destroy(topic->transport.pool);
        dw_pool_destroy(topic->decoder.pool);
    }
    ros_tf_tree_destroy(self->describer.tree);
    free(self);
}

void ros_assembler_rewind(ros_assembler *self, uint64_t sequence) {
    ros_pairing_clear(&self->pairing);
    ros_tf_tree_rewind(self->describer.tree);
    self->next_sequence = sequence;
    self->has_last = false;
    self->first_arrival_ns = 0;
}

const dw_description *ros_assembler_description(const ros_assembler *self) {
    return &self->describer.description;
}

/* ---- Taking messages ---- */

static dw_status decode_transport(topic_state *topic, ros_bytes data, ros_queued *queued,
                                  dw_error *error) {
    dw_frame frame;
    dw_stream stream = topic->transport.stream;
    DW_TRY(ros_transport_read(&topic->transport, data, &frame, &queued->frame_streams, error));
    const dw_stream_info *info =
        &dw_receiver_description(topic->transport.receiver)->streams[stream];
    queued->image = frame.images[stream];
    if (!queued->image.host_time_ns)
        queued->image.host_time_ns = queued->stamp_ns;
    queued->numbered = true;
    queued->publisher = topic->transport.chain >> 32;
    queued->sequence = frame.sequence;
    queued->pose = frame.pose;
    queued->max_error = info->max_error;
    queued->bound = info->bound;
    return DW_OK;
}

static dw_status decode_standard(ros_assembler *self, dw_stream stream, ros_type type,
                                 const ros_image_fields *fields, ros_queued *queued,
                                 dw_error *error) {
    ros_image_decoder *decoder = &self->topics[stream].decoder;
    bool was_too_far = decoder->too_far;
    DW_TRY(ros_image_decode(decoder, type, fields, &queued->image, error));
    if (decoder->too_far && !was_too_far)
        ros_describer_remark(&self->describer, stream, "distances past 65534 units become holes; ",
                             "--depth-scale 100 counts centimetres, and reaches 655 m");
    bool jpeg = type == ROS_COMPRESSED_IMAGE && dw_load16(fields->data.data) == JPEG_MAGIC;
    queued->max_error = jpeg ? DW_LOSSY : DW_EXACT;
    queued->image.device_time_ns = queued->image.host_time_ns = fields->header.stamp_ns;
    queued->image.wire_bytes = fields->data.size;
    return DW_OK;
}

static dw_status decode(ros_assembler *self, dw_stream stream, ros_type type, ros_bytes message,
                        ros_queued *queued, dw_error *error) {
    ros_image_fields fields;
    DW_TRY(ros_image_read(type, message, &fields, error));
    queued->stamp_ns = fields.header.stamp_ns;
    if (!dw_text_append(queued->frame_id, sizeof queued->frame_id, "%s", fields.header.frame_id))
        return dw_fail(error, DW_ERROR_LIMIT, "the frame id is past the limit of %d characters",
                       DW_FRAME_ID_CAPACITY - 1);
    dw_text_make_printable(queued->frame_id, strlen(queued->frame_id));
    if (type == ROS_COMPRESSED_IMAGE && ros_transport_has_format(fields.encoding))
        return decode_transport(&self->topics[stream], fields.data, queued, error);
    return decode_standard(self, stream, type, &fields, queued, error);
}

dw_status ros_assembler_take(ros_assembler *self, dw_stream stream, ros_type type,
                             ros_bytes message, int64_t arrival_ns, dw_error *error) {
    if (type == ROS_CAMERA_INFO)
        return ros_describer_take_info(&self->describer, stream, message, error);
    ros_queued queued = {.arrival_ns = DW_CLAMP(arrival_ns, 1, DW_MAX_TIME_NS)};
    dw_status status = decode(self, stream, type, message, &queued, error);
    if (status != DW_OK) {
        dw_image_release(&queued.image);
        self->refused += stream == dw_first_stream(self->pairing.streams);
        return status == DW_TIMEOUT ? DW_OK : status;
    }
    if (!self->first_arrival_ns)
        self->first_arrival_ns = queued.arrival_ns;
    ros_pairing_push(&self->pairing, stream, &queued);
    return DW_OK;
}

dw_status ros_assembler_take_transforms(ros_assembler *self, ros_bytes message, bool is_static,
                                        dw_error *error) {
    return ros_tf_tree_take(self->describer.tree, message, is_static, error);
}

void ros_assembler_expect_transforms(ros_assembler *self, bool expected) {
    self->expects_transforms = expected;
}

/* ---- Giving frames ---- */

static int64_t deadline_ns(const ros_assembler *self, ros_match match) {
    const ros_queued *lead = self->pairing.queues[dw_first_stream(match.streams)].images;
    bool awaited = match.awaited ||
                   (!lead->numbered &&
                    ros_tf_tree_root(self->describer.tree, lead->frame_id, lead->stamp_ns).awaited);
    if (match.urgent)
        return 0;
    unsigned described = dw_description_streams(&self->describer.description);
    if (!described && (awaited || (self->expects_transforms && !lead->numbered) ||
                       ros_describer_lacks_calibration(&self->describer, &self->pairing)))
        return self->first_arrival_ns + FIRST_PATIENCE_NS;
    /* A topic that never had an image must not delay the others for ever. */
    bool all_begun = described == self->pairing.streams;
    return awaited && (all_begun || !match.awaited) ? lead->arrival_ns + PATIENCE_NS : 0;
}

int64_t ros_assembler_deadline_ns(const ros_assembler *self) {
    ros_match match = ros_pairing_match(&self->pairing);
    return match.streams ? deadline_ns(self, match) : INT64_MAX;
}

/* Counts the gap before an image of the first stream. True if the publisher has restarted. */
static bool count_gap(ros_assembler *self, const ros_queue *queue, const ros_queued *image) {
    const ros_queued *last = &self->last;
    bool restarted = self->has_last && (image->numbered ? image->sequence <= last->sequence ||
                                                              image->publisher != last->publisher
                                                        : image->stamp_ns < last->stamp_ns);
    if (self->has_last && !restarted)
        self->next_sequence +=
            DW_MAX(ros_images_between(queue, last, image), image->numbered ? 0 : self->refused);
    self->last = *image;
    self->has_last = true;
    self->refused = 0;
    return restarted;
}

static bool assemble(ros_assembler *self, unsigned streams, dw_frame *frame) {
    ros_queued images[DW_STREAM_COUNT] = {0};
    dw_stream first = dw_first_stream(self->pairing.streams);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        if (!(streams & DW_STREAM_BIT(stream)))
            continue;
        images[stream] = ros_pairing_pop(&self->pairing, stream);
        frame->images[stream] = images[stream].image;
        frame->images[stream].frames_without = 0;
    }
    bool restarted = streams & DW_STREAM_BIT(first) &&
                     count_gap(self, &self->pairing.queues[first], &images[first]);
    frame->sequence = self->next_sequence++;
    frame->issued_time_ns = images[dw_first_stream(streams)].arrival_ns;
    const dw_receiver *receiver = self->topics[first].transport.receiver;
    frame->pose = ros_describer_update(&self->describer, &self->pairing, images, streams,
                                       receiver ? dw_receiver_description(receiver) : NULL);
    return restarted;
}

static void drop(ros_assembler *self, unsigned streams) {
    for (; streams; streams &= streams - 1) {
        ros_queued dropped = ros_pairing_pop(&self->pairing, dw_first_stream(streams));
        dw_image_release(&dropped.image);
    }
}

bool ros_assembler_next(ros_assembler *self, int64_t now_ns, dw_frame *frame, bool *restarted) {
    *frame = (dw_frame){0};
    for (;;) {
        ros_match match = ros_pairing_match(&self->pairing);
        if (!match.streams || now_ns < deadline_ns(self, match))
            return false;
        if (match.broken) {
            drop(self, match.streams);
            continue;
        }
        bool began_again = assemble(self, match.streams, frame);
        if (restarted)
            *restarted = began_again;
        return true;
    }
}
