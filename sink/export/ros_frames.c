#include "sink/export/ros_frames.h"

#include <string.h>

static const char *const OPTICAL_FRAMES[DW_STREAM_COUNT] = {
    [DW_DEPTH] = "camera_depth_optical_frame",
    [DW_COLOR] = "camera_color_optical_frame",
    [DW_INFRARED] = "camera_infrared_optical_frame",
    [DW_CONFIDENCE] = "camera_confidence_optical_frame",
};

const char *ros_frame_id(const dw_description *description, dw_stream stream) {
    const dw_calibration *calibration = &description->calibration;
    if (stream == DW_DEPTH && calibration->registered && !*calibration->frame_ids[DW_DEPTH])
        stream = DW_COLOR;
    return *calibration->frame_ids[stream] ? calibration->frame_ids[stream]
                                           : OPTICAL_FRAMES[stream];
}

dw_lens ros_lens(const dw_description *description, dw_stream stream) {
    const dw_calibration *calibration = &description->calibration;
    return dw_origin_is_assumed(calibration->origins[stream]) ? (dw_lens){0}
                                                              : dw_lens_of(calibration, stream);
}

/* A device that has no name of its own gets ROS's usual frame for a body, whose axes are x forward,
 * y left and z up. The pose leads from the device to that frame. */
static ros_transform body_of(const dw_calibration *calibration) {
    if (*calibration->device_frame_id)
        return (ros_transform){calibration->device_frame_id, DW_POSE_IDENTITY};
    return (ros_transform){"camera_link", {true, {{0, 0, 1}, {-1, 0, 0}, {0, -1, 0}}}};
}

static bool is_placed(const dw_description *description, dw_stream stream) {
    const dw_calibration *calibration = &description->calibration;
    bool with_depth = stream == DW_DEPTH || (stream == DW_COLOR && calibration->registered);
    return description->streams[stream].format.pixel && dw_camera_pose(description, stream).known &&
           (with_depth || !dw_origin_is_assumed(calibration->pose_origin));
}

ros_message ros_camera_transforms(const dw_description *description, int64_t stamp_ns) {
    ros_transform body = body_of(&description->calibration), cameras[ROS_MAX_TRANSFORMS];
    unsigned count = 0;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        const char *frame_id = ros_frame_id(description, stream);
        bool named = strcmp(frame_id, body.frame_id) == 0;
        for (unsigned i = 0; i < count; i++)
            named |= strcmp(frame_id, cameras[i].frame_id) == 0;
        dw_pose on_device = dw_camera_pose(description, stream);
        if (!named && is_placed(description, stream))
            cameras[count++] = (ros_transform){frame_id, dw_pose_compose(&body.pose, &on_device)};
    }
    return ros_transforms((ros_header){stamp_ns, body.frame_id}, cameras, count);
}

ros_message ros_device_transform(const dw_description *description, const dw_pose *pose,
                                 int64_t stamp_ns) {
    const char *world = description->calibration.world_frame_id;
    ros_transform body = body_of(&description->calibration);
    dw_pose to_device = dw_pose_invert(&body.pose);
    body.pose = dw_pose_compose(pose, &to_device);
    return ros_transforms((ros_header){stamp_ns, *world ? world : "world"}, &body, 1);
}
