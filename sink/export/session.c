#include "sink/export/session.h"

#include <inttypes.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "io/camera_file.h"
#include "io/frame_table.h"
#include "proto/stream_messages.h"
#include "sink/export/fidelity.h"
#include "sink/export/files.h"
#include "sink/export/folder.h"

/* ---- Converting images ---- */

static bool has_both(const dw_export *export) {
    return dw_export_has(export, DW_DEPTH) && dw_export_has(export, DW_COLOR);
}

void dw_export_mention_unknown_pose(const dw_export *export) {
    if (has_both(export) && !dw_geometry_can_register(&export->source))
        dw_export_remark(
            export,
            "the source does not say how its two cameras lie, so colour may not match depth");
}

void dw_export_match_color(dw_export *export, uint32_t units_per_metre) {
    export->units_per_metre = units_per_metre;
    if (has_both(export) && dw_geometry_can_register(&export->source))
        export->view = DW_VIEW_COLOR;
    dw_export_mention_unknown_pose(export);
}

const void *dw_export_pixels(const dw_export *export, dw_export_job *job, dw_stream stream) {
    const dw_image *image = &job->frame.images[stream];
    if (!image->pixels)
        return NULL;
    if (stream == DW_DEPTH && job->geometry)
        dw_geometry_millimetres(job->geometry, image->pixels, export->view, job->pixels[stream]);
    else if (stream == DW_COLOR &&
             image->format.pixel != export->written.streams[stream].format.pixel)
        dw_image_to_rgb(image, job->pixels[stream]);
    else
        return image->pixels;
    return job->pixels[stream];
}

dw_export_time dw_export_seconds(const dw_export_job *job, dw_stream stream) {
    dw_export_time time;
    int64_t rounded_ns = job->stamps_ns[stream] + 500;
    snprintf(time.text, sizeof time.text, "%" PRId64 ".%06d", rounded_ns / DW_NS_PER_SECOND,
             (int)(rounded_ns % DW_NS_PER_SECOND / 1000));
    return time;
}

dw_status dw_export_job_allocate(const dw_export *export, dw_export_job *job, dw_error *error) {
    const dw_export_format *format = export->format;
    job->scratch = dw_scratch_create(format->scratch_size ? format->scratch_size(export) : 0);
    for (dw_stream stream = DW_DEPTH; stream <= DW_COLOR; stream++)
        job->pixels[stream] =
            dw_scratch_create(dw_format_size(&export->written.streams[stream].format));
    if (!job->scratch || !job->pixels[DW_DEPTH] || !job->pixels[DW_COLOR])
        return dw_fail_memory(error);
    if (!export->units_per_metre)
        return DW_OK;
    DW_TRY(dw_geometry_create_in(&export->source, export->units_per_metre, &job->geometry, error));
    return dw_geometry_prepare(job->geometry, export->view, error);
}

void dw_export_job_release(dw_export_job *job) {
    dw_geometry_destroy(job->geometry);
    dw_scratch_destroy(job->scratch);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        dw_scratch_destroy(job->pixels[stream]);
}

/* ---- From first frame to last ---- */

static void describe_color_view(const dw_description *source, dw_calibration *calibration) {
    dw_lens lens = dw_view_lens(source, DW_VIEW_COLOR);
    calibration->intrinsics[DW_DEPTH] = lens.intrinsics;
    calibration->distortions[DW_DEPTH] = lens.distortion;
    calibration->origins[DW_DEPTH] = calibration->origins[DW_COLOR];
    calibration->poses[DW_DEPTH] = dw_view_pose(source, DW_VIEW_COLOR);
    memcpy(calibration->frame_ids[DW_DEPTH], calibration->frame_ids[DW_COLOR],
           DW_FRAME_ID_CAPACITY);
    calibration->registered = true;
}

static dw_status describe_converted_depth(dw_export *export, dw_error *error) {
    DW_TRY(dw_depth_camera_check(&export->source, error));
    if (export->view == DW_VIEW_COLOR && !export->source.calibration.registered)
        describe_color_view(&export->source, &export->written.calibration);
    if (!export->format->keeps_precision)
        dw_export_rate_units(export);

    dw_format *format = &export->written.streams[DW_DEPTH].format;
    *format = (dw_format){DW_PIXEL_METRIC, format->width, format->height, export->units_per_metre};
    return DW_OK;
}

dw_status dw_export_plan(dw_export *export, const dw_description *source, dw_error *error) {
    export->source = export->written = *source;
    if (export->options->registered && dw_export_has(export, DW_DEPTH)) {
        if (!dw_geometry_can_register(&export->source))
            return dw_fail(error, DW_ERROR_UNSUPPORTED,
                           "the source does not say where its colour camera is; "
                           "leave out --registered");
        export->view = DW_VIEW_COLOR;
    }
    dw_pixel *color = &export->written.streams[DW_COLOR].format.pixel;
    if (*color == DW_PIXEL_BAYER || *color == DW_PIXEL_YUYV)
        *color = DW_PIXEL_RGB;
    DW_TRY(export->format->plan(export, error));
    if (!dw_export_has(export, DW_DEPTH))
        export->units_per_metre = 0;
    return export->units_per_metre ? describe_converted_depth(export, error) : DW_OK;
}

json_t *dw_export_camera_json(const dw_export *export) {
    json_t *camera = dw_camera_to_json(&export->written);
    if (export->missing)
        json_object_set_new(camera, DW_CAMERA_MISSING_FRAMES,
                            json_integer((json_int_t) export->missing));
    return camera;
}

static dw_status write_camera_file(dw_export *export, dw_error *error) {
    if (!export->frame_table)
        return DW_OK;
    return dw_export_save_json(export, DW_CAMERA_FILE, dw_export_camera_json(export), error);
}

static dw_status start_files(dw_export *export, dw_error *error) {
    if (export->to_folder)
        DW_TRY(dw_export_prepare_folder(export, error));
    if (export->format->start)
        DW_TRY(export->format->start(export, error));
    DW_TRY(dw_export_flush(export, error));
    return write_camera_file(export, error);
}

dw_status dw_export_begin(dw_export *export, dw_error *error) {
    export->state = dw_scratch_create(export->format->state_size);
    dw_status status = export->state ? start_files(export, error) : dw_fail_memory(error);
    if (status != DW_OK) {
        dw_export_close(export, NULL);
        dw_scratch_destroy(export->state);
    }
    return status;
}

/* The written forms have no padding to differ in. */
static bool same_camera(const dw_calibration *a, const dw_calibration *b) {
    dw_small_message held;
    dw_description_write(&(dw_description){.calibration = *a}, &held);
    return !dw_description_update(&(dw_description){.calibration = *b}, &held);
}

bool dw_export_can_follow(const dw_export *export, const dw_description *source) {
    if (!same_camera(&source->calibration, &export->source.calibration))
        return false;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (!dw_format_equal(&source->streams[stream].format,
                             &export->source.streams[stream].format))
            return false;
    return true;
}

static dw_status add_row(dw_export *export, const dw_export_job *job, dw_error *error) {
    const char *names[DW_STREAM_COUNT];
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        names[stream] = job->names[stream];
    dw_frame_table_put_row(export->frame_table, dw_description_streams(&export->written),
                           job->index, job->missing, &job->frame, names);
    return dw_export_flush(export, error);
}

/* In an order that leaves the folder true wherever it stops: the label, the images, their row. */
dw_status dw_export_commit(dw_export *export, dw_export_job *job, dw_error *error) {
    job->relabelled = dw_export_update_labels(job->camera, job);
    if (job->relabelled)
        DW_TRY(write_camera_file(export, error));
    if (export->of_rig && export->format->gather)
        DW_TRY(export->format->gather(export, job, error));
    DW_TRY(dw_export_save_contents(export, job, error));
    if (export->format->commit)
        DW_TRY(export->format->commit(export, job, error));
    DW_TRY(dw_export_flush(export, error));
    return export->frame_table ? add_row(export, job, error) : DW_OK;
}

dw_status dw_export_end(dw_export *export, dw_error *error) {
    if (export->format->finish)
        export->format->finish(export);
    dw_status status = dw_export_close(export, error);
    if (status == DW_OK && export->missing)
        status = write_camera_file(export, error);
    for (unsigned i = 0; i < DW_MAX_CAMERAS; i++)
        if (export->cameras[i])
            dw_export_mention_changes(export->cameras[i]);
    dw_scratch_destroy(export->state);
    return status;
}
