/* A bag for ROS 2 and Foxglove: each stream's images and lens, and where the cameras lie. */
#include <stdlib.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "io/camera_file.h"
#include "io/ros/frames.h"
#include "sink/export/files.h"
#include "sink/export/mcap_file.h"

/* Reliable and transient local, or tf2 would not listen. Every release of rosbag2 reads these
 * numbers, while the policies' names need a newer one. */
#define STATIC_QOS(depth)                                                                          \
    "- history: 1\n  depth: " depth "\n  reliability: 1\n  durability: 1\n"                        \
    "  deadline: {sec: 0, nsec: 0}\n  lifespan: {sec: 0, nsec: 0}\n"                               \
    "  liveliness: 1\n  liveliness_lease_duration: {sec: 0, nsec: 0}\n"                            \
    "  avoid_ros_namespace_conventions: false"

/* A stream's channel is the first of these plus its number. */
enum { LENSES = 0, IMAGES = DW_STREAM_COUNT, STATIC_TRANSFORMS = 2 * DW_STREAM_COUNT, TRANSFORMS };

/* Each of a rig's cameras has the next run of numbers, but all share the first one's transforms. */
static unsigned channel_of(const dw_export *camera, unsigned kind) {
    return kind < STATIC_TRANSFORMS ? camera->number * MCAP_CAMERA_CHANNELS + kind : kind;
}

static const char *name_of(const dw_export *camera) {
    return camera->of_rig ? camera->name : ROS_DEFAULT_NAME;
}

static void add_camera_channels(mcap_file *file, const dw_export *camera) {
    for (unsigned kind = 0; kind < STATIC_TRANSFORMS; kind++) {
        dw_stream stream = kind % DW_STREAM_COUNT;
        mcap_channel channel = {"", kind < IMAGES ? ROS_CAMERA_INFO : ROS_IMAGE, ""};
        dw_text_append(channel.topic, sizeof channel.topic, "/%s/%s/%s", name_of(camera),
                       dw_stream_name(stream), kind < IMAGES ? "camera_info" : "image_raw");
        if (dw_export_has(camera, stream))
            mcap_file_add_channel(file, channel_of(camera, kind), &channel);
    }
}

static bool is_moving(const dw_export_job *job) {
    return job->frame.pose.known && !job->camera->pose.known;
}

static dw_status plan(dw_export *export, dw_error *error) {
    (void)error;
    export->units_per_metre = DW_EXPORT_MILLIMETRES;
    dw_export_mention_unknown_pose(export);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        if (dw_export_has(export, stream) && ros_lens(&export->source, stream).intrinsics.fx == 0)
            dw_export_remark(
                export, "the %s lens is not stated, so its camera_info says \"not calibrated\"%s",
                dw_stream_word(stream), stream == DW_DEPTH ? "; --intrinsics states one" : "");
    }
    return DW_OK;
}

static size_t scratch_size(const dw_export *export) {
    size_t size = 0;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        size += dw_format_size(&export->written.streams[stream].format);
    return mcap_chunk_room(size);
}

static dw_status start(dw_export *export, dw_error *error) {
    mcap_file *file = export->state;
    DW_TRY(dw_export_open_file(export, NULL, &file->stream, error));
    DW_TRY(dw_export_open_temporary(export, &file->chunk_indexes, error));
    DW_TRY(dw_export_open_temporary(export, &file->metadata_indexes, error));
    mcap_file_start(file);
    /* A listener who comes late must get every camera's message. */
    mcap_channel transforms = {"/tf_static", ROS_TRANSFORMS,
                               export->of_rig ? STATIC_QOS("64") : STATIC_QOS("1")};
    mcap_file_add_channel(file, STATIC_TRANSFORMS, &transforms);
    return DW_OK;
}

static uint32_t sequence_of(const dw_export_job *job) {
    return job->index + job->missing;
}

static void add_image(mcap_chunk *chunk, const dw_export *export, dw_export_job *job,
                      const ros_frames *frames, dw_stream stream) {
    const dw_format *format = &export->written.streams[stream].format;
    ros_header header = {job->stamps_ns[stream], frames->cameras[stream]};
    dw_lens lens = ros_lens(&export->written, stream);
    ros_message info = ros_camera_info(header, format, &lens);
    ros_message image = ros_image(header, format, dw_export_pixels(export, job, stream));
    mcap_chunk_add(chunk, channel_of(export, LENSES + stream), sequence_of(job), header.stamp_ns,
                   &info);
    mcap_chunk_add(chunk, channel_of(export, IMAGES + stream), sequence_of(job), header.stamp_ns,
                   &image);
}

static dw_status convert(const dw_export *export, dw_export_job *job, dw_error *error) {
    mcap_chunk *chunk = (mcap_chunk *)job->scratch;
    *chunk = (mcap_chunk){0};
    ros_frames frames = ros_frames_of(&export->written, name_of(export));
    dw_stream lead = dw_first_stream(dw_frame_streams(&job->frame));
    for (unsigned i = 0; i < DW_STREAM_COUNT; i++) {
        dw_stream stream = dw_export_nth_stream(job, i);
        int64_t stamp_ns = job->stamps_ns[stream];
        if (!job->frame.images[stream].pixels)
            continue;
        if (job->index == 0 && chunk->count == 0) {
            ros_message message = ros_camera_transforms(&frames, &export->pose, stamp_ns);
            mcap_chunk_add(chunk, STATIC_TRANSFORMS, 0, stamp_ns, &message);
        }
        if (stream == lead && is_moving(job)) {
            ros_message message = ros_device_transform(&frames, &job->frame.pose, stamp_ns);
            mcap_chunk_add(chunk, TRANSFORMS, sequence_of(job), stamp_ns, &message);
        }
        add_image(chunk, export, job, &frames, stream);
    }
    return mcap_chunk_compress(chunk, error);
}

/* ROS's messages cannot say how exact the images are, what is assumed, or what was lost. */
static dw_status state_camera(mcap_file *file, const dw_export *export, dw_error *error) {
    json_t *camera = dw_export_camera_json(export);
    dw_camera_set_placement(camera, &export->pose);
    char *text = json_dumps(camera, JSON_COMPACT);
    json_decref(camera);
    if (!text)
        return dw_fail_memory(error);
    char key[MCAP_TOPIC_CAPACITY] = "";
    dw_text_append(key, sizeof key, "/%s", name_of(export));
    mcap_file_add_metadata(file, key, text);
    free(text);
    return DW_OK;
}

static dw_status commit(dw_export *export, dw_export_job *job, dw_error *error) {
    if (job->index == 0)
        add_camera_channels(export->state, job->camera);
    if (job->index == 0 || job->relabelled)
        DW_TRY(state_camera(export->state, job->camera, error));
    if (is_moving(job))
        mcap_file_add_channel(export->state, TRANSFORMS,
                              &(mcap_channel){"/tf", ROS_TRANSFORMS, ""});
    mcap_file_add(export->state, (const mcap_chunk *)job->scratch);
    return DW_OK;
}

static void finish(dw_export *export) {
    for (unsigned i = 0; i < DW_MAX_CAMERAS; i++)
        if (export->cameras[i] && export->cameras[i]->missing)
            state_camera(export->state, export->cameras[i], NULL);
    mcap_file_finish(export->state);
}

static const dw_export_format mcap_format = {
    .streams = true,
    .state_size = sizeof(mcap_file),
    .plan = plan,
    .scratch_size = scratch_size,
    .start = start,
    .convert = convert,
    .commit = commit,
    .finish = finish,
};

const dw_sink_type dw_mcap_sink = {"mcap", ".mcap", dw_export_open, &mcap_format,
                                   .takes_sets = true};
