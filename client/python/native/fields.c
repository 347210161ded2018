/* Descriptions and frames as the tuples that the Python layer makes its objects from. */
#include "client/python/native/module.h"

static PyObject *describe_camera(const dw_description *description, dw_stream stream) {
    const dw_calibration *calibration = &description->calibration;
    const dw_intrinsics *lens = &calibration->intrinsics[stream];
    const double *k = calibration->distortions[stream].coefficients;
    dw_pose pose = dw_camera_pose(description, stream);
    return Py_BuildValue("(dddd)i(dddddddd)iNN", lens->fx, lens->fy, lens->cx, lens->cy,
                         calibration->distortions[stream].model, k[0], k[1], k[2], k[3], k[4], k[5],
                         k[6], k[7], calibration->origins[stream], pose_numbers(&pose),
                         untrusted_text(calibration->frame_ids[stream]));
}

static PyObject *describe_stream(void *context, unsigned stream) {
    const dw_description *description = context;
    const dw_stream_info *info = &description->streams[stream];
    if (info->format.pixel == DW_PIXEL_NONE)
        Py_RETURN_NONE;
    return Py_BuildValue(
        FORMAT_CODES "NNNi(ddd)", FORMAT_VALUES(info->format), describe_camera(description, stream),
        untrusted_text(info->pipeline.filter), untrusted_text(info->pipeline.codec),
        info->max_error, info->bound.steps, info->bound.mm, info->bound.percent);
}

PyObject *description_fields(const dw_description *now) {
    const dw_calibration *calibration = &now->calibration;
    return Py_BuildValue(
        "NN(iiiiiNN)dKLiiiy#", untrusted_text(now->name),
        tuple_of(DW_STREAM_COUNT, describe_stream, (void *)now), calibration->origin,
        calibration->scale_origin, calibration->pose_origin, calibration->registered,
        calibration->poses_assumed, untrusted_text(calibration->device_frame_id),
        untrusted_text(calibration->world_frame_id), now->frame_rate,
        (unsigned long long)now->frame_count, (long long)now->duration_ns, now->seekable,
        now->has_motor, now->rate_assumed, now, (Py_ssize_t)sizeof *now);
}

static PyObject *adopt_image(void *frame, unsigned stream) {
    dw_image *image = &((dw_frame *)frame)->images[stream];
    if (!image->pixels)
        Py_RETURN_NONE;
    dw_image facts = *image;
    return Py_BuildValue("NiLLn", pixels_adopt(image), facts.format.pixel,
                         (long long)facts.device_time_ns, (long long)facts.host_time_ns,
                         (Py_ssize_t)facts.wire_bytes);
}

PyObject *frame_fields(dw_frame *frame, const void *description, const void *described) {
    /* A difference in the padding alone would only cost a needless `describe`. */
    bool changed = memcmp(description, described, sizeof(dw_description)) != 0;
    return Py_BuildValue("iKKNN", changed, (unsigned long long)frame->sequence,
                         (unsigned long long)frame->skipped,
                         tuple_of(DW_STREAM_COUNT, adopt_image, frame), pose_numbers(&frame->pose));
}
