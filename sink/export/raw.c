/* Images back to back: a file for each stream, or one stream to a pipe. */
#include "common/base/error.h"
#include "io/camera_file.h"
#include "io/frame_table.h"
#include "sink/export/files.h"

#define DEPTH_FILE "depth.u16"
#define COLOR_FILE "color.rgb"
#define INFRARED_FILE "infrared.u8"
#define CONFIDENCE_FILE "confidence.u8"

typedef struct raw_state {
    FILE *streams[DW_STREAM_COUNT];
} raw_state;

typedef struct raw_frame {
    const void *pixels[DW_STREAM_COUNT];
    dw_fingerprint contents[DW_STREAM_COUNT];
} raw_frame;

static dw_status plan(dw_export *export, dw_error *error) {
    if (!export->to_folder && dw_has_several_streams(dw_description_streams(&export->source)))
        return dw_fail(error, DW_ERROR_USAGE,
                       "a pipe takes one stream; add --streams depth or --streams color");
    if (export->options->registered || export->millimetres)
        export->units_per_metre = DW_EXPORT_MILLIMETRES;
    if (dw_export_has(export, DW_COLOR))
        export->written.streams[DW_COLOR].format.pixel = DW_PIXEL_RGB;
    return DW_OK;
}

static dw_status start(dw_export *export, dw_error *error) {
    static const char *const names[DW_STREAM_COUNT] = {DEPTH_FILE, COLOR_FILE, INFRARED_FILE,
                                                       CONFIDENCE_FILE};
    raw_state *state = export->state;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (dw_export_has(export, stream))
            DW_TRY(dw_export_open_file(export, export->to_folder ? names[stream] : NULL,
                                       &state->streams[stream], error));
    return export->to_folder ? dw_export_open_frame_table(export, error) : DW_OK;
}

static size_t scratch_size(const dw_export *export) {
    (void)export;
    return sizeof(raw_frame);
}

static dw_status convert(const dw_export *export, dw_export_job *job, dw_error *error) {
    (void)error;
    raw_frame *frame = (raw_frame *)job->scratch;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        const void *pixels = frame->pixels[stream] = dw_export_pixels(export, job, stream);
        size_t size = dw_format_size(&export->written.streams[stream].format);
        frame->contents[stream] =
            pixels && export->to_folder ? dw_fingerprint_of(pixels, size) : (dw_fingerprint){size};
    }
    return DW_OK;
}

static dw_status commit(dw_export *export, dw_export_job *job, dw_error *error) {
    (void)error;
    const raw_state *state = export->state;
    const raw_frame *frame = (const raw_frame *)job->scratch;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (frame->pixels[stream])
            dw_export_append(export, state->streams[stream], frame->pixels[stream],
                             frame->contents[stream]);
    return DW_OK;
}

static const dw_export_pattern patterns[] = {{".", DEPTH_FILE},
                                             {".", COLOR_FILE},
                                             {".", INFRARED_FILE},
                                             {".", CONFIDENCE_FILE},
                                             {".", DW_FRAME_TABLE_FILE},
                                             {".", DW_CAMERA_FILE},
                                             {0}};

static const dw_export_format raw_format = {
    .patterns = patterns,
    .streams = true,
    .state_size = sizeof(raw_state),
    .plan = plan,
    .scratch_size = scratch_size,
    .start = start,
    .convert = convert,
    .commit = commit,
};

static const dw_named_option options[] = {
    {"millimetres", NULL, "raw: write depth in millimetres, with 0 for a hole",
     DW_OPTION_FIELD(dw_export, millimetres)},
    {"millimeters", NULL, NULL, DW_OPTION_FIELD(dw_export, millimetres)},
    {0},
};

const dw_sink_type dw_raw_sink = {"raw", NULL, dw_export_open, &raw_format, options};
