#include "io/ros/describer.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "io/lens.h"
#include "io/ros/lens.h"
#include "io/ros/topics.h"

void ros_describer_remark(const ros_describer *self, dw_stream stream, const char *what,
                          const char *detail) {
    const dw_source_options *options = self->setup.options;
    dw_error line;
    dw_error_set(&line, DW_OK, "%s: %s%s", self->setup.topics[stream], what, detail);
    if (options->on_notice)
        options->on_notice(options->user, DW_NOTICE_REMARK, line.message);
}

dw_status ros_describer_take_info(ros_describer *self, dw_stream stream, ros_bytes message,
                                  dw_error *error) {
    ros_stated_lens lens = {.has_info = true, .refused = self->lenses[stream].refused};
    DW_TRY(ros_camera_info_read(message, &lens.info, error));
    DW_TRY(ros_distortion_model(&lens.info, &lens.model, error));
    self->lenses[stream] = lens;
    return DW_OK;
}

bool ros_describer_lacks_calibration(const ros_describer *self, const ros_pairing *pairing) {
    const ros_queued *lead = NULL;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        const ros_queue *queue = &pairing->queues[stream];
        if (!queue->count || queue->images->numbered)
            continue;
        lead = lead ? lead : queue->images;
        const char *device = ros_tf_tree_mount(self->tree, lead->frame_id).frame_id;
        const char *mount = ros_tf_tree_mount(self->tree, queue->images->frame_id).frame_id;
        if (!self->lenses[stream].has_info || !queue->period_ns || strcmp(device, mount) != 0)
            return true;
    }
    return false;
}

static void describe_lens(ros_describer *self, dw_stream stream) {
    ros_stated_lens *topic = &self->lenses[stream];
    dw_calibration *calibration = &self->description.calibration;
    const dw_format *format = &self->description.streams[stream].format;
    dw_lens lens = {0};
    dw_error error;
    bool refused =
        topic->has_info && ros_lens_from_info(&topic->info, topic->model,
                                              ros_topic_is_rectified(self->setup.topics[stream]),
                                              format, &lens, &error) != DW_OK;
    if (refused && !topic->refused)
        ros_describer_remark(self, stream, "its camera_info is not used: ", error.message);
    topic->refused = refused;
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

/* The device is whatever the first camera is fixed to. Returns where it is. */
static dw_pose describe_poses(ros_describer *self, int64_t stamp_ns) {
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
        return (dw_pose){0};
    snprintf(calibration->world_frame_id, DW_FRAME_ID_CAPACITY, "%s", root.frame_id);
    return root.pose;
}

/* An estimate that wavered would make every frame a new description. */
static void describe_rate(ros_describer *self, const ros_queue *queue) {
    double *stated = &self->description.frame_rate;
    double rate = queue->period_ns ? fmin(DW_NS_PER_SECOND / (double)queue->period_ns, 1000) : 0;
    if (*stated == 0 || (queue->regular && fabs(rate - *stated) > *stated / 4))
        *stated = rate >= 5 ? round(rate) : rate;
}

static void describe_stream(ros_describer *self, dw_stream stream, const ros_queued *image) {
    dw_description *description = &self->description;
    description->streams[stream] =
        (dw_stream_info){image->image.format, .max_error = image->max_error, .bound = image->bound};
    memcpy(description->calibration.frame_ids[stream], image->frame_id, DW_FRAME_ID_CAPACITY);
}

dw_pose ros_describer_update(ros_describer *self, const ros_pairing *pairing,
                             const ros_queued *images, unsigned streams,
                             const dw_description *sent) {
    dw_description *description = &self->description;
    const ros_queued *lead = &images[dw_first_stream(streams)];
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        /* A stream that is queued is described, though the first frame may lack it. */
        const ros_queue *queue = &pairing->queues[stream];
        bool is_there = streams & DW_STREAM_BIT(stream);
        if (!is_there && (description->streams[stream].format.pixel || !queue->count))
            continue;
        describe_stream(self, stream, is_there ? &images[stream] : queue->images);
        if (!sent)
            describe_lens(self, stream);
    }
    if (sent) {
        description->calibration = sent->calibration;
        description->frame_rate = sent->frame_rate;
        description->rate_assumed = sent->rate_assumed;
        return lead->pose;
    }
    describe_rate(self, &pairing->queues[dw_first_stream(pairing->streams)]);
    return describe_poses(self, lead->stamp_ns);
}
