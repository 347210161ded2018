#include "io/ros/frames.h"

#include <stdio.h>
#include <string.h>

/* ROS's axes for a body are x forward, y left and z up. */
static const dw_pose OPTICAL_TO_BODY = {true, {{0, 0, 1}, {-1, 0, 0}, {0, -1, 0}}};

static void name_frame(char *frame_id, const char *stated, const char *name, const char *part,
                       const char *suffix) {
    if (*stated) {
        snprintf(frame_id, DW_FRAME_ID_CAPACITY, "%s", stated);
        return;
    }
    snprintf(frame_id, DW_FRAME_ID_CAPACITY, "%s_%s%s", name, part, suffix);
    for (char *slash; (slash = strchr(frame_id, '/'));)
        *slash = '_';
}

static bool is_placed(const dw_description *description, dw_stream stream) {
    const dw_calibration *calibration = &description->calibration;
    bool with_depth = stream == DW_DEPTH || (stream == DW_COLOR && calibration->registered);
    return description->streams[stream].format.pixel &&
           (with_depth || !dw_origin_is_assumed(calibration->pose_origin));
}

ros_frames ros_frames_of(const dw_description *description, const char *name) {
    const dw_calibration *calibration = &description->calibration;
    const char *world = calibration->world_frame_id, *device = calibration->device_frame_id;
    ros_frames frames = {.device_to_body = *device ? DW_POSE_IDENTITY : OPTICAL_TO_BODY};
    snprintf(frames.world, sizeof frames.world, "%s", *world ? world : "world");
    name_frame(frames.body, device, name, "link", "");
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        bool as_color =
            stream == DW_DEPTH && calibration->registered && !*calibration->frame_ids[DW_DEPTH];
        dw_stream seen_by = as_color ? DW_COLOR : stream;
        name_frame(frames.cameras[stream], calibration->frame_ids[seen_by], name,
                   dw_stream_name(seen_by), "_optical_frame");
        dw_pose on_device = dw_camera_pose(description, stream);
        if (is_placed(description, stream))
            frames.on_body[stream] = dw_pose_compose(&frames.device_to_body, &on_device);
    }
    return frames;
}

dw_lens ros_lens(const dw_description *description, dw_stream stream) {
    const dw_calibration *calibration = &description->calibration;
    return dw_origin_is_assumed(calibration->origins[stream]) ? (dw_lens){0}
                                                              : dw_lens_of(calibration, stream);
}

static ros_transform body_in_world(const ros_frames *frames, const dw_pose *pose,
                                   int64_t stamp_ns) {
    dw_pose to_device = dw_pose_invert(&frames->device_to_body);
    return (ros_transform){
        {stamp_ns, frames->world}, frames->body, dw_pose_compose(pose, &to_device)};
}

ros_message ros_camera_transforms(const ros_frames *frames, const dw_pose *fixed,
                                  int64_t stamp_ns) {
    ros_transform transforms[ROS_MAX_TRANSFORMS];
    unsigned count = 0;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        const char *frame_id = frames->cameras[stream];
        bool named = strcmp(frame_id, frames->body) == 0;
        for (unsigned i = 0; i < count; i++)
            named |= strcmp(frame_id, transforms[i].child) == 0;
        if (!named && frames->on_body[stream].known)
            transforms[count++] =
                (ros_transform){{stamp_ns, frames->body}, frame_id, frames->on_body[stream]};
    }
    if (fixed && fixed->known)
        transforms[count++] = body_in_world(frames, fixed, stamp_ns);
    return ros_transforms(transforms, count);
}

ros_message ros_device_transform(const ros_frames *frames, const dw_pose *pose, int64_t stamp_ns) {
    ros_transform body = body_in_world(frames, pose, stamp_ns);
    return ros_transforms(&body, 1);
}
