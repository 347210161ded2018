/* Gives JavaScript a frame, in the form that it has asked for. */
#include "client/web/wasm/handover.h"

#include <stdlib.h>

#include "client/web/wasm/bridge.h"
#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/codec/codec.h"
#include "common/geometry/geometry.h"

static struct { bool pictures, registered, points; } wanted;

void stream_set_output(bool pictures, bool registered, bool points) {
    wanted.pictures = pictures;
    wanted.registered = registered;
    wanted.points = points;
}

bool handover_wants_registered(void) {
    return wanted.pictures || wanted.registered;
}

static bool browser_decodes(const dw_stream_info *stream) {
    const dw_codec_type *codec;
    dw_setting setting;
    return dw_codec_parse(stream->pipeline.codec, &codec, &setting, NULL) == DW_OK && codec->lossy;
}

static void give_image(const dw_picture *picture, dw_stream stream) {
    const dw_stream_info *info = &picture->description.streams[stream];
    const dw_image *image = &picture->images[stream];
    js_image(stream, image->format.width, image->format.height, info->max_error == DW_EXACT,
             image->pixels, browser_decodes(info) ? 0 : dw_format_size(&image->format));
}

static void give_lens(const dw_picture_maker *maker) {
    dw_lens lens = dw_view_lens(&maker->latest.description, maker->view);
    const dw_calibration *calibration = &maker->latest.description.calibration;
    dw_stream camera = maker->view == DW_VIEW_COLOR ? DW_COLOR : DW_DEPTH;
    dw_distortion_model model = lens.distortion.model;
    if (dw_intrinsics_are_plausible(&lens.intrinsics))
        js_lens(&lens.intrinsics, dw_distortion_name(model), lens.distortion.coefficients,
                dw_distortion_coefficient_count(model),
                dw_origin_is_assumed(calibration->origins[camera]));
}

static dw_status give_points(const dw_picture_maker *maker, const dw_image *depth,
                             dw_error *error) {
    size_t size = (size_t)depth->format.width * depth->format.height * 3 * sizeof(float);
    float *points = malloc(size);
    if (!points)
        return dw_fail_memory(error);
    dw_status status = dw_geometry_points(maker->geometry, depth->pixels, maker->view, points);
    if (status == DW_OK)
        js_points(points, size);
    else
        dw_fail(error, status, "there are no points without a lens; serve with --intrinsics");
    free(points);
    return status;
}

static dw_status give_geometry(const dw_picture_maker *maker, const dw_frame *frame,
                               dw_error *error) {
    if (wanted.registered)
        DW_TRY(dw_geometry_check_view(maker->geometry, DW_VIEW_COLOR, error));
    give_lens(maker);
    if (frame->pose.known) {
        double matrix[16];
        dw_pose pose = dw_pose_compose(&frame->pose, &maker->latest.on_device);
        dw_pose_matrix(&pose, matrix);
        js_pose(matrix);
    }
    return wanted.points ? give_points(maker, &frame->images[DW_DEPTH], error) : DW_OK;
}

dw_status handover_frame(const dw_picture_maker *maker, const dw_frame *frame, dw_error *error) {
    static uint64_t counted;
    const dw_picture *picture = &maker->latest;
    if (wanted.pictures)
        js_picture(picture, sizeof *picture);
    else if (frame->images[DW_DEPTH].pixels)
        DW_TRY(give_geometry(maker, frame, error));

    /* A picture keeps the last image of a stream that this frame lacks. */
    const dw_image *images = wanted.pictures ? picture->images : frame->images;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (images[stream].pixels)
            give_image(picture, stream);

    const dw_image *first = dw_frame_lead(frame);
    js_frame(frame->sequence, (double)(picture->progress.frames - counted - 1),
             (double)first->device_time_ns / DW_NS_PER_SECOND,
             (double)first->host_time_ns / DW_NS_PER_SECOND);
    counted = picture->progress.frames;
    return DW_OK;
}
