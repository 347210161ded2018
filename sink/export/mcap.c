/* A bag for ROS 2 and Foxglove: each stream's images and lens, and where the two cameras lie. */
#include <math.h>

#include "common/base/error.h"
#include "sink/export/files.h"
#include "sink/export/mcap_file.h"

/* Reliable and transient local, or tf2 would not listen. Every release of rosbag2 reads these
 * numbers, while the policies' names need a newer one. */
#define STATIC_QOS                                                                                 \
    "- history: 1\n  depth: 1\n  reliability: 1\n  durability: 1\n"                                \
    "  deadline: {sec: 0, nsec: 0}\n  lifespan: {sec: 0, nsec: 0}\n"                               \
    "  liveliness: 1\n  liveliness_lease_duration: {sec: 0, nsec: 0}\n"                            \
    "  avoid_ros_namespace_conventions: false"

#define BODY_FRAME "camera_link"

/* A stream's channel is the first of these plus its number. */
enum { LENSES = 0, IMAGES = (DW_COLOR + 1), TRANSFORMS = 2 * (DW_COLOR + 1) };

static const mcap_channel channels[MCAP_MAX_CHANNELS] = {
    [LENSES + DW_DEPTH] = {"/camera/depth/camera_info", ROS_CAMERA_INFO, ""},
    [LENSES + DW_COLOR] = {"/camera/color/camera_info", ROS_CAMERA_INFO, ""},
    [IMAGES + DW_DEPTH] = {"/camera/depth/image_raw", ROS_IMAGE, ""},
    [IMAGES + DW_COLOR] = {"/camera/color/image_raw", ROS_IMAGE, ""},
    [TRANSFORMS] = {"/tf_static", ROS_TRANSFORMS, STATIC_QOS},
};

static const char *const frame_ids[] = {
    [DW_VIEW_DEPTH] = "camera_depth_optical_frame", [DW_VIEW_COLOR] = "camera_color_optical_frame"};

static dw_view view_of(const dw_export *export, dw_stream stream) {
    bool registered = export->written.calibration.registered;
    return stream == DW_DEPTH && !registered ? DW_VIEW_DEPTH : DW_VIEW_COLOR;
}

static dw_status plan(dw_export *export, dw_error *error) {
    (void)error;
    export->units_per_metre = DW_EXPORT_MILLIMETRES;
    dw_export_mention_unknown_pose(export);
    return DW_OK;
}

static size_t scratch_size(const dw_export *export) {
    (void)export;
    return sizeof(mcap_chunk);
}

static dw_status start(dw_export *export, dw_error *error) {
    mcap_file *file = export->state;
    DW_TRY(dw_export_open_file(export, NULL, &file->stream, error));
    DW_TRY(dw_export_open_temporary(export, &file->chunk_indexes, error));
    for (unsigned i = 0; i < MCAP_MAX_CHANNELS; i++)
        if (i == TRANSFORMS || dw_export_has(export, i % (DW_COLOR + 1)))
            file->channels[i] = channels[i];
    mcap_file_start(file);
    return DW_OK;
}

/* The body's axes are x forward, y left and z up, from the depth camera. An optical frame's are
 * right, down and forward: the quaternion (-1, 1, -1, 1) / 2, here followed by the roll. */
static ros_transform optical_frame(const dw_export *export, dw_view view) {
    dw_color_pose pose = {0};
    if (view == DW_VIEW_COLOR)
        pose = dw_geometry_color_pose(&export->source);
    double less = (cos(pose.roll / 2) - sin(pose.roll / 2)) / 2;
    double more = (cos(pose.roll / 2) + sin(pose.roll / 2)) / 2;
    double left = -pose.baseline * cos(pose.roll), up = -pose.baseline * sin(pose.roll);
    return (ros_transform){frame_ids[view], {0, left, up}, {-less, more, -less, more}};
}

static void add_transforms(mcap_chunk *chunk, const dw_export *export, int64_t stamp_ns) {
    ros_transform transforms[ROS_MAX_TRANSFORMS];
    unsigned count = 0;
    bool depth_apart =
        dw_export_has(export, DW_DEPTH) && view_of(export, DW_DEPTH) == DW_VIEW_DEPTH;
    if (depth_apart)
        transforms[count++] = optical_frame(export, DW_VIEW_DEPTH);
    if (!depth_apart || dw_export_has(export, DW_COLOR))
        transforms[count++] = optical_frame(export, DW_VIEW_COLOR);
    ros_message message = ros_transforms((ros_header){stamp_ns, BODY_FRAME}, transforms, count);
    mcap_chunk_add(chunk, TRANSFORMS, 0, stamp_ns, &message);
}

static void add_image(mcap_chunk *chunk, const dw_export *export, dw_export_job *job,
                      dw_stream stream) {
    const dw_format *format = &export->written.streams[stream].format;
    ros_header header = {job->stamps_ns[stream], frame_ids[view_of(export, stream)]};
    ros_message lens =
        ros_camera_info(header, format, &export->written.calibration.intrinsics[stream]);
    ros_message image = ros_image(header, format, dw_export_pixels(export, job, stream));
    mcap_chunk_add(chunk, LENSES + stream, job->frame.sequence, header.stamp_ns, &lens);
    mcap_chunk_add(chunk, IMAGES + stream, job->frame.sequence, header.stamp_ns, &image);
}

static dw_status convert(const dw_export *export, dw_export_job *job, dw_error *error) {
    (void)error;
    mcap_chunk *chunk = (mcap_chunk *)job->scratch;
    *chunk = (mcap_chunk){0};
    for (unsigned i = 0; i <= DW_COLOR; i++) {
        dw_stream stream = dw_export_nth_stream(job, i);
        if (!job->frame.images[stream].pixels)
            continue;
        if (job->index == 0 && chunk->count == 0)
            add_transforms(chunk, export, job->stamps_ns[stream]);
        add_image(chunk, export, job, stream);
    }
    return DW_OK;
}

static void commit(dw_export *export, dw_export_job *job) {
    mcap_file_add(export->state, (const mcap_chunk *)job->scratch);
}

static void finish(dw_export *export) {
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
