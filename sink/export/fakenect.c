/* A dump as libfreenect's recorder writes it, which fakenect plays. */
#include <inttypes.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/geometry/kinect.h"
#include "io/camera_file.h"
#include "io/device_file.h"
#include "io/frame_table.h"
#include "sink/export/files.h"

#define INDEX_FILE "INDEX.txt"

typedef struct fakenect_state {
    FILE *index;
    bool metric;
    uint16_t disparities[UINT16_MAX + 1]; /* for each value of metric depth */
} fakenect_state;

static dw_status plan(dw_export *export, dw_error *error) {
    if (export->options->registered)
        return dw_fail(error, DW_ERROR_USAGE, "a dump holds raw depth; leave out --registered");
    if (dw_description_streams(&export->source) & ~DW_DEPTH_AND_COLOR)
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "a dump holds only depth and colour; add --streams depth,color");
    for (dw_stream stream = 0; stream <= DW_COLOR; stream++) {
        const dw_format *format = &export->source.streams[stream].format;
        if (dw_export_has(export, stream) && !dw_format_has_kinect_size(format))
            return dw_fail(error, DW_ERROR_UNSUPPORTED,
                           "fakenect plays only 640x480, and the %s images are %ux%u; "
                           "choose another format or stream",
                           dw_stream_word(stream), format->width, format->height);
    }
    if (dw_export_has(export, DW_COLOR))
        export->written.streams[DW_COLOR].format.pixel = DW_PIXEL_RGB;
    return DW_OK;
}

/* Metric depth becomes the raw values of a Kinect that sees as its camera does. */
static void imitate_kinect(dw_export *export) {
    fakenect_state *state = export->state;
    const dw_format *metric = &export->source.streams[DW_DEPTH].format;
    dw_calibration *calibration = &export->written.calibration;
    const dw_intrinsics *lens = &calibration->intrinsics[DW_DEPTH];
    if (!dw_intrinsics_are_plausible(lens))
        calibration->kinect = dw_kinect_nominal;
    else if (calibration->registered || !dw_kinect_is_plausible(&calibration->kinect))
        calibration->kinect = dw_kinect_imitate(lens->fx);
    for (unsigned value = 0; value <= UINT16_MAX; value++) {
        double millimetres = (double)value * DW_EXPORT_MILLIMETRES * dw_format_unit(metric);
        uint16_t raw = dw_kinect_disparity(&calibration->kinect, millimetres);
        state->disparities[value] = raw;
        dw_export_rate_value(export, value,
                             value == metric->hole || value == UINT16_MAX ? 0 : millimetres,
                             dw_kinect_millimetres(&calibration->kinect, raw));
    }
    state->disparities[metric->hole] = state->disparities[UINT16_MAX] = DW_DISPARITY_HOLE;
    state->metric = true;
    export->written.streams[DW_DEPTH].format = (dw_format){
        DW_PIXEL_DISPARITY, DW_KINECT_WIDTH, DW_KINECT_HEIGHT, .hole = DW_DISPARITY_HOLE};
}

static dw_status start(dw_export *export, dw_error *error) {
    fakenect_state *state = export->state;
    if (export->source.streams[DW_DEPTH].format.pixel == DW_PIXEL_METRIC)
        imitate_kinect(export);
    const dw_kinect_parameters *kinect = &export->written.calibration.kinect;
    if (dw_kinect_is_plausible(kinect))
        DW_TRY(dw_export_save_json(export, DW_DEVICE_FILE, dw_device_to_json(kinect), error));
    DW_TRY(dw_export_open_file(export, INDEX_FILE, &state->index, error));
    return dw_export_open_frame_table(export, error);
}

static const void *dump_pixels(const dw_export *export, dw_export_job *job, dw_stream stream) {
    const fakenect_state *state = export->state;
    const uint16_t *metric = job->frame.images[DW_DEPTH].pixels;
    if (stream != DW_DEPTH || !state->metric || !metric)
        return dw_export_pixels(export, job, stream);
    uint16_t *raw = job->pixels[DW_DEPTH];
    for (unsigned i = 0; i < DW_KINECT_PIXELS; i++)
        raw[i] = state->disparities[metric[i]];
    return raw;
}

static dw_status convert(const dw_export *export, dw_export_job *job, dw_error *error) {
    for (dw_stream stream = 0; stream <= DW_COLOR; stream++) {
        uint32_t ticks = (uint32_t)dw_ns_to_ticks(job->frame.images[stream].device_time_ns);
        snprintf(job->names[stream], DW_EXPORT_NAME_SIZE,
                 stream == DW_DEPTH ? "d-%s-%" PRIu32 ".pgm" : "r-%s-%" PRIu32 ".ppm",
                 dw_export_seconds(job, stream).text, ticks);
        DW_TRY(dw_export_add_image(export, job, stream, DW_IMAGE_FILE_FAKENECT,
                                   dump_pixels(export, job, stream), error));
    }
    return DW_OK;
}

static dw_status commit(dw_export *export, dw_export_job *job, dw_error *error) {
    (void)error;
    fakenect_state *state = export->state;
    for (unsigned i = 0; i <= DW_COLOR; i++) {
        dw_stream stream = dw_export_nth_stream(job, i);
        if (job->frame.images[stream].pixels)
            fprintf(state->index, "%s\n", job->names[stream]);
    }
    return DW_OK;
}

static const dw_export_pattern patterns[] = {{".", INDEX_FILE},
                                             {".", DW_DEVICE_FILE},
                                             {".", DW_FRAME_TABLE_FILE},
                                             {".", DW_CAMERA_FILE},
                                             {".", "[dr]-[0-9]+\\.[0-9]+-[0-9]+\\.p[gp]m"},
                                             {0}};

static const dw_export_format fakenect_format = {
    .patterns = patterns,
    .state_size = sizeof(fakenect_state),
    .plan = plan,
    .start = start,
    .convert = convert,
    .commit = commit,
};

const dw_sink_type dw_fakenect_sink = {"fakenect", NULL, dw_export_open, &fakenect_format};
