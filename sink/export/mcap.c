/* A bag for ROS 2 and Foxglove: each stream's images and lens, and where the cameras lie. */
#include <stdlib.h>

#include "common/base/error.h"
#include "io/ros/frames.h"
#include "sink/export/files.h"
#include "sink/export/mcap_file.h"

/* Reliable and transient local, or tf2 would not listen. Every release of rosbag2 reads these
 * numbers, while the policies' names need a newer one. */
#define STATIC_QOS                                                                                 \
    "- history: 1\n  depth: 1\n  reliability: 1\n  durability: 1\n"                                \
    "  deadline: {sec: 0, nsec: 0}\n  lifespan: {sec: 0, nsec: 0}\n"                               \
    "  liveliness: 1\n  liveliness_lease_duration: {sec: 0, nsec: 0}\n"                            \
    "  avoid_ros_namespace_conventions: false"

/* A stream's channel is the first of these plus its number. */
enum { LENSES = 0, IMAGES = DW_STREAM_COUNT, STATIC_TRANSFORMS = 2 * DW_STREAM_COUNT, TRANSFORMS };

#define STREAM_CHANNELS(stream, name)                                                              \
    [LENSES + (stream)] = {"/camera/" name "/camera_info", ROS_CAMERA_INFO, ""},                   \
              [IMAGES + (stream)] = {"/camera/" name "/image_raw", ROS_IMAGE, ""}

static const mcap_channel channels[MCAP_MAX_CHANNELS] = {
    STREAM_CHANNELS(DW_DEPTH, "depth"),
    STREAM_CHANNELS(DW_COLOR, "color"),
    STREAM_CHANNELS(DW_INFRARED, "infrared"),
    STREAM_CHANNELS(DW_CONFIDENCE, "confidence"),
    [STATIC_TRANSFORMS] = {"/tf_static", ROS_TRANSFORMS, STATIC_QOS},
    [TRANSFORMS] = {"/tf", ROS_TRANSFORMS, ""},
};

static dw_status plan(dw_export *export, dw_error *error) {
    (void)error;
    export->units_per_metre = DW_EXPORT_MILLIMETRES;
    dw_export_mention_unknown_pose(export);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        if (dw_export_has(export, stream) && ros_lens(&export->source, stream).intrinsics.fx == 0)
            dw_sink_remark(export->options,
                           "the %s lens is not stated, so its camera_info says \"not calibrated\"; "
                           "--intrinsics states one",
                           dw_stream_word(stream));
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
    for (unsigned i = 0; i < MCAP_MAX_CHANNELS; i++)
        if (i == STATIC_TRANSFORMS ||
            (i < STATIC_TRANSFORMS && dw_export_has(export, i % DW_STREAM_COUNT)))
            file->channels[i] = channels[i];
    mcap_file_start(file);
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
    mcap_chunk_add(chunk, LENSES + stream, sequence_of(job), header.stamp_ns, &info);
    mcap_chunk_add(chunk, IMAGES + stream, sequence_of(job), header.stamp_ns, &image);
}

static dw_status convert(const dw_export *export, dw_export_job *job, dw_error *error) {
    mcap_chunk *chunk = (mcap_chunk *)job->scratch;
    *chunk = (mcap_chunk){0};
    ros_frames frames = ros_frames_of(&export->written, ROS_DEFAULT_NAME);
    dw_stream lead = dw_first_stream(dw_frame_streams(&job->frame));
    for (unsigned i = 0; i < DW_STREAM_COUNT; i++) {
        dw_stream stream = dw_export_nth_stream(job, i);
        int64_t stamp_ns = job->stamps_ns[stream];
        if (!job->frame.images[stream].pixels)
            continue;
        if (job->index == 0 && chunk->count == 0) {
            ros_message message = ros_camera_transforms(&frames, NULL, stamp_ns);
            mcap_chunk_add(chunk, STATIC_TRANSFORMS, 0, stamp_ns, &message);
        }
        if (stream == lead && job->frame.pose.known) {
            ros_message message = ros_device_transform(&frames, &job->frame.pose, stamp_ns);
            mcap_chunk_add(chunk, TRANSFORMS, sequence_of(job), stamp_ns, &message);
        }
        add_image(chunk, export, job, &frames, stream);
    }
    return mcap_chunk_compress(chunk, error);
}

/* ROS's messages cannot say how exact the images are, what is assumed, or what was lost. */
static dw_status state_camera(dw_export *export, dw_error *error) {
    json_t *camera = dw_export_camera_json(export);
    char *text = json_dumps(camera, JSON_COMPACT);
    json_decref(camera);
    if (!text)
        return dw_fail_memory(error);
    mcap_file_add_metadata(export->state, "/" ROS_DEFAULT_NAME, text);
    free(text);
    return DW_OK;
}

static dw_status commit(dw_export *export, dw_export_job *job, dw_error *error) {
    if (job->index == 0 || job->relabelled)
        DW_TRY(state_camera(export, error));
    if (job->frame.pose.known)
        mcap_file_add_channel(export->state, TRANSFORMS, &channels[TRANSFORMS]);
    mcap_file_add(export->state, (const mcap_chunk *)job->scratch);
    return DW_OK;
}

static void finish(dw_export *export) {
    if (export->missing)
        state_camera(export, NULL);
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

const dw_sink_type dw_mcap_sink = {"mcap", ".mcap", dw_export_open, &mcap_format};
