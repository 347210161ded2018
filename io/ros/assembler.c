#include "io/ros/assembler.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/text.h"
#include "common/base/util.h"
#include "io/lens.h"
#include "io/ros/images.h"
#include "io/ros/lens.h"
#include "io/ros/pairing.h"
#include "io/ros/tf_tree.h"
#include "io/ros/topics.h"
#include "io/ros/transport.h"

/* How long an image waits for the rest of its frame. Topics are discovered one by one, so the first
 * frame, which sets the description, waits longer. */
#define PATIENCE_NS (250 * DW_NS_PER_MS)
#define FIRST_PATIENCE_NS DW_NS_PER_SECOND

typedef struct topic_state {
    ros_image_decoder decoder;
    ros_transport_reader transport;
    bool has_info, lens_refused;
    ros_camera_info_fields info; /* without its text */
    dw_distortion_model model;
} topic_state;

struct ros_assembler {
    ros_assembler_setup setup;
    topic_state topics[DW_STREAM_COUNT];
    ros_pairing pairing;
    ros_tf_tree *tree;
    dw_description description;
    bool described;
    int64_t first_arrival_ns;

    /* Loss is counted on the first stream. */
    uint64_t next_sequence, refused;
    bool has_last;
    ros_queued last; /* without its pixels */
};

static dw_status set_up(ros_assembler *self, dw_error *error) {
    const dw_source_options *options = self->setup.options;
    dw_format depth = {DW_PIXEL_METRIC};
    double unit = 1.0 / (options->units_per_metre ? options->units_per_metre : 1000);
    DW_TRY(dw_format_set_unit(
        &depth, options->metres_per_unit != 0 ? options->metres_per_unit : unit, error));
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        topic_state *topic = &self->topics[stream];
        topic->decoder = (ros_image_decoder){stream, depth, dw_pool_create()};
        topic->transport = (ros_transport_reader){stream, self->setup.workers, dw_pool_create()};
        if (!topic->decoder.pool || !topic->transport.pool)
            return dw_fail_memory(error);
        if (self->setup.topics[stream])
            self->pairing.streams |= DW_STREAM_BIT(stream);
    }
    return (self->tree = ros_tf_tree_create()) ? DW_OK : dw_fail_memory(error);
}

dw_status ros_assembler_create(const ros_assembler_setup *setup, ros_assembler **assembler,
                               dw_error *error) {
    if (!(*assembler = calloc(1, sizeof **assembler)))
        return dw_fail_memory(error);
    (*assembler)->setup = *setup;
    dw_status status = set_up(*assembler, error);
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
    ros_tf_tree_destroy(self->tree);
    free(self);
}

void ros_assembler_rewind(ros_assembler *self, uint64_t sequence) {
    ros_pairing_clear(&self->pairing);
    ros_tf_tree_rewind(self->tree);
    self->next_sequence = sequence;
    self->has_last = false;
    self->first_arrival_ns = 0;
}

const dw_description *ros_assembler_description(const ros_assembler *self) {
    return &self->description;
}

static void remark(const ros_assembler *self, dw_stream stream, const char *what,
                   const char *detail) {
    const dw_source_options *options = self->setup.options;
    dw_error line;
    dw_error_set(&line, DW_OK, "%s: %s%s", self->setup.topics[stream], what, detail);
    if (options->on_notice)
        options->on_notice(options->user, DW_NOTICE_REMARK, line.message);
}

/* ---- Taking messages ---- */

static dw_status take_info(topic_state *topic, ros_bytes message, dw_error *error) {
    ros_camera_info_fields info;
    dw_distortion_model model;
    DW_TRY(ros_camera_info_read(message, &info, error));
    DW_TRY(ros_distortion_model(&info, &model, error));
    topic->info = info;
    topic->model = model;
    topic->has_info = true;
    return DW_OK;
}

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
        remark(self, stream, "distances past 65534 units become holes; ",
               "--depth-scale 100 counts centimetres, and reaches 655 m");
    bool jpeg = type == ROS_COMPRESSED_IMAGE && dw_load16(fields->data.data) == 0xd8ff;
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
        return take_info(&self->topics[stream], message, error);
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
    return ros_tf_tree_take(self->tree, message, is_static, error);
}

/* ---- The description ---- */

static void describe_lens(ros_assembler *self, dw_stream stream) {
    topic_state *topic = &self->topics[stream];
    dw_calibration *calibration = &self->description.calibration;
    const dw_format *format = &self->description.streams[stream].format;
    dw_lens lens = {0};
    dw_error error;
    bool refused =
        topic->has_info && ros_lens_from_info(&topic->info, topic->model,
                                              ros_topic_is_rectified(self->setup.topics[stream]),
                                              format, &lens, &error) != DW_OK;
    if (refused && !topic->lens_refused)
        remark(self, stream, "its camera_info is not used: ", error.message);
    topic->lens_refused = refused;
    bool stated = lens.intrinsics.fx != 0;
    calibration->origins[stream] = stated ? DW_CALIBRATION_DEVICE : DW_CALIBRATION_NOMINAL;
    calibration->intrinsics[stream] = stated ? lens.intrinsics : dw_typical_intrinsics(format);
    calibration->distortions[stream] = lens.distortion;
}

/* Depth that names the colour camera's frame, and covers the same view, is registered. */
static bool is_registered(const dw_description *description) {
    const dw_calibration *calibration = &description->calibration;
    const dw_format *depth = &description->streams[DW_DEPTH].format;
    const dw_format *color = &description->streams[DW_COLOR].format;
    if (!depth->pixel || !color->pixel || !*calibration->frame_ids[DW_DEPTH] ||
        strcmp(calibration->frame_ids[DW_DEPTH], calibration->frame_ids[DW_COLOR]) != 0)
        return false;
    const dw_intrinsics *own = &calibration->intrinsics[DW_DEPTH];
    dw_intrinsics seen =
        dw_intrinsics_scale(&calibration->intrinsics[DW_COLOR], (double)depth->width / color->width,
                            (double)depth->height / color->height);
    return fabs(own->fx - seen.fx) + fabs(own->fy - seen.fy) + fabs(own->cx - seen.cx) +
               fabs(own->cy - seen.cy) <
           2;
}

/* The device is whatever the first camera is fixed to. */
static void describe_poses(ros_assembler *self, int64_t stamp_ns, dw_pose *pose) {
    dw_calibration *calibration = &self->description.calibration;
    unsigned streams = dw_description_streams(&self->description);
    const char *device =
        ros_tf_tree_mount(self->tree, calibration->frame_ids[dw_first_stream(streams)]).frame_id;
    snprintf(calibration->device_frame_id, DW_FRAME_ID_CAPACITY, "%s", device);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        ros_placement mount = ros_tf_tree_mount(self->tree, calibration->frame_ids[stream]);
        bool on_device = *device && strcmp(mount.frame_id, device) == 0;
        calibration->poses[stream] = on_device ? mount.pose : (dw_pose){0};
    }
    calibration->registered = is_registered(&self->description);
    calibration->pose_origin = calibration->scale_origin = DW_CALIBRATION_DEVICE;
    ros_placement root = ros_tf_tree_root(self->tree, device, stamp_ns);
    if (strcmp(root.frame_id, device) == 0)
        return;
    snprintf(calibration->world_frame_id, DW_FRAME_ID_CAPACITY, "%s", root.frame_id);
    *pose = root.pose;
}

/* An estimate that wavered would make every frame a new description. */
static void describe_rate(ros_assembler *self) {
    const ros_queue *queue = &self->pairing.queues[dw_first_stream(self->pairing.streams)];
    double *stated = &self->description.frame_rate;
    double rate = queue->period_ns ? fmin(DW_NS_PER_SECOND / (double)queue->period_ns, 1000) : 0;
    if (*stated == 0 || (queue->regular && fabs(rate - *stated) > *stated / 4))
        *stated = rate >= 5 ? round(rate) : rate;
}

static void describe(ros_assembler *self, const ros_queued *images, unsigned streams,
                     dw_frame *frame) {
    dw_description *description = &self->description;
    dw_stream lead = dw_first_stream(streams);
    const dw_receiver *receiver =
        self->topics[dw_first_stream(self->pairing.streams)].transport.receiver;
    const dw_description *sent = receiver ? dw_receiver_description(receiver) : NULL;
    if (sent)
        description->calibration = sent->calibration;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        /* A stream that is queued is described, though the first frame may lack it. */
        const ros_queue *queue = &self->pairing.queues[stream];
        bool is_new = !description->streams[stream].format.pixel && queue->count;
        const ros_queued *image = streams & DW_STREAM_BIT(stream) ? &images[stream]
                                  : is_new                        ? queue->images
                                                                  : NULL;
        if (image)
            description->streams[stream] = (dw_stream_info){
                image->image.format, .max_error = image->max_error, .bound = image->bound};
        if (image && !sent) {
            memcpy(description->calibration.frame_ids[stream], image->frame_id,
                   DW_FRAME_ID_CAPACITY);
            describe_lens(self, stream);
        }
    }
    if (sent) {
        description->frame_rate = sent->frame_rate;
        frame->pose = images[lead].pose;
    } else {
        describe_poses(self, images[lead].stamp_ns, &frame->pose);
        describe_rate(self);
    }
    self->described = true;
}

/* ---- Giving frames ---- */

static bool lacks_calibration(const ros_assembler *self) {
    const ros_queued *lead = NULL;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        const ros_queue *queue = &self->pairing.queues[stream];
        if (!queue->count || queue->images->numbered)
            continue;
        lead = lead ? lead : queue->images;
        const char *device = ros_tf_tree_mount(self->tree, lead->frame_id).frame_id;
        const char *mount = ros_tf_tree_mount(self->tree, queue->images->frame_id).frame_id;
        if (!self->topics[stream].has_info || !queue->period_ns || strcmp(device, mount) != 0)
            return true;
    }
    return false;
}

static int64_t deadline_ns(const ros_assembler *self, ros_match match) {
    const ros_queued *lead = self->pairing.queues[dw_first_stream(match.streams)].images;
    bool awaited =
        match.awaited ||
        (!lead->numbered && ros_tf_tree_root(self->tree, lead->frame_id, lead->stamp_ns).awaited);
    if (match.urgent)
        return 0;
    if (!self->described && (awaited || lacks_calibration(self)))
        return self->first_arrival_ns + FIRST_PATIENCE_NS;
    /* A topic that never had an image must not delay the others for ever. */
    bool all_begun = dw_description_streams(&self->description) == self->pairing.streams;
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
    describe(self, images, streams, frame);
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
