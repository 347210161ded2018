/* The sink that publishes a camera to ROS 2. Its name is the camera's. */
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/text.h"
#include "common/base/util.h"
#include "common/pipeline/profile.h"
#include "io/ros/topics.h"
#include "proto/stream_messages.h"
#include "sink/ros2/cloud.h"
#include "source/source.h"

#define FLUSH_NS DW_NS_PER_SECOND
#define TRANSFORM_HISTORY 100
#define MAX_METRES 1e9

typedef struct ros2_options {
    dw_pose pose;
    const char *parent;
} ros2_options;

typedef struct ros2_sink {
    dw_sink_driver base;
    const dw_sink_options *options;
    dw_pose placement; /* of the source's world, or of a device that has no poses, in the parent */
    char parent[DW_FRAME_ID_CAPACITY];

    ros_camera camera;
    dw_small_message described;
    ros_stream streams[DW_STREAM_COUNT];
    ros_cloud cloud;
    ros_endpoint static_transforms, transforms;
    unsigned told_of_lens; /* DW_STREAM_BIT of each stream */
    int64_t device_to_unix_ns;
} ros2_sink;

/* ---- The description ---- */

/* A stamp of 0 that came from ROS is a time like any other. */
static int64_t stamp_of(ros2_sink *self, const dw_image *image) {
    if (image->host_time_ns || *self->camera.description.calibration.frame_ids[DW_DEPTH])
        return image->host_time_ns ? image->host_time_ns : image->device_time_ns;
    if (!self->device_to_unix_ns)
        self->device_to_unix_ns = dw_clock_unix_ns() - image->device_time_ns;
    return image->device_time_ns + self->device_to_unix_ns;
}

static void mention_unknown_lenses(ros2_sink *self) {
    const dw_description *description = &self->camera.description;
    unsigned untold = dw_description_streams(description) & ~self->told_of_lens;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        if (!(untold & DW_STREAM_BIT(stream)) || ros_lens(description, stream).intrinsics.fx != 0)
            continue;
        self->told_of_lens |= DW_STREAM_BIT(stream);
        dw_sink_remark(self->options,
                       "the %s lens is not stated, so its camera_info says \"not calibrated\"%s",
                       dw_stream_word(stream),
                       stream == DW_DEPTH ? " and there are no points; --intrinsics states one"
                                          : "");
    }
}

static dw_status send_static_transforms(ros2_sink *self, const dw_frame *frame, dw_error *error) {
    bool moves = self->transforms || frame->pose.known;
    ros_message message =
        ros_camera_transforms(&self->camera.frames, moves ? NULL : &self->placement,
                              stamp_of(self, dw_frame_lead(frame)));
    return ros_writer_send(self->static_transforms, &message, error);
}

static dw_status describe(ros2_sink *self, const dw_sink_input *input, dw_error *error) {
    ros_camera *camera = &self->camera;
    camera->description = *input->description;
    camera->frames = ros_frames_of(input->description, camera->name);
    if (*self->parent)
        memcpy(camera->frames.world, self->parent, sizeof self->parent);
    dw_geometry_destroy(camera->geometry);
    camera->geometry = NULL;
    mention_unknown_lenses(self);
    DW_TRY(send_static_transforms(self, input->frame, error));
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        DW_TRY(ros_stream_describe(&self->streams[stream], camera, stream, error));
    return ros_cloud_describe(&self->cloud, camera, error);
}

/* ---- Frames ---- */

static dw_status send_pose(ros2_sink *self, const dw_frame *frame, int64_t stamp_ns,
                           dw_error *error) {
    if (!self->transforms) {
        DW_TRY(ros_node_add_writer(self->camera.node, "/tf", ROS_TRANSFORMS,
                                   (ros_qos){true, false, TRANSFORM_HISTORY}, &self->transforms,
                                   error));
        DW_TRY(send_static_transforms(self, frame, error));
    }
    dw_pose pose =
        self->placement.known ? dw_pose_compose(&self->placement, &frame->pose) : frame->pose;
    ros_message message = ros_device_transform(&self->camera.frames, &pose, stamp_ns);
    return ros_writer_send(self->transforms, &message, error);
}

static dw_status ros2_write(dw_sink_driver *driver, const dw_sink_input *input, dw_error *error) {
    ros2_sink *self = (ros2_sink *)driver;
    const dw_frame *frame = input->frame;
    if (dw_description_update(input->description, &self->described))
        DW_TRY(describe(self, input, error));
    int64_t stamp_ns = stamp_of(self, dw_frame_lead(frame));
    if (frame->pose.known)
        DW_TRY(send_pose(self, frame, stamp_ns, error));
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (frame->images[stream].pixels)
            DW_TRY(ros_stream_publish(&self->streams[stream], &self->camera, stream, input,
                                      stamp_of(self, &frame->images[stream]), error));
    return ros_cloud_publish(&self->cloud, &self->camera, frame, stamp_ns, error);
}

/* ---- Opening and closing ---- */

static dw_status ros2_close(dw_sink_driver *driver, uint64_t missing, dw_error *error) {
    (void)missing, (void)error;
    ros2_sink *self = (ros2_sink *)driver;
    int64_t deadline_ns = dw_clock_monotonic_ns() + FLUSH_NS;
    for (ros_stream *topics = self->streams; topics < self->streams + DW_STREAM_COUNT; topics++) {
        for (int i = 0; i < ROS_STREAM_TOPICS; i++)
            ros_writer_flush(topics->writers[i], deadline_ns);
        ros_stream_destroy(topics);
    }
    ros_writer_flush(self->cloud.writer, deadline_ns);
    ros_cloud_destroy(&self->cloud);
    dw_geometry_destroy(self->camera.geometry);
    ros_node_close(self->camera.node);
    free(self);
    return DW_OK;
}

static dw_status parse_pose(const char *text, void *pose, dw_error *error) {
    static const char separators[] = ", \t\r\n[]";
    double matrix[16];
    size_t count = 0;
    for (text += strspn(text, separators); *text && count < DW_COUNT(matrix); count++) {
        char number[64] = "";
        int length = (int)strcspn(text, separators);
        if (!dw_text_append(number, sizeof number, "%.*s", length, text) ||
            !dw_parse_number(number, -MAX_METRES, MAX_METRES, &matrix[count]))
            break;
        text += length + strspn(text + length, separators);
    }
    if (count < DW_COUNT(matrix) || *text)
        return dw_fail(error, DW_ERROR_USAGE,
                       "a pose is 16 numbers: a 4x4 matrix by rows, in metres");
    return dw_pose_from_matrix(matrix, pose, error);
}

static const dw_named_option options[] = {
    {"pose", "MATRIX", NULL, DW_OPTION_PARSED(ros2_options, pose, parse_pose)},
    {"parent", "FRAME", NULL, DW_OPTION_FIELD(ros2_options, parent)},
    {0},
};

static dw_status read_options(ros2_sink *self, const dw_sink_setup *setup, dw_error *error) {
    ros2_options own = {.parent = ""};
    ros_camera *camera = &self->camera;
    const char *name = *setup->name ? setup->name + (*setup->name == '/') : ROS_DEFAULT_NAME;
    if (!ros_name_is_valid(name) || !dw_text_append(camera->name, sizeof camera->name, "%s", name))
        return dw_fail(
            error, DW_ERROR_USAGE,
            "'%.100s' cannot name a camera in ROS 2; use up to %d letters, digits, '_' and "
            "'/', with no digit at the start",
            name, ROS_MAX_NAME);
    DW_TRY(dw_named_options_apply(options, setup->options->named, &own, error));
    self->placement = own.pose;
    if (!dw_text_append(self->parent, sizeof self->parent, "%s", own.parent))
        return dw_fail(error, DW_ERROR_USAGE,
                       "the parent's name is past the limit of %d characters",
                       DW_FRAME_ID_CAPACITY - 1);
    return dw_pipelines_resolve(NULL, NULL, &setup->options->choice, camera->pipelines, error);
}

static dw_status set_up(ros2_sink *self, const dw_sink_setup *setup, dw_error *error) {
    ros_camera *camera = &self->camera;
    uint32_t publisher;
    DW_TRY(read_options(self, setup, error));
    if (getentropy(&publisher, sizeof publisher) != 0)
        return dw_fail(error, DW_ERROR_IO, "the system gave no random number");
    camera->last_chain = (uint64_t)publisher << 32;
    DW_TRY(ros_node_open(setup->options->lan, &camera->node, error));
    DW_TRY(ros_node_add_writer(camera->node, "/tf_static", ROS_TRANSFORMS, (ros_qos){true, true, 1},
                               &self->static_transforms, error));
    dw_sink_remark(self->options, "publishing /%s in %s", camera->name,
                   ros_node_reach(camera->node));
    return DW_OK;
}

static dw_status ros2_attach(dw_sink_driver *driver, dw_source *source, dw_error *error) {
    (void)driver;
    (void)error;
    dw_source_want_packets(source, 0);
    return DW_OK;
}

static dw_status ros2_open(const dw_sink_setup *setup, dw_sink_driver **driver, dw_error *error) {
    static const dw_sink_ops ops = {
        .write = ros2_write, .close = ros2_close, .attach = ros2_attach};
    ros2_sink *self = calloc(1, sizeof *self);
    if (!self)
        return dw_fail_memory(error);
    self->base = (dw_sink_driver){&ops, .prefers_fresh = true};
    self->options = setup->options;
    self->camera.workers = setup->workers;
    dw_status status = set_up(self, setup, error);
    if (status == DW_OK)
        *driver = &self->base;
    else
        ros2_close(&self->base, 0, NULL);
    return status;
}

const dw_sink_type dw_ros2_sink = {"ros2", .open = ros2_open, .options = options};
